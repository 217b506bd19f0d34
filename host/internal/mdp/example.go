package mdp

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/lurie-toolbox/lurie/core/input"
)

// Catalogue lists the built-in problems, with their settings at their defaults.
func Catalogue() string {
	var text strings.Builder
	for _, p := range problems() {
		fmt.Fprintf(&text, "  %s\n      %s\n", p, p.about)
	}
	return text.String()
}

// WriteExample writes a built-in problem as a JSON file to edit, with a row on each line.
func WriteExample(to io.Writer, name string) error {
	p, err := find(name)
	if err != nil {
		return err
	}
	file, err := builtin(name)
	if err != nil {
		return err
	}
	w := bufio.NewWriter(to)
	fmt.Fprintf(w, "{\n  \"description\": %q", p.String()+". "+p.about+" An edge is [state, action, next state, probability, reward].")
	for _, entry := range file.Entries {
		fmt.Fprintf(w, ",\n  %q: ", entry.Name)
		writeArray(w, entry.Array)
	}
	fmt.Fprint(w, "\n}\n")
	return w.Flush()
}

func writeArray(w *bufio.Writer, a input.Array) {
	switch len(a.Shape) {
	case 0:
		fmt.Fprint(w, numbers(a.Data))
	case 1:
		fmt.Fprintf(w, "[%s]", numbers(a.Data))
	default:
		separator := "["
		for row := range slices.Chunk(a.Data, a.Shape[1]) {
			fmt.Fprintf(w, "%s\n    [%s]", separator, numbers(row))
			separator = ","
		}
		fmt.Fprint(w, "\n  ]")
	}
}

func numbers(row []float64) string {
	texts := make([]string, len(row))
	for i, x := range row {
		texts[i] = strconv.FormatFloat(x, 'f', -1, 64)
	}
	return strings.Join(texts, ", ")
}
