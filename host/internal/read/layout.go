package read

import (
	"encoding/csv"
	"errors"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/input"
)

const (
	// delimiters are tried in this order, since a file split by an earlier one
	// often has the later ones inside its cells.
	delimiters = "\t;,| "
	// sampleRecords is how far into a file its layout is looked for.
	sampleRecords = 200
)

// A layout says how a CSV file is split, and where its data begin.
type layout struct {
	delimiter  rune
	names      []string
	headerLine int
}

type record struct {
	line  int
	cells []string // trimmed, with no empty cells at the end
}

func newCSVReader(text string, delimiter rune) *csv.Reader {
	r := csv.NewReader(strings.NewReader(text))
	r.Comma, r.FieldsPerRecord, r.TrimLeadingSpace = delimiter, -1, delimiter != '\t'
	return r
}

// findLayout picks the first delimiter under which a header stands above rows of its own width.
func findLayout(text string) (layout, error) {
	splits := false
	for _, delimiter := range delimiters {
		records := sample(text, delimiter)
		width := usualWidth(records)
		if width < 2 {
			continue
		}
		splits = true
		if header, ok := findHeader(records, width); ok && !strings.HasSuffix(header.cells[0], ",") { // else it only pads commas
			return layout{delimiter, header.cells, header.line}, nil
		}
	}
	records := sample(text, ';') // in a file of one column, a comma is a decimal mark
	if len(records) == 0 {
		return layout{}, errors.New("the file is empty")
	}
	if header, ok := findHeader(records, 1); ok && (!splits || len(records) > 1 && isNumber(records[1].cells[0])) {
		return layout{';', header.cells, header.line}, nil
	}
	return layout{}, errors.New("found no header: the line above the data must name each column, with the same separator")
}

// sample returns the first records that are not empty.
func sample(text string, delimiter rune) []record {
	r := newCSVReader(text, delimiter)
	r.LazyQuotes = true
	var records []record
	for len(records) < sampleRecords {
		cells, err := r.Read()
		if err != nil {
			break
		}
		if cells = trimCells(cells); len(cells) > 0 {
			line, _ := r.FieldPos(0)
			records = append(records, record{line, cells})
		}
	}
	return records
}

func trimCells(cells []string) []string {
	for i, cell := range cells {
		cells[i] = strings.TrimSpace(cell)
	}
	for len(cells) > 0 && cells[len(cells)-1] == "" {
		cells = cells[:len(cells)-1]
	}
	return cells
}

// usualWidth returns the commonest width of the records that hold a number, or
// of all if none does.
func usualWidth(records []record) int {
	numeric := slices.DeleteFunc(slices.Clone(records), func(r record) bool { return !slices.ContainsFunc(r.cells, isNumber) })
	if len(numeric) == 0 {
		numeric = records
	}
	counts, usual := map[int]int{}, 0
	for _, r := range numeric {
		width := len(r.cells)
		counts[width]++
		if counts[width] > counts[usual] || counts[width] == counts[usual] && width > usual {
			usual = width
		}
	}
	return usual
}

// findHeader returns the record that names the columns.
func findHeader(records []record, width int) (header record, found bool) {
	for i, r := range records {
		if len(r.cells) < width {
			continue // a title
		}
		if width > 1 && r.cells[0] == "#" && len(r.cells) > width {
			r.cells = r.cells[1:] // numpy.savetxt, with spaces
		}
		switch {
		case namesColumns(r.cells, records[i+1:]):
			if !found || isTitle(header, r, width) {
				header, found = r, true
			}
		case found || !slices.ContainsFunc(r.cells, isWord):
			return header, found
		case i+1 < len(records) && len(records[i+1].cells) >= width && !namesColumns(records[i+1].cells, records[i+2:]):
			return header, false // rows of data with a word in them, and no header
		}
	}
	return header, found
}

// isTitle reports whether the upper of two rows of words is a title that happens to hold
// the delimiter. Otherwise it is the header, and the lower row will be a fault in the data.
func isTitle(upper, lower record, width int) bool {
	names := slices.DeleteFunc(slices.Clone(lower.cells), func(cell string) bool { return cell == "" })
	for k, name := range names {
		if input.IsMissing(name) || slices.Contains([]string{"true", "false"}, strings.ToLower(name)) || k > 0 && name == names[k-1] {
			return false
		}
	}
	sentence := slices.ContainsFunc(upper.cells, func(cell string) bool { return strings.Contains(cell, " ") })
	return sentence || isComment(upper.cells) || lower.line > upper.line+1 || len(upper.cells) > width && len(lower.cells) == width
}

// namesColumns reports whether cells are words, or the column numbers that
// pandas writes beside a word that heads a column of numbers.
func namesColumns(cells []string, below []record) bool {
	if !slices.ContainsFunc(cells, isNumber) {
		return true
	}
	next, telling := 0.0, false
	for i, cell := range cells {
		if x, ok := number(cell); ok && x == next && !strings.Contains(cell, ".") {
			next++
		} else if isNumber(cell) {
			return false
		} else if len(below) > 0 && i < len(below[0].cells) && isNumber(below[0].cells[i]) {
			telling = true
		}
	}
	return telling && next > 1
}

func isComment(cells []string) bool { return strings.HasPrefix(cells[0], "#") }

func isNumber(cell string) bool {
	_, _, ok := markedNumber(cell)
	return ok
}

func isWord(cell string) bool { return cell != "" && !isNumber(cell) }
