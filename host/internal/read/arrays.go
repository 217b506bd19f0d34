package read

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lurie-toolbox/lurie/core/input"
)

const (
	ignoredKey = "description"
	maxRank    = 8 // twice the most that a bundled method reads
)

// Arrays reads a JSON object of numbers, nested arrays and strings, or a NumPy
// .npz archive. A key named "description", or one that holds null, is left out.
func Arrays(path string) (*input.Arrays, error) {
	raw, err := load(path)
	if err != nil {
		return nil, err
	}
	return parseArrays(path, raw)
}

func parseArrays(path, raw string) (*input.Arrays, error) {
	parse := parseNPZ
	if !isArchive(raw) {
		text, err := decode(path, raw)
		if err != nil {
			return nil, err
		}
		raw, parse = text, parseJSON
	}
	entries, err := parse(raw)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return &input.Arrays{File: path, Entries: entries}, nil
}

func parseJSON(text string) ([]input.Entry, error) {
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	if decoder.PeekKind() != '{' {
		return nil, errors.New(`expected a JSON object such as {"A": [[1, 0], [0, 1]]}, or a NumPy .npz archive`)
	}
	_, _ = decoder.ReadToken() // the brace just seen
	var entries []input.Entry
	for {
		key, err := decoder.ReadToken()
		if err != nil {
			return nil, locate(text, err)
		}
		if key.Kind() == '}' {
			break
		}
		name := key.String()
		value, err := decoder.ReadValue()
		if err != nil {
			return nil, locate(text, err)
		}
		if name == ignoredKey || value.Kind() == 'n' {
			continue
		}
		end := int(decoder.InputOffset())
		entry, err := jsonEntry(name, text[end-len(value):end])
		if err != nil {
			return nil, err
		}
		entries = append(entries, entry)
	}
	if _, err := decoder.ReadToken(); !errors.Is(err, io.EOF) {
		return nil, errors.New("there is more text after the JSON object")
	}
	return entries, nil
}

// locate restates a JSON syntax error with a line, a column and a key.
func locate(text string, err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok {
		return err
	}
	before := text[:min(int(syntax.ByteOffset), len(text))]
	place := fmt.Sprintf("line %d, column %d", strings.Count(before, "\n")+1, len(before)-strings.LastIndexByte(before, '\n'))
	if errors.Is(err, jsontext.ErrDuplicateName) {
		return fmt.Errorf("%s: the key %q appears twice", place, syntax.JSONPointer.LastToken())
	}
	key := ""
	for token := range syntax.JSONPointer.Tokens() {
		if key != "" {
			token = "[" + token + "]"
		}
		key += token
	}
	if key != "" {
		place += fmt.Sprintf(", in %.60s", key)
	}
	return fmt.Errorf("%s: not valid JSON: %w", place, syntax.Err)
}

// jsonEntry converts one value, whose syntax has been checked.
func jsonEntry(name, value string) (input.Entry, error) {
	if value[0] == '"' {
		text, err := jsontext.AppendUnquote(nil, []byte(value))
		return input.Entry{Name: name, Text: string(text)}, err
	}
	n := nest{name: name, rank: -1}
	n.array.Data = make([]float64, 0, strings.Count(value, ",")+1)
	err := n.scan(value)
	return input.Entry{Name: name, Array: n.array}, err
}

// A nest flattens nested JSON arrays, and checks that they are rectangular.
type nest struct {
	name  string
	array input.Array // a length in its shape is −1 until the first list at that depth closes
	index []int       // of the item being read
	rank  int         // the depth of the numbers; −1 before the first
}

func (n *nest) scan(value string) (err error) {
	for i := 0; i < len(value) && err == nil; i++ {
		switch c := value[i]; {
		case c == ',' || c <= ' ':
		case c == '[':
			err = n.open()
		case c == ']':
			err = n.close()
		default:
			start := i
			for i+1 < len(value) && value[i+1] > ' ' && value[i+1] != ',' && value[i+1] != ']' {
				i++
			}
			err = n.add(value[start : i+1])
		}
	}
	return err
}

func (n *nest) open() error {
	switch depth := len(n.index); {
	case depth == n.rank:
		return fmt.Errorf("%s is a list, but the entries before it are numbers", n.place())
	case depth == maxRank:
		return fmt.Errorf("%s has more than %d dimensions", n.name, maxRank)
	case depth == len(n.array.Shape):
		n.array.Shape = append(n.array.Shape, -1)
	}
	n.index = append(n.index, 0)
	return nil
}

func (n *nest) close() error {
	depth := len(n.index) - 1
	length, want := n.index[depth], n.array.Shape[depth]
	n.index = n.index[:depth]
	if want >= 0 && length != want {
		return fmt.Errorf("%s has length %d, but the lists before it have length %d", n.place(), length, want)
	}
	n.array.Shape[depth] = length
	n.advance()
	return nil
}

func (n *nest) add(text string) error {
	x, ok := number(text)
	if !ok {
		return fmt.Errorf("%s must be a finite number, not %.30s", n.place(), text)
	}
	if len(n.index) != len(n.array.Shape) {
		return fmt.Errorf("%s is a number, but the entries before it are lists", n.place())
	}
	n.rank = len(n.index)
	n.array.Data = append(n.array.Data, x)
	n.advance()
	return nil
}

func (n *nest) advance() {
	if len(n.index) > 0 {
		n.index[len(n.index)-1]++
	}
}

func (n *nest) place() string { return n.name + input.Brackets(n.index) }
