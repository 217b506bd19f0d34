package read

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/lurie-toolbox/lurie/core/input"
)

// MaxFeatures is the largest index in a LIBSVM file. A vector of this length takes 256 MiB.
const MaxFeatures = 1 << 25

// Samples is a data file in the form that it has. A LIBSVM file gives Rows, and a
// Table with the one column "label"; any other gives a Table or Arrays alone.
type Samples struct {
	Rows   *input.Rows
	Table  *input.Table
	Arrays *input.Arrays
}

// Data reads a LIBSVM, CSV, JSON or .npz file, and tells which by its content.
func Data(path string) (s Samples, err error) {
	raw, err := load(path)
	if err != nil {
		return s, err
	}
	if isArchive(raw) {
		s.Arrays, err = parseArrays(path, raw)
		return s, err
	}
	switch text, failure := decode(path, raw); {
	case failure != nil:
		err = failure
	case strings.HasPrefix(strings.TrimSpace(text), "{"):
		s.Arrays, err = parseArrays(path, text)
	case isLIBSVM(text):
		s.Rows, s.Table, err = parseLIBSVM(path, text)
	default:
		s.Table, err = parseTable(path, text)
	}
	return s, err
}

// isLIBSVM reports whether most of the first lines go on from a word to "index:value".
func isLIBSVM(text string) bool {
	pair := regexp.MustCompile(`^\s*[^\s;]+\s+(qid|\d+):[^\s,;:]+(\s|$)`)
	votes, lines := 0, 0
	for line := range strings.Lines(text) {
		line, _, _ = strings.Cut(line, "#")
		if line = strings.TrimSpace(line); pair.MatchString(line) {
			votes++
		} else if strings.ContainsAny(line, delimiters) {
			votes--
		}
		if lines++; lines == sampleRecords {
			break
		}
	}
	return votes > 0
}

// parseLIBSVM reads lines of "label index:value ...". Indices start at 1, or at 0 if any is 0.
func parseLIBSVM(path, text string) (*input.Rows, *input.Table, error) {
	pairs := strings.Count(text, ":")
	rows := &input.Rows{Values: make([]float64, 0, pairs), Columns: make([]int32, 0, pairs), Starts: []int{0}}
	table := &input.Table{File: path}
	labels, lineNumber := input.Column{Name: "label"}, 0
	for line := range strings.Lines(text) {
		lineNumber++
		line, _, _ = strings.Cut(line, "#")
		label, rest := nextWord(line)
		if label == "" {
			continue
		}
		if strings.Contains(label, ":") {
			return nil, nil, fmt.Errorf("%s: line %d, column 1: the label is missing", path, lineNumber)
		}
		if left, err := appendRow(rows, rest); err != nil {
			return nil, nil, fmt.Errorf("%s: line %d, column %d: %w", path, lineNumber, len(line)-left+1, err)
		}
		x, how, _ := markedNumber(label)
		if how&(comma|maybeComma) != 0 {
			return nil, nil, fmt.Errorf("%s: line %d, column 1: %.30q is not one label", path, lineNumber, label)
		}
		labels.Numbers, labels.Text = append(labels.Numbers, x), append(labels.Text, label)
		table.Lines = append(table.Lines, lineNumber)
	}
	if len(rows.Columns) == 0 {
		return nil, nil, fmt.Errorf("%s: there are no features", path)
	}
	if slices.Min(rows.Columns) > 0 {
		for k := range rows.Columns {
			rows.Columns[k]--
		}
	}
	rows.Count, rows.Width = len(table.Lines), int(slices.Max(rows.Columns))+1
	table.Columns = []input.Column{labels}
	return rows, table, nil
}

// appendRow adds the pairs in text. With an error it returns how much of text is left from the fault.
func appendRow(rows *input.Rows, text string) (left int, err error) {
	start, whole, ordered := len(rows.Values), len(text), true
	for pair, rest := nextWord(text); pair != ""; pair, rest = nextWord(rest) {
		name, digits, _ := strings.Cut(pair, ":")
		if name == "qid" {
			continue
		}
		index, err := strconv.Atoi(name)
		x, ok := number(digits)
		switch {
		case err != nil || index < 0 || !ok:
			return len(pair) + len(rest), fmt.Errorf("%.30q is not an index, a colon and a finite number", pair)
		case index > MaxFeatures:
			return len(pair) + len(rest), fmt.Errorf("the index %d is over the limit of %d", index, MaxFeatures)
		}
		ordered = ordered && (len(rows.Columns) == start || rows.Columns[len(rows.Columns)-1] < int32(index))
		rows.Values, rows.Columns = append(rows.Values, x), append(rows.Columns, int32(index))
	}
	rows.Starts = append(rows.Starts, len(rows.Values))
	if !ordered {
		return whole - 1, sortRow(rows.Values[start:], rows.Columns[start:])
	}
	return 0, nil
}

func sortRow(values []float64, columns []int32) error {
	type pair struct {
		column int32
		value  float64
	}
	pairs := make([]pair, len(values))
	for k := range pairs {
		pairs[k] = pair{columns[k], values[k]}
	}
	slices.SortFunc(pairs, func(a, b pair) int { return cmp.Compare(a.column, b.column) })
	for k, p := range pairs {
		if k > 0 && p.column == columns[k-1] {
			return fmt.Errorf("the index %d appears twice", p.column)
		}
		columns[k], values[k] = p.column, p.value
	}
	return nil
}

func nextWord(text string) (first, rest string) {
	start := 0
	for start < len(text) && text[start] <= ' ' {
		start++
	}
	end := start
	for end < len(text) && text[end] > ' ' {
		end++
	}
	return text[start:end], text[end:]
}
