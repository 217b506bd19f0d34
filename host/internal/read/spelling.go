package read

import (
	"math"
	"strings"
)

// A spelling is a set of the ways in which cells are written.
type spelling uint8

const (
	word       spelling = 1 << iota
	point               // 0.25
	comma               // 0,25
	maybePoint          // 1.234, where the mark could also group thousands
	maybeComma          // 1,234
)

// markedNumber reads a cell with either decimal mark. It returns NaN unless ok.
func markedNumber(cell string) (x float64, how spelling, ok bool) {
	if cell == "" {
		return math.NaN(), 0, false
	}
	sure, maybe := point, maybePoint
	if strings.IndexByte(cell, ',') >= 0 {
		cell, sure, maybe = strings.Replace(cell, ",", ".", 1), comma, maybeComma
	}
	if x, ok = number(cell); !ok {
		cell = strings.ReplaceAll(cell, "−", "-")
		if x, ok = number(cell); !ok {
			return math.NaN(), word, false
		}
	}
	const group = 3 // digits
	switch mark := strings.IndexByte(cell, '.'); {
	case mark < 0:
		return x, 0, true
	case len(cell)-mark-1 == group && 1 <= math.Abs(x) && math.Abs(x) < 1000 && !strings.ContainsAny(cell, "eE"):
		return x, maybe, true
	default:
		return x, sure, true
	}
}

// doubtful returns those spellings of a column that cannot be trusted as numbers.
// The column's own sure cells decide its decimal mark; failing that the file's do.
func (column spelling) doubtful(file spelling, delimiter rune) spelling {
	evidence := column & (point | comma)
	if evidence == 0 {
		evidence = file & (point | comma)
	}
	switch {
	case evidence == comma:
		return column &^ (comma | maybeComma)
	case evidence == point || column&point != 0 || evidence == 0 && delimiter != ';':
		return column &^ (point | maybePoint)
	default:
		return column
	}
}
