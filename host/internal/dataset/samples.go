package dataset

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/regression"
	"github.com/lurie-toolbox/lurie/host/internal/read"
)

// samples are the rows and labels of a file, under a loss.
type samples struct {
	problem regression.Problem
	label   string
	classes []string
}

func newSamples(file read.Samples, loss, label string) (s samples, err error) {
	if loss == logistic {
		s.problem.Loss = regression.Logistic
	}
	table := file.Table
	if file.Arrays != nil {
		if s.problem.Rows, table, err = fromArrays(file.Arrays, label); err != nil {
			return s, err
		}
	}
	column := &table.Columns[len(table.Columns)-1]
	if label != "" {
		if column, err = table.Column(label); err != nil {
			return s, err
		}
	}
	s.label = column.Name
	if err := s.setLabels(table, column); err != nil {
		return s, err
	}
	switch {
	case file.Rows != nil:
		s.problem.Rows = compact(*file.Rows)
	case file.Arrays == nil:
		s.problem.Rows, err = fromTable(table, column)
	}
	return s, err
}

// compact makes a matrix dense if that takes less memory.
func compact(rows input.Rows) input.Rows {
	const sparseBytes, denseBytes = 12, 8 // for an entry
	if sparseBytes*float64(len(rows.Values)) < denseBytes*float64(rows.Count)*float64(rows.Width) {
		return rows
	}
	dense := regression.DenseRows(rows.Count, rows.Width)
	for i := range rows.Count {
		values, columns := rows.Row(i)
		for k, column := range columns {
			dense.Values[i*rows.Width+int(column)] = values[k]
		}
	}
	return dense
}

// fromTable takes each column but the label as a feature.
func fromTable(table *input.Table, label *input.Column) (rows input.Rows, err error) {
	var features [][]float64
	for c := range table.Columns {
		if column := &table.Columns[c]; column != label {
			numbers, err := table.NumbersOf(column)
			if err != nil {
				return rows, err
			}
			features = append(features, numbers)
		}
	}
	if len(features) == 0 {
		return rows, fmt.Errorf("%s has the one column %q, and so no features", table.File, label.Name)
	}
	rows = regression.DenseRows(len(table.Lines), len(features))
	for i := range rows.Count {
		for j, feature := range features {
			rows.Values[i*rows.Width+j] = feature[i]
		}
	}
	return rows, nil
}

// fromArrays takes the matrix X, and the labels y or the array that is named.
func fromArrays(arrays *input.Arrays, label string) (rows input.Rows, labels *input.Table, err error) {
	features, err := arrays.Get("X", input.Any, input.Any)
	if err != nil {
		return rows, nil, fmt.Errorf("%w; save the data as numpy.savez(FILE, X=features, y=labels)", err)
	}
	rows, label = regression.DenseRows(features.Shape[0], features.Shape[1]), cmp.Or(label, "y")
	copy(rows.Values, features.Data)
	shape := []int{rows.Count}
	if entry, _ := arrays.Find(label); len(entry.Array.Shape) == 2 {
		shape = append(shape, 1)
	}
	y, err := arrays.Get(label, shape...)
	return rows, &input.Table{File: arrays.File, Columns: []input.Column{{Name: label, Numbers: y.Data}}}, err
}

// setLabels keeps numbers for the squared loss. Otherwise two values become −1 and +1.
func (s *samples) setLabels(table *input.Table, column *input.Column) error {
	numeric := !slices.ContainsFunc(column.Numbers, math.IsNaN)
	if numeric && s.problem.Loss == regression.Squared {
		s.problem.Labels = slices.Clone(column.Numbers)
		return nil
	}
	for row := range column.Numbers {
		if column.Missing(row) {
			return table.Errorf(row, column.Name, "the label is missing")
		}
	}
	if numeric {
		var values []float64
		s.problem.Labels, values = twoClasses(column.Numbers)
		for _, x := range values {
			s.classes = append(s.classes, strconv.FormatFloat(x, 'g', -1, 64))
		}
	} else {
		s.problem.Labels, s.classes = twoClasses(column.Text)
	}
	switch {
	case len(s.classes) == 2:
		return nil
	case s.problem.Loss == regression.Squared:
		var err error
		s.classes = nil
		s.problem.Labels, err = table.NumbersOf(column)
		return err
	}
	place := ""
	if third := thirdValue(column); third >= 0 && table.Lines != nil {
		place = fmt.Sprintf(" (the third is on line %d)", table.Lines[third])
	}
	return fmt.Errorf("%s: the logistic loss needs two different labels, but %q has %d%s, such as %.20q; choose another column with label=, or loss=ridge",
		table.File, column.Name, len(s.classes), place, s.classes[:min(len(s.classes), 4)])
}

// thirdValue returns the first row by which a column has three different values, or −1.
func thirdValue(column *input.Column) int {
	seen := map[string]bool{}
	for row, x := range column.Numbers {
		value := fmt.Sprint(x)
		if math.IsNaN(x) {
			value = column.Text[row]
		}
		if seen[value] = true; len(seen) == 3 {
			return row
		}
	}
	return -1
}

// twoClasses returns the different values in order and, if there are two, each label's sign.
func twoClasses[T cmp.Ordered](labels []T) (signs []float64, values []T) {
	values = slices.Compact(slices.Sorted(slices.Values(labels)))
	if len(values) != 2 {
		return nil, values
	}
	signs = make([]float64, len(labels))
	for i, label := range labels {
		if signs[i] = 1; label == values[0] {
			signs[i] = -1
		}
	}
	return signs, values
}
