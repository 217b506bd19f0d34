package figure

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// WriteCSV writes the numbers of figures, one point to a row, with the columns
// panel, series, x_axis, y_axis, x and y; then low and high if there is a band,
// and z if there is a heat map.
func WriteCSV(w io.Writer, figures []Figure) error {
	if err := check(figures); err != nil {
		return err
	}
	banded := slices.ContainsFunc(figures, func(f Figure) bool {
		return slices.ContainsFunc(f.Series, func(s Series) bool { return s.Low != nil })
	})
	gridded := slices.ContainsFunc(figures, func(f Figure) bool { return f.Grid != nil })
	out := csv.NewWriter(w)
	var cells []string
	write := func(names []string, x, y, low, high, z string) {
		if cells = append(append(cells[:0], names...), x, y); banded {
			cells = append(cells, low, high)
		}
		if gridded {
			cells = append(cells, z)
		}
		_ = out.Write(cells) // Error reports it
	}
	write([]string{"panel", "series", "x_axis", "y_axis"}, "x", "y", "low", "high", "z")
	for _, f := range figures {
		f.eachRow(write)
	}
	out.Flush()
	return out.Error()
}

func (f Figure) eachRow(write func(names []string, x, y, low, high, z string)) {
	names := func(series string) []string {
		return []string{TextCell(f.Title), TextCell(series), TextCell(f.X.Label), TextCell(f.Y.Label)}
	}
	for _, s := range f.Series {
		names := names(s.Name)
		for i := range s.X {
			var low, high string
			if s.Low != nil {
				low, high = NumberCell(s.Low[i]), NumberCell(s.High[i])
			}
			write(names, f.X.cell(s.X[i]), f.Y.cell(s.Y[i]), low, high, "")
		}
	}
	if g := f.Grid; g != nil {
		names := names(g.Z.Label)
		for i, row := range g.Values {
			for j, value := range row {
				write(names, f.X.cell(g.X[j]), f.Y.cell(g.Y[i]), "", "", NumberCell(value))
			}
		}
	}
}

func (a Axis) cell(value float64) string {
	if 0 <= value && value < float64(len(a.Names)) {
		return TextCell(a.Names[int(value)])
	}
	return NumberCell(value)
}

// NumberCell writes x with the digits that give it back exactly. It is empty if x is not finite.
func NumberCell(x float64) string {
	switch {
	case math.IsNaN(x) || math.IsInf(x, 0):
		return ""
	case x == math.Trunc(x) && math.Abs(x) < 1e15:
		return strconv.FormatInt(int64(x), 10)
	}
	return strconv.FormatFloat(x, 'g', -1, 64)
}

// TextCell returns text on one line, after an apostrophe if a spreadsheet would take it for a
// formula, or for a number, a date or a time as it does 007, 1/3 and 0:10.
func TextCell(text string) string {
	text = strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
	if text != "" && (strings.ContainsRune("=+-@", rune(text[0])) || text[0] != 'e' && strings.Trim(text, "0123456789 .,:/-+%()e") == "") {
		return "'" + text
	}
	return text
}
