package read

import (
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/input"
)

// Table reads a CSV file with a header, as spreadsheets, pandas and people save
// one. A cell that is not plainly a number becomes NaN beside its text, and is
// an error only when its column is asked for.
func Table(path string) (*input.Table, error) {
	text, err := Text(path)
	if err != nil {
		return nil, err
	}
	return parseTable(path, text)
}

func parseTable(path, text string) (*input.Table, error) {
	l, err := findLayout(text)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	table := &input.Table{File: path}
	if err := l.fill(table, text); err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return table, nil
}

func (l layout) fill(table *input.Table, text string) error {
	// A row takes a line, and a byte for each cell.
	rows := min(strings.Count(text, "\n")+1, len(text)/len(l.names))
	table.Columns = make([]input.Column, len(l.names))
	for c, name := range l.names {
		if c == 0 && name != "#" {
			name = strings.TrimLeft(name, "# ") // numpy.savetxt
		}
		table.Columns[c] = input.Column{Name: name, Numbers: make([]float64, 0, rows)}
	}
	seen := make([]spelling, len(l.names))
	err := l.eachRow(text, func(line int, cells []string) {
		table.Lines = append(table.Lines, line)
		for c, cell := range cells {
			x, how, _ := markedNumber(cell)
			table.Columns[c].Numbers = append(table.Columns[c].Numbers, x)
			seen[c] |= how
		}
	})
	if err != nil {
		return err
	}
	if len(table.Lines) == 0 {
		return fmt.Errorf("there are no rows under the header on line %d", l.headerLine)
	}
	if err := l.keepDoubtful(table, text, seen); err != nil {
		return err
	}
	return l.dropUnnamed(table)
}

// eachRow calls visit with the trimmed cells of each row of data, one for each name.
func (l layout) eachRow(text string, visit func(line int, cells []string)) error {
	r := newCSVReader(text, l.delimiter)
	r.ReuseRecord, r.LazyQuotes = true, true
	for {
		cells, err := r.Read()
		if errors.Is(err, io.EOF) {
			return nil
		} else if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			return fmt.Errorf("line %d, column %d: %w", bad.StartLine, bad.Column, bad.Err)
		} else if err != nil {
			return err
		}
		line, _ := r.FieldPos(0)
		// Quotes are strict from here on: a stray one would swallow rows.
		r.LazyQuotes = line < l.headerLine
		filled := len(trimCells(cells))
		switch {
		case line <= l.headerLine || filled == 0 || isComment(cells) && filled != len(l.names):
		case filled > len(l.names):
			return fmt.Errorf("line %d, column %d: %.30q has no name above it, as the header on line %d has %d columns",
				line, filled, cells[filled-1], l.headerLine, len(l.names))
		case len(cells) < len(l.names):
			return fmt.Errorf("line %d, column %q: the value is missing, as the row has %d cells and the header %d",
				line, l.names[len(cells)], len(cells), len(l.names))
		default:
			visit(line, cells[:len(l.names)])
		}
	}
}

// keepDoubtful reads the file again for the columns with a cell that is a word
// or an ambiguous number. It stores their text, and NaN for those cells.
func (l layout) keepDoubtful(table *input.Table, text string, seen []spelling) error {
	var file spelling
	for _, column := range seen {
		file |= column
	}
	doubts := make([]spelling, len(seen))
	for c, column := range seen {
		doubts[c] = column.doubtful(file, l.delimiter)
	}
	if slices.Max(doubts) == 0 {
		return nil
	}
	return l.eachRow(text, func(_ int, cells []string) {
		for c, cell := range cells {
			if column := &table.Columns[c]; doubts[c] != 0 {
				if _, how, _ := markedNumber(cell); how&doubts[c] != 0 {
					column.Numbers[len(column.Text)] = math.NaN()
				}
				column.Text = append(column.Text, strings.Clone(cell))
			}
		}
	})
}

// dropUnnamed removes the index that pandas and R write first, and empty columns.
func (l layout) dropUnnamed(table *input.Table) error {
	var named []input.Column
	for c, column := range table.Columns {
		if column.Name != "" && !strings.HasPrefix(column.Name, "Unnamed: ") {
			named = append(named, column)
		} else if len(named) > 0 && (column.Text != nil || slices.ContainsFunc(column.Numbers, func(x float64) bool { return !math.IsNaN(x) })) {
			return fmt.Errorf("line %d, column %d: the column has values but no name", l.headerLine, c+1)
		}
	}
	if len(named) == 0 {
		return fmt.Errorf("line %d: no column has a name", l.headerLine)
	}
	table.Columns = named
	return nil
}
