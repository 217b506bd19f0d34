package sweep

import (
	"fmt"
	"math"
	"reflect"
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

// row returns the cells of a point: where it is, how it ended, and the fields of its result.
func (p *plan) row(point int, f study.Finding) []cell {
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
		return cells
	}
	var fields []cell
	for _, part := range f.Outcome.Parts() {
		fields = append(fields, flatten("", part)...)
	}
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
	return cells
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

// flatten returns the leaves of a value, under the dotted paths that they have in JSON.
func flatten(path string, value any) (cells []cell) {
	if members, isObject := report.Members(value); isObject {
		for _, m := range members {
			cells = append(cells, flatten(strings.TrimPrefix(path+"."+figure.TextCell(m.Name), "."), m.Value)...)
		}
		return cells
	}
	switch v := reflect.ValueOf(value); {
	case !v.IsValid(), v.Kind() == reflect.Pointer && v.IsNil():
		return nil
	case v.Kind() == reflect.Pointer:
		return flatten(path, v.Elem().Interface())
	case v.Kind() == reflect.Slice:
		return flattenList(path, v)
	case v.Kind() == reflect.String:
		return []cell{{path, figure.TextCell(strings.ToValidUTF8(v.String(), "\ufffd"))}}
	case !v.CanFloat():
		return []cell{{path, fmt.Sprint(value)}}
	case math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0):
		return nil
	default:
		return []cell{{path, jsontext.Float(v.Float()).String()}}
	}
}

// flattenList keeps a few numbers, and the last of a list of records. It leaves out prose and bulk.
func flattenList(path string, list reflect.Value) (cells []cell) {
	if list.Len() == 0 || list.Index(0).Kind() == reflect.String {
		return nil
	}
	last := list.Index(list.Len() - 1).Interface()
	if _, isRecord := report.Members(last); isRecord {
		return flatten(path+".last", last)
	}
	for i := range list.Len() {
		if cells = append(cells, flatten(path+"."+strconv.Itoa(i), list.Index(i).Interface())...); len(cells) > mostEntries {
			return nil
		}
	}
	return cells
}
