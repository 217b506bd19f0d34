package read

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/input"
)

// Samples are the features and labels of a data file.
type Samples struct {
	Rows     input.Rows
	Labels   *input.Table // with one column
	Features []string     // their names, if the file is a table
	Ignored  []string     // the columns that were left out on request
	Numbered bool         // the table has no header, so its columns are named 1, 2, ...
}

// Roles says what the columns of a data file are for. Any other is a feature.
type Roles struct {
	Label  string   // by default the last column, or the array y
	Ignore []string // columns to leave out
	Keep   []string // features, although they look like identifiers
}

// Data reads a LIBSVM, CSV, JSON or .npz file, and tells which by its content.
func Data(path string, roles Roles) (*Samples, error) { return parseFile(path, roles.parse) }

func (roles Roles) parse(name string, s source) (samples *Samples, err error) {
	head := ""
	if !s.isArchive() {
		if head, err = s.head(); err != nil {
			return nil, err
		}
	}
	arrays := s.isArchive() || isJSON(head)
	switch {
	case !arrays && !isLIBSVM(head):
		sheet, err := openSheet(name, s, head)
		if err != nil {
			return nil, err
		}
		return sheet.samples(roles)
	case len(roles.Ignore)+len(roles.Keep) > 0:
		return nil, errors.New("ignore= and keep= name the columns of a CSV file, and this is not one")
	case arrays:
		return samplesFromArrays(name, s, cmp.Or(roles.Label, "y"))
	}
	if samples, err = parseLIBSVM(name, s); err == nil {
		_, err = samples.Labels.Column(cmp.Or(roles.Label, "label"))
	}
	return samples, err
}

// samplesFromArrays takes the matrix X, or the parts of SciPy's CSR form, and the labels. It reads no other array.
func samplesFromArrays(name string, s source, label string) (*Samples, error) {
	used, keys := []string{"X", label}, []string(nil)
	read := func() (*input.Arrays, map[string][]string, error) {
		return parseArrays(name, s, func(key string) bool {
			keys = append(keys, key)
			return slices.Contains(used, key)
		})
	}
	arrays, words, err := read()
	sparse := err == nil && !arrays.Has("X") && slices.Contains(keys, "data") && slices.Contains(keys, "shape")
	if sparse {
		used = []string{label, "format", "shape", "data", "indices", "indptr"}
		arrays, words, err = read()
	}
	if err == nil {
		err = checkFinite(arrays)
	}
	if err != nil {
		return nil, err
	}
	samples := &Samples{}
	switch {
	case sparse && !arrays.Has(label):
		return nil, notRead("a SciPy sparse matrix with no labels", "export both with sklearn.datasets.dump_svmlight_file(X, y, FILE)")
	case sparse:
		samples.Rows, err = fromCSR(arrays)
	case !arrays.Has("X") || !arrays.Has(label):
		err = fmt.Errorf("the keys \"X\" and %q are needed, and the file has %.200s; save the data as numpy.savez(FILE, X=features, y=labels), or a table as CSV",
			label, strings.Join(keys, ", "))
	default:
		var x input.Array
		if x, err = arrays.Get("X", input.Any, input.Any); err == nil {
			samples.Rows = input.Rows{Count: x.Shape[0], Width: x.Shape[1], Values: x.Data}
		}
	}
	if err != nil {
		return nil, err
	}
	column, err := labelsFromArrays(arrays, label, words[label], samples.Rows.Count)
	samples.Labels = &input.Table{File: name, Columns: []input.Column{column}}
	return samples, err
}

func labelsFromArrays(arrays *input.Arrays, label string, words []string, count int) (input.Column, error) {
	if words == nil {
		y, err := arrays.Get(label, count)
		return input.Column{Name: label, Numbers: y.Data}, err
	}
	if len(words) != count {
		return input.Column{}, fmt.Errorf("%s has %d labels for %d samples", label, len(words), count)
	}
	column := input.Column{Name: label, Numbers: make([]float64, count), Text: words}
	for i, word := range words {
		if x, ok := number(word); ok {
			column.Numbers[i] = x
		} else {
			column.Numbers[i] = math.NaN()
		}
	}
	return column, nil
}

// fromCSR reads the arrays by which SciPy stores a matrix in compressed rows.
func fromCSR(arrays *input.Arrays) (input.Rows, error) {
	format, named := arrays.Find("format")
	if named && format.Text != "csr" || !arrays.Has("indptr") {
		return input.Rows{}, notRead(fmt.Sprintf("a SciPy sparse matrix in the form %.10q", cmp.Or(format.Text, "coo")), "convert it with .tocsr()")
	}
	shape, err := arrays.Get("shape", 2)
	if err != nil {
		return input.Rows{}, err
	}
	within := func(x, end float64) bool { return 0 <= x && x < end && x == math.Trunc(x) }
	if slices.Min(shape.Data) < 1 || !within(shape.Data[0], MaxBytes) || !within(shape.Data[1], MaxFeatures+1) {
		return input.Rows{}, fmt.Errorf("the shape %v is empty, or over the limit of %d features", shape.Data, MaxFeatures)
	}
	if !named && shape.Data[0] == shape.Data[1] && shape.Data[0] > 1 {
		return input.Rows{}, errors.New("a square matrix has the same arrays in CSR form as its transpose in CSC form: save format=X.format with them")
	}
	values, noValues := arrays.Get("data", input.Any)
	columns, noColumns := arrays.Get("indices", len(values.Data))
	starts, noStarts := arrays.Get("indptr", int(shape.Data[0])+1)
	if err := cmp.Or(noValues, noColumns, noStarts); err != nil {
		return input.Rows{}, err
	}
	if !slices.IsSorted(starts.Data) || starts.Data[0] != 0 || slices.Max(starts.Data) != float64(len(values.Data)) ||
		slices.ContainsFunc(starts.Data, func(x float64) bool { return x != math.Trunc(x) }) ||
		slices.ContainsFunc(columns.Data, func(x float64) bool { return !within(x, shape.Data[1]) }) {
		return input.Rows{}, errors.New("indptr and indices do not describe a CSR matrix of that shape")
	}
	rows, err := newSparseRows(len(starts.Data), len(values.Data))
	if err == nil {
		rows.reuse(values.Data, int(shape.Data[0]*shape.Data[1]))
	}
	var row []entry
	for i := 1; i < len(starts.Data) && err == nil; i++ {
		row = row[:0]
		for k := int(starts.Data[i-1]); k < int(starts.Data[i]); k++ {
			row = append(row, entry{int32(columns.Data[k]), values.Data[k]})
		}
		err = rows.add(row)
	}
	if err != nil {
		return input.Rows{}, err
	}
	return rows.finish(int(shape.Data[1])), nil
}
