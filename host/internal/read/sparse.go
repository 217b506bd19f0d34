package read

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/regression"
)

// The bytes of an entry in a dense matrix, and of a nonzero in a sparse one.
const denseBytes, columnBytes, sparseBytes = 8, 4, 12

type entry struct {
	column int32
	value  float64
}

// sparseRows builds a sparse matrix. It stores no values for as long as all are 1.
type sparseRows struct{ input.Rows }

// newSparseRows allocates, once, for at most so many rows and entries.
func newSparseRows(rows, entries int) (*sparseRows, error) {
	if err := reserve(columnBytes*float64(entries) + 48*float64(rows)); err != nil { // a row has a start, a line and a label
		return nil, err
	}
	return &sparseRows{regression.SparseRows(rows, entries)}, nil
}

// add appends a row, whose entries may come in any order.
func (r *sparseRows) add(row []entry) error {
	byColumn := func(a, b entry) int { return cmp.Compare(a.column, b.column) }
	if !slices.IsSortedFunc(row, byColumn) {
		slices.SortFunc(row, byColumn)
	}
	for k, e := range row {
		if k > 0 && e.column == row[k-1].column {
			return fmt.Errorf("the index %d appears twice", e.column)
		}
		if r.Binary && e.value != 1 {
			if err := r.storeValues(); err != nil {
				return err
			}
		}
		if r.Columns = append(r.Columns, e.column); !r.Binary {
			r.Values = append(r.Values, e.value)
		}
	}
	r.Count, r.Starts = r.Count+1, append(r.Starts, len(r.Columns))
	return nil
}

// storeValues ends a run of ones. It leaves room for finish to make the matrix dense in
// place, which takes only addresses unless it is used.
func (r *sparseRows) storeValues() error {
	room := cap(r.Columns) * sparseBytes / denseBytes
	if reserve(columnBytes*float64(cap(r.Columns))+denseBytes*float64(room)) != nil {
		room = cap(r.Columns)
	}
	if err := reserve(sparseBytes * float64(cap(r.Columns))); err != nil {
		return err
	}
	r.Binary, r.Values = false, regression.DenseRows(room, 1).Values[:len(r.Columns)]
	for i := range r.Values {
		r.Values[i] = 1
	}
	return nil
}

// reuse stores the values of the rows to come where they are now, unless a matrix of that size will be dense or binary.
func (r *sparseRows) reuse(values []float64, size int) {
	if sparseBytes*len(values) < denseBytes*size && slices.ContainsFunc(values, func(x float64) bool { return x != 1 }) {
		r.Binary, r.Values = false, values[:0]
	}
}

// finish returns the matrix, made dense if that is smaller.
func (r *sparseRows) finish(width int) input.Rows {
	r.Width = width
	if r.Binary {
		longest := 0
		for i := range r.Count {
			longest = max(longest, r.Starts[i+1]-r.Starts[i])
		}
		r.Values = slices.Repeat([]float64{1}, longest)
	}
	entries := r.Count * width
	if r.Binary || sparseBytes*len(r.Columns) < denseBytes*entries || entries > cap(r.Values) {
		return r.Rows
	}
	dense, row := input.Rows{Count: r.Count, Width: width, Values: r.Values[:entries]}, make([]float64, width)
	for i := r.Count - 1; i >= 0; i-- { // from the end, since rows move only toward it
		clear(row)
		values, columns := r.Row(i)
		for k, column := range columns {
			row[column] = values[k]
		}
		copy(dense.Values[i*width:], row)
	}
	return dense
}
