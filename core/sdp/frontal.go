package sdp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// dependent is the sine of the angle between a column of J and the span of the
// earlier ones below which rounding has left nothing of it. Such an unknown
// sits out the step.
const dependent = 4e-15

// A frontalQR factorises the Newton matrix M = JᵀJ as RᵀR without forming it,
// which would square its condition number. Column i of J holds the cells of
// WᵀA_iK for every block.
type frontalQR struct {
	m      *model
	fronts []front
	bounds []int // 1×1 blocks in one unknown: they start the diagonal of R and take no row
	flops  float64
	cells  float64 // memory that the factorisation needs

	// Squared lengths, by unknown: of the bounds' part of its column of J, and of
	// the finished part of its column of R.
	diagonal, above []float64
	local           []int32   // column of an unknown in the front at hand
	stack           []float64 // the rows of that front
	half            []float64 // scratch for one block's rows
	weights         []float64 // of each column's reflection in that front, which takes v·weight·r from the stack
	products        []float64 // scratch for reflectMany
}

func planQR(m *model) *frontalQR {
	q := &frontalQR{m: m, local: make([]int32, m.unknowns)}
	touched := make([][]int32, len(m.spans))
	var unknowns []int32
	for k, s := range m.spans {
		first := len(unknowns)
		m.eachTerm(k, 0, func(t term) {
			if q.local[t.unknown] != int32(k+1) {
				q.local[t.unknown], unknowns = int32(k+1), append(unknowns, t.unknown)
			}
		})
		if touched[k] = unknowns[first:]; s.size == 1 && len(touched[k]) == 1 {
			q.bounds, touched[k] = append(q.bounds, k), nil
		}
	}
	if q.fronts = planFronts(m, touched); q.fronts == nil {
		q.flops, q.cells = math.Inf(1), math.Inf(1)
	}
	largest := 0.0
	for _, f := range q.fronts {
		rows, columns := float64(f.rows), float64(len(f.columns))
		q.flops += 2 * rows * columns * columns
		for _, k := range f.blocks {
			q.flops += 4 * math.Pow(float64(m.spans[k].size), 3) * columns
		}
		q.cells += columns * columns
		largest = max(largest, rows*columns)
	}
	q.cells += 2 * largest
	return q
}

func (q *frontalQR) allocate() {
	var factor, stack, widest int
	for _, f := range q.fronts {
		factor += len(f.columns) * len(f.columns)
		stack, widest = max(stack, f.rows*len(f.columns)), max(widest, len(f.columns))
	}
	all := make([]float64, factor)
	for i := range q.fronts {
		n := len(q.fronts[i].columns)
		q.fronts[i].r, all = all[:n*n], all[n*n:]
	}
	carve(stack, &q.stack, &q.half)
	carve(q.m.unknowns, &q.diagonal, &q.above, &q.weights)
	if widest > narrow {
		q.products = make([]float64, widest*(widest+narrow)/2)
	}
}

func (q *frontalQR) factor(ctx context.Context, at *iterate) {
	if q.above == nil {
		q.allocate()
	}
	clear(q.diagonal)
	clear(q.above)
	for _, k := range q.bounds {
		var sum term
		q.m.eachTerm(k, at.gamma, func(t term) { sum = term{t.unknown, t.cell, sum.value + t.value} })
		v := at.w[sum.cell] * sum.value * at.k[sum.cell]
		q.diagonal[sum.unknown] += v * v
	}
	for i := range q.fronts {
		q.assemble(&q.fronts[i], at)
		q.triangulate(ctx, &q.fronts[i], 0, len(q.fronts[i].columns))
	}
}

// assemble stacks the rows of a front.
func (q *frontalQR) assemble(f *front, at *iterate) {
	for j, unknown := range f.columns {
		q.local[unknown] = int32(j)
	}
	width := len(f.columns)
	rows := q.stack[:f.rows*width]
	clear(rows)
	for _, k := range f.blocks {
		q.scaleBlock(rows, width, k, at)
		rows = rows[q.m.spans[k].size*q.m.spans[k].size*width:]
	}
	for _, c := range f.children {
		child := &q.fronts[c]
		for i, order := child.pivots, len(child.columns); i < order; i++ {
			for j := i; j < order; j++ {
				rows[q.local[child.columns[j]]] = child.r[i*order+j]
			}
			rows = rows[width:]
		}
	}
}

// scaleBlock fills in the rows of block k, one for each cell. With the unknowns
// as the innermost index, matrix products scale all the A_i at once.
func (q *frontalQR) scaleBlock(rows []float64, width, k int, at *iterate) {
	s := q.m.spans[k]
	n := s.size
	q.m.eachTerm(k, at.gamma, func(t term) {
		rows[(int(t.cell)-s.offset)*width+int(q.local[t.unknown])] += t.value
	})
	if n == 1 {
		floats.Scale(at.w[s.offset]*at.k[s.offset], rows[:width])
		return
	}
	kernel.Mul(kernel.Matrix(n, n*width, q.half), kernel.Matrix(n, n, s.of(at.wT)), kernel.Matrix(n, n*width, rows))
	for i := range n {
		kernel.Gemm(blas.Trans, blas.NoTrans, 1, kernel.Matrix(n, n, s.of(at.k)),
			kernel.Matrix(n, width, q.half[i*n*width:]), 0, kernel.Matrix(n, width, rows[i*n*width:]))
	}
}

// narrow is the number of columns up to which reflections are applied one at a time.
const narrow = 32

// triangulate reflects columns [first, last) of the stack into a triangle above it that starts as the
// diagonal of the bounds. It halves a wide range, so that most of the work is in matrix products.
func (q *frontalQR) triangulate(ctx context.Context, f *front, first, last int) {
	const rowsWorthAPoll = 1000
	if f.rows > rowsWorthAPoll && ctx.Err() != nil {
		return
	}
	if last-first <= narrow {
		for j := first; j < last; j++ {
			q.reflectOne(f, j, last)
		}
		return
	}
	middle := first + (last-first+narrow)/(2*narrow)*narrow
	q.triangulate(ctx, f, first, middle)
	q.reflectMany(f, first, middle, last)
	q.triangulate(ctx, f, middle, last)
}

// part returns some columns of a front's stack.
func (q *frontalQR) part(f *front, first, last int) blas64.General {
	return dense.Window(q.stack, len(f.columns), 0, first, f.rows, last-first)
}

// reflectOne finds the reflection of column j, and applies it to the columns before last.
func (q *frontalQR) reflectOne(f *front, j, last int) {
	order, unknown := len(f.columns), f.columns[j]
	r := f.r[j*order+j : j*order+last]
	if clear(r); f.rows > 0 {
		kernel.Gemm(blas.Trans, blas.NoTrans, 1, q.part(f, j, j+1), q.part(f, j, last), 0, kernel.Matrix(1, len(r), r))
	}
	var top, least float64
	if j < f.pivots {
		top, least = q.diagonal[unknown], dependent*dependent*q.above[unknown]
	}
	if r[0] += top; r[0] <= least {
		clear(r)
		q.weights[j] = 0
		return
	}
	length := math.Sqrt(r[0])
	floats.Scale(1/length, r)
	if q.weights[j] = 1 / (length + math.Sqrt(top)); f.rows > 0 {
		kernel.Gemm(blas.NoTrans, blas.NoTrans, -q.weights[j], q.part(f, j, j+1), kernel.Matrix(1, len(r)-1, r[1:]), 1, q.part(f, j+1, last))
	}
	q.finish(f, j, j, r)
}

// reflectMany applies the reflections of columns [first, middle) to columns [middle, last). Reflection j takes
// v_j·t_j from them, so their inner products with a later v_k have lost (v_k·v_j)·t_j.
func (q *frontalQR) reflectMany(f *front, first, middle, last int) {
	order, count := len(f.columns), middle-first
	products := kernel.Matrix(count, last-first, q.products)
	if clear(products.Data); f.rows > 0 {
		kernel.Gemm(blas.Trans, blas.NoTrans, 1, q.part(f, first, middle), q.part(f, first, last), 0, products)
	}
	taken := dense.Window(q.products, last-first, 0, count, count, last-middle)
	for k := range count {
		j, t := first+k, dense.Row(taken, k)
		r := f.r[j*order+middle : j*order+last]
		if clear(r); q.weights[j] != 0 {
			kernel.Gemm(blas.NoTrans, blas.NoTrans, -1, dense.Rows(products, k, k+1, k), dense.Rows(taken, 0, k, len(t)), 1, kernel.Matrix(1, len(t), t))
			floats.ScaleTo(r, 1/f.r[j*(order+1)], t)
		}
		floats.ScaleTo(t, q.weights[j], r)
		q.finish(f, j, middle, r)
	}
	if f.rows > 0 {
		kernel.Gemm(blas.NoTrans, blas.NoTrans, -1, q.part(f, first, middle), taken, 1, q.part(f, middle, last))
	}
}

// finish notes a piece of row j of R that starts in the given column.
func (q *frontalQR) finish(f *front, j, column int, r []float64) {
	if j < f.pivots {
		for c, v := range r {
			q.above[f.columns[column+c]] += v * v
		}
	}
}

// solve overwrites x with M⁻¹x. It borrows q.above, which only a factorisation needs.
func (q *frontalQR) solve(x []float64) {
	for i := range q.fronts {
		f := &q.fronts[i]
		part := gather(q.above, x, f.columns)
		dense.Forward(f.r, part, f.pivots)
		scatter(x, f.columns, part)
	}
	for i := len(q.fronts) - 1; i >= 0; i-- {
		f := &q.fronts[i]
		part := gather(q.above, x, f.columns)
		dense.Backward(f.r, part, f.pivots)
		scatter(x, f.columns[:f.pivots], part)
	}
}

func gather(part, x []float64, unknowns []int32) []float64 {
	for j, unknown := range unknowns {
		part[j] = x[unknown]
	}
	return part[:len(unknowns)]
}

func scatter(x []float64, unknowns []int32, part []float64) {
	for j, unknown := range unknowns {
		x[unknown] = part[j]
	}
}
