// Package sparse holds sparse matrices, their orderings and their LU factors. A matrix
// often keeps its pattern from one iteration to the next, so whatever depends only on
// the pattern is found once, and a repeated solve allocates nothing.
package sparse

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A Matrix is sparse, stored by rows. No column appears twice in a row.
type Matrix struct {
	Start   []int32 // row i is entries Start[i] to Start[i+1]
	Columns []int32
	Values  []float64
}

// Rows returns the number of rows.
func (a *Matrix) Rows() int { return len(a.Start) - 1 }

// Row returns the entries of row i.
func (a *Matrix) Row(i int) (columns []int32, values []float64) {
	lo, hi := a.Start[i], a.Start[i+1]
	return a.Columns[lo:hi], a.Values[lo:hi]
}

// Append adds an entry to the row being written, which EndRow completes.
func (a *Matrix) Append(column int32, value float64) {
	a.Columns, a.Values = append(a.Columns, column), append(a.Values, value)
}

// EndRow completes a row.
func (a *Matrix) EndRow() { a.Start = append(a.Start, int32(len(a.Columns))) }

// Reset leaves no rows, and room for about as many as given.
func (a *Matrix) Reset(rows, entries int) {
	a.Start = append(slices.Grow(a.Start[:0], rows+1), 0)
	a.Columns, a.Values = slices.Grow(a.Columns[:0], entries), slices.Grow(a.Values[:0], entries)
}

// RowDot returns row i times v.
func (a *Matrix) RowDot(i int, v []float64) float64 {
	columns, values := a.Row(i)
	return kernel.SparseDot(values, columns, v)
}

// AddRow adds c times row i to dst.
func (a *Matrix) AddRow(dst []float64, c float64, i int) {
	columns, values := a.Row(i)
	kernel.SparseAxpy(c, values, columns, dst)
}

// MulVec sets dst = A v.
func (a *Matrix) MulVec(dst, v []float64) {
	for i := range dst {
		dst[i] = a.RowDot(i, v)
	}
}

// MulVecT sets dst = Aᵀ v.
func (a *Matrix) MulVecT(dst, v []float64) {
	clear(dst)
	for i, c := range v {
		a.AddRow(dst, c, i)
	}
}

// Expand writes a square matrix to dst in full, by rows.
func (a *Matrix) Expand(dst []float64) {
	clear(dst)
	for i, n := 0, a.Rows(); i < n; i++ {
		a.AddRow(dst[i*n:], 1, i)
	}
}
