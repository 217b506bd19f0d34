package sparse

import (
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// A diagonal pivot keeps the fill that the ordering planned, so it is taken if it
// is this share of its row's largest entry. An old choice is kept until it is ten times worse.
const (
	pivotShare = 0.05
	staleShare = pivotShare / 10
)

// A sparseLU factors a matrix row by row, in the manner of Gilbert and Peierls:
//
//	row order[k] of A = Σ_{j<k} L_kj U_j + diagonal[k] U_k,
//
// where U_k has a 1, which is not stored, in column pivots[k]. Later
// factorisations reuse the pivots and the patterns of L and U while they are stable.
type sparseLU struct {
	order, pivots []int32
	stepOf        []int32 // the step at which a column was the pivot
	lower, upper  Matrix
	diagonal      []float64
	work          []float64 // zero between uses

	fill       int // the expected entries in each factor
	seen       []int32
	reach      []int32 // how much of each U_j a search must follow
	open, path []int32
}

func newSparseLU(order []int32, fill int) *sparseLU {
	n := len(order)
	return &sparseLU{
		order: order, fill: fill, pivots: make([]int32, n), stepOf: make([]int32, n), seen: make([]int32, n), reach: make([]int32, n),
		diagonal: make([]float64, n), work: make([]float64, n),
	}
}

func (f *sparseLU) factor(a *Matrix) bool {
	if f.upper.Rows() == len(f.order) && f.refactor(a) {
		return true
	}
	clear(f.work)
	f.lower.Reset(len(f.order), f.fill)
	f.upper.Reset(len(f.order), f.fill)
	for j := range f.stepOf {
		f.stepOf[j], f.seen[j] = none, none
	}
	for k := range f.order {
		f.findPattern(a, k)
		f.eliminate(a, k)
		if !f.choosePivot(k) {
			return false
		}
		f.normalise(k)
		f.prune(k)
	}
	return true
}

func (f *sparseLU) refactor(a *Matrix) bool {
	for k := range f.order {
		f.eliminate(a, k)
		f.normalise(k)
	}
	for _, d := range f.diagonal {
		if d == 0 || !dense.Finite(d) {
			return false
		}
	}
	return dense.Largest(f.upper.Values) <= 1/staleShare
}

// findPattern writes the pattern of row k of L, in an order fit for elimination,
// and leaves in f.open the columns without a pivot that the row will fill.
func (f *sparseLU) findPattern(a *Matrix, k int) {
	f.open, f.path = f.open[:0], f.path[:0]
	columns, _ := a.Row(int(f.order[k]))
	f.search(columns, int32(k))
	for _, j := range slices.Backward(f.path) {
		f.lower.Append(j, 0)
	}
	f.lower.EndRow()
}

func (f *sparseLU) search(columns []int32, k int32) {
	for _, column := range columns {
		if f.seen[column] == k {
			continue
		}
		f.seen[column] = k
		if j := f.stepOf[column]; j == none {
			f.open = append(f.open, column)
		} else {
			f.search(f.upper.Columns[f.upper.Start[j]:][:f.reach[j]], k)
			f.path = append(f.path, j)
		}
	}
}

// prune shortens later searches (Eisenstat and Liu): if U_j leads to pivot k and
// row k used U_j, then U_k holds every column of U_j that is still without a pivot.
func (f *sparseLU) prune(k int) {
	f.reach[k] = f.upper.Start[k+1] - f.upper.Start[k]
	for _, j := range f.path {
		columns, values := f.upper.Row(int(j))
		if int(f.reach[j]) < len(columns) || !slices.Contains(columns, f.pivots[k]) {
			continue
		}
		kept := 0
		for i, column := range columns {
			if f.stepOf[column] != none {
				columns[kept], columns[i], values[kept], values[i] = column, columns[kept], values[i], values[kept]
				kept++
			}
		}
		f.reach[j] = int32(kept)
	}
}

// eliminate computes row k of L, and leaves the rest of the row in f.work.
func (f *sparseLU) eliminate(a *Matrix, k int) {
	work := f.work
	a.AddRow(work, 1, int(f.order[k]))
	steps, multiples := f.lower.Row(k)
	for i, j := range steps {
		pivot := &work[f.pivots[j]]
		multiple := *pivot
		multiples[i], *pivot = multiple, 0
		f.upper.AddRow(work, -multiple, int(j))
	}
}

func (f *sparseLU) choosePivot(k int) bool {
	pivot, top := int32(none), 0.0
	for _, column := range f.open {
		if size := math.Abs(f.work[column]); size > top {
			pivot, top = column, size
		}
	}
	if pivot == none || !dense.Finite(top) {
		return false
	}
	if own := f.order[k]; math.Abs(f.work[own]) >= pivotShare*top {
		pivot = own
	}
	f.setPivot(k, pivot)
	return true
}

// setPivot also writes the pattern of row k of U.
func (f *sparseLU) setPivot(k int, pivot int32) {
	f.pivots[k], f.stepOf[pivot] = pivot, int32(k)
	for _, column := range f.open {
		if column != pivot {
			f.upper.Append(column, 0)
		}
	}
	f.upper.EndRow()
}

// normalise moves what is in f.work to row k of U.
func (f *sparseLU) normalise(k int) {
	work := f.work
	f.diagonal[k], work[f.pivots[k]] = work[f.pivots[k]], 0
	inverse := 1 / f.diagonal[k]
	columns, values := f.upper.Row(k)
	for i, column := range columns {
		values[i], work[column] = work[column]*inverse, 0
	}
}

func (f *sparseLU) solve(b []float64) {
	c := f.work
	for k, row := range f.order {
		c[k] = (b[row] - f.lower.RowDot(k, c)) / f.diagonal[k]
	}
	for k := len(c) - 1; k >= 0; k-- {
		b[f.pivots[k]], c[k] = c[k]-f.upper.RowDot(k, b), 0
	}
}

func (f *sparseLU) solveT(b []float64) {
	c := f.work
	for k, column := range f.pivots {
		c[k] = b[column]
		f.upper.AddRow(b, -c[k], k)
	}
	for k := len(c) - 1; k >= 0; k-- {
		y := c[k] / f.diagonal[k]
		b[f.order[k]], c[k] = y, 0
		f.lower.AddRow(c, -y, k)
	}
}
