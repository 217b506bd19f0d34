package sdp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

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
	var factor, stack int
	for _, f := range q.fronts {
		factor += len(f.columns) * len(f.columns)
		stack = max(stack, f.rows*len(f.columns))
	}
	all := make([]float64, factor)
	for i := range q.fronts {
		n := len(q.fronts[i].columns)
		q.fronts[i].r, all = all[:n*n], all[n*n:]
	}
	carve(stack, &q.stack, &q.half)
	carve(q.m.unknowns, &q.diagonal, &q.above)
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
		q.triangulate(ctx, &q.fronts[i])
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
		scale(rows[:width], at.w[s.offset]*at.k[s.offset])
		return
	}
	mul(n, n*width, n, s.of(at.wT), rows, q.half)
	for i := range n {
		kernel.Gemm(blas.Trans, blas.NoTrans, 1, kernel.Matrix(n, n, s.of(at.k)),
			kernel.Matrix(n, width, q.half[i*n*width:]), 0, kernel.Matrix(n, width, rows[i*n*width:]))
	}
}

// triangulate reflects the stack, column by column, into a triangle above it
// that starts as the diagonal of the bounds.
func (q *frontalQR) triangulate(ctx context.Context, f *front) {
	const rowsWorthAPoll = 1000
	order := len(f.columns)
	for j, unknown := range f.columns {
		if f.rows > rowsWorthAPoll && ctx.Err() != nil {
			return
		}
		r := f.r[j*order+j : (j+1)*order]
		part := func(col, cols int) blas64.General { return window(q.stack, order, 0, col, f.rows, cols) }
		if clear(r); f.rows > 0 {
			kernel.Gemm(blas.Trans, blas.NoTrans, 1, part(j, 1), part(j, len(r)), 0, kernel.Matrix(1, len(r), r))
		}
		var top, least float64
		if j < f.pivots {
			top, least = q.diagonal[unknown], dependent*dependent*q.above[unknown]
		}
		if r[0] += top; r[0] <= least {
			clear(r)
			continue
		}
		length := math.Sqrt(r[0])
		scale(r, 1/length)
		if f.rows > 0 {
			kernel.Gemm(blas.NoTrans, blas.NoTrans, -1/(length+math.Sqrt(top)), part(j, 1), kernel.Matrix(1, len(r)-1, r[1:]), 1, part(j+1, len(r)-1))
		}
		if j < f.pivots {
			for c, v := range r {
				q.above[f.columns[j+c]] += v * v
			}
		}
	}
}

// solve overwrites x with M⁻¹x. It borrows q.above, which only a factorisation needs.
func (q *frontalQR) solve(x []float64) {
	for i := range q.fronts {
		f := &q.fronts[i]
		part := gather(q.above, x, f.columns)
		forward(f.r, part, f.pivots)
		scatter(x, f.columns, part)
	}
	for i := len(q.fronts) - 1; i >= 0; i-- {
		f := &q.fronts[i]
		part := gather(q.above, x, f.columns)
		backward(f.r, part, f.pivots)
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

// forward eliminates the first pivots unknowns of Rᵀy = x in place. A zero on
// the diagonal of R leaves its unknown at 0.
func forward(r, x []float64, pivots int) {
	n := len(x)
	for j := range pivots {
		x[j] = quotient(x[j], r[j*n+j])
		kernel.Axpy(-x[j], r[j*n+j+1:(j+1)*n], x[j+1:])
	}
}

// backward finds the first pivots unknowns of Ry = x, given the others.
func backward(r, x []float64, pivots int) {
	n := len(x)
	for j := pivots - 1; j >= 0; j-- {
		x[j] = quotient(x[j]-kernel.Dot(r[j*n+j+1:(j+1)*n], x[j+1:]), r[j*n+j])
	}
}

func quotient(v, pivot float64) float64 {
	if pivot == 0 {
		return 0
	}
	return v / pivot
}
