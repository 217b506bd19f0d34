package sweep

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/lurie-toolbox/lurie/host/internal/figure"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/study"
)

const (
	// mostEntries is the largest array of numbers that gets a column for each.
	mostEntries = 32
	// clash starts the column of a field whose own name is taken.
	clash = "result."
)

// column returns the name of an axis in the header.
func (a *axis) column() string {
	if slices.Contains([]string{pointColumn, methodColumn, answerColumn, pluginColumn, reasonColumn, stampColumn}, a.name) {
		return "params." + a.name
	}
	return a.name
}

func (p *plan) leadingColumns() []string {
	columns := []string{pointColumn, methodColumn}
	for _, a := range p.axes {
		columns = append(columns, a.column())
	}
	return append(columns, answerColumn)
}

// row returns the cells of a point: where it is, how it ended, and the fields of its JSON document.
func (p *plan) row(point int, f study.Finding) ([]cell, error) {
	subject, indices := p.locate(point)
	cells := []cell{
		{pointColumn, strconv.Itoa(point)}, {methodColumn, figure.TextCell(subject.Name)},
		{answerColumn, string(f.Answer())}, {reasonColumn, figure.TextCell(f.Reason())},
		{pluginColumn, figure.TextCell(subject.Method.Plugin.Name + " " + subject.Method.Plugin.Version)},
	}
	for k, a := range p.axes {
		cells = append(cells, cell{a.column(), a.resolvedCell(indices[k], f)})
	}
	if f.Err != nil {
		return cells, nil
	}
	var document bytes.Buffer
	if err := report.WriteJSON(&document, f.Outcome.Parts()...); err != nil {
		return nil, err
	}
	fields, err := flattenDocument(document.Bytes())
	taken := append(p.leadingColumns(), stampColumn)
	for _, field := range fields {
		switch {
		case field.column == methodColumn || field.column == reasonColumn || strings.HasPrefix(field.column, pluginColumn+"."):
		case slices.Contains(taken, field.column):
			cells = append(cells, cell{clash + field.column, field.text})
		default:
			cells = append(cells, field)
		}
	}
	return cells, err
}

// resolvedCell writes an expression such as 1/L as the number that it came to.
func (a *axis) resolvedCell(index int, f study.Finding) string {
	text := a.cell(index)
	if _, err := strconv.ParseFloat(text, 64); err == nil || f.Err != nil || a.isFlag {
		return text
	}
	if values := f.Outcome.Call.Values; values.Has(a.name) && values.Type(a.name).IsNumber() && values.Text(a.name) == a.values[index] {
		return numberCell(values.Number(a.name))
	}
	return text
}

func flattenDocument(document []byte) ([]cell, error) {
	return flatten(jsontext.NewDecoder(bytes.NewBuffer(document), jsontext.AllowDuplicateNames(true)), "")
}

// flatten reads one JSON value, and returns its leaves with their dotted paths.
func flatten(in *jsontext.Decoder, path string) (cells []cell, err error) {
	token, err := in.ReadToken()
	switch kind := token.Kind(); {
	case err != nil || kind == 'n':
		return nil, err
	case kind == '"':
		return []cell{{path, figure.TextCell(token.String())}}, nil
	case kind == '[':
		return flattenArray(in, path)
	case kind != '{':
		return []cell{{path, token.String()}}, nil
	}
	for in.PeekKind() == '"' {
		name, _ := in.ReadToken() // an error comes back at the closing brace
		inner, err := flatten(in, strings.TrimPrefix(path+"."+figure.TextCell(name.String()), "."))
		if err != nil {
			return nil, err
		}
		cells = append(cells, inner...)
	}
	_, err = in.ReadToken()
	return cells, err
}

// flattenArray keeps a few numbers, and the last of a list of records. It leaves out prose and bulk.
func flattenArray(in *jsontext.Decoder, path string) (cells []cell, err error) {
	var last jsontext.Value
	bulky := false
	for i := 0; err == nil && in.PeekKind() != ']'; i++ {
		var inner []cell
		switch kind := in.PeekKind(); {
		case kind == '{':
			var record jsontext.Value
			record, err = in.ReadValue()
			last = append(last[:0], record...)
		case kind == '"' || bulky:
			err = in.SkipValue()
		default:
			inner, err = flatten(in, path+"."+strconv.Itoa(i))
			cells = append(cells, inner...)
			bulky = len(cells) > mostEntries
		}
	}
	if err == nil {
		_, err = in.ReadToken()
	}
	if err != nil || bulky {
		return nil, err
	}
	if last != nil {
		return flatten(jsontext.NewDecoder(bytes.NewBuffer(last)), path+".last")
	}
	return cells, nil
}
