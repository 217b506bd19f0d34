package sdp

import (
	"context"
	"math"
)

// dependent is the sine of the angle between a column of J and the span of the
// earlier ones below which rounding has left nothing of it. Such an unknown
// sits out the step.
const dependent = 4e-15

// A frontalQR factorises the Newton matrix M = JᵀJ as RᵀR without forming it,
// which would square its condition number. Column i of J holds the cells of
// WᵀA_iK for every block.
type frontalQR struct {
	m       *model
	fronts  []front
	touched [][]int32 // the unknowns of each block; nil for a bound
	bounds  []int     // 1×1 blocks in one unknown: they start the diagonal of R and take no row
	flops   float64
	cells   float64 // memory that the factorisation needs

	diagonal, length []float64 // squares, by unknown: the bounds' share of a column, and all of it
	local            []int32   // column of an unknown in the block or front at hand
	stack            []float64 // the front at hand, by columns
	tiles, products  []float64
}

func planQR(m *model) *frontalQR {
	q := &frontalQR{m: m, touched: make([][]int32, len(m.spans)), local: make([]int32, m.unknowns)}
	for k, s := range m.spans {
		m.eachTerm(k, 0, func(t term) {
			if q.local[t.unknown] != int32(k+1) {
				q.local[t.unknown] = int32(k + 1)
				q.touched[k] = append(q.touched[k], t.unknown)
			}
		})
		if s.size == 1 && len(q.touched[k]) == 1 {
			q.bounds, q.touched[k] = append(q.bounds, k), nil
		}
		q.flops += 4 * math.Pow(float64(s.size), 3) * float64(len(q.touched[k]))
	}
	q.fronts = planFronts(m, q.touched)
	largest := 0.0
	for _, f := range q.fronts {
		rows, columns := float64(f.rows), float64(len(f.columns))
		q.flops += 2 * rows * columns * columns
		q.cells += columns * columns
		largest = max(largest, rows*columns)
	}
	q.cells += 3 * largest
	return q
}

func (q *frontalQR) allocate() {
	var factor, stack, tiles int
	for _, f := range q.fronts {
		factor += len(f.columns) * len(f.columns)
		stack = max(stack, f.rows*len(f.columns))
	}
	all := make([]float64, factor)
	for i := range q.fronts {
		n := len(q.fronts[i].columns)
		q.fronts[i].r, all = all[:n*n], all[n*n:]
	}
	for k, s := range q.m.spans {
		tiles = max(tiles, len(q.touched[k])*s.size*s.size)
	}
	q.stack = make([]float64, stack)
	carve(tiles, &q.tiles, &q.products)
	carve(q.m.unknowns, &q.diagonal, &q.length)
}

func (q *frontalQR) factor(ctx context.Context, at *iterate) {
	if q.length == nil {
		q.allocate()
	}
	clear(q.diagonal)
	for _, k := range q.bounds {
		var sum term
		q.m.eachTerm(k, at.gamma, func(t term) { sum = term{t.unknown, t.cell, sum.value + t.value} })
		v := at.w[sum.cell] * sum.value * at.k[sum.cell]
		q.diagonal[sum.unknown] += v * v
	}
	copy(q.length, q.diagonal)
	for i := range q.fronts {
		q.assemble(&q.fronts[i], at)
		q.triangulate(ctx, &q.fronts[i])
	}
}

// assemble stacks the rows of a front.
func (q *frontalQR) assemble(f *front, at *iterate) {
	clear(q.stack[:f.rows*len(f.columns)])
	row := 0
	for _, k := range f.blocks {
		n, count := q.m.spans[k].size, len(q.touched[k])
		tiles := q.scaledTiles(k, at)
		q.number(f.columns)
		for j, unknown := range q.touched[k] {
			column := q.stack[int(q.local[unknown])*f.rows+row:][:n*n]
			for a := range n {
				source := tiles[(a*count+j)*n:][:n]
				for b, v := range source {
					column[a*n+b] = v
				}
			}
			q.length[unknown] += dot(column, column)
		}
		row += n * n
	}
	q.number(f.columns)
	for _, c := range f.children {
		child := &q.fronts[c]
		order := len(child.columns)
		for j, unknown := range child.left() {
			column := q.stack[int(q.local[unknown])*f.rows+row:][:j+1]
			for i := range column {
				column[i] = child.r[(child.pivots+i)*order+child.pivots+j]
			}
		}
		row += len(child.left())
	}
}

func (q *frontalQR) number(unknowns []int32) {
	for j, unknown := range unknowns {
		q.local[unknown] = int32(j)
	}
}

// scaledTiles returns the matrices WᵀA_iK of block k side by side. Laid out so,
// all of them are scaled by two products.
func (q *frontalQR) scaledTiles(k int, at *iterate) []float64 {
	s, count := q.m.spans[k], len(q.touched[k])
	n := s.size
	tiles := q.tiles[:count*n*n]
	clear(tiles)
	q.number(q.touched[k])
	q.m.eachTerm(k, at.gamma, func(t term) {
		cell := uint32(int(t.cell) - s.offset)
		row, col := int(cell/uint32(n)), int(cell%uint32(n))
		tiles[(row*count+int(q.local[t.unknown]))*n+col] += t.value
	})
	if n == 1 {
		scale(tiles, at.w[s.offset]*at.k[s.offset])
		return tiles
	}
	mul(n, count*n, n, s.of(at.wT), tiles, q.products)
	mul(n*count, n, n, q.products, s.of(at.k), tiles)
	return tiles
}

// triangulate reflects the stack, column by column, into a triangle above it
// that starts as the diagonal of the bounds.
func (q *frontalQR) triangulate(ctx context.Context, f *front) {
	const rowsWorthAPoll = 1000
	order, rows := len(f.columns), f.rows
	for j, unknown := range f.columns {
		if rows > rowsWorthAPoll && ctx.Err() != nil {
			return
		}
		v, r := q.stack[j*rows:][:rows], f.r[j*order+j:(j+1)*order]
		var top, least float64
		if j < f.pivots {
			top, least = q.diagonal[unknown], dependent*dependent*q.length[unknown]
		}
		square := top + dot(v, v)
		if square <= least {
			clear(r)
			continue
		}
		r[0] = math.Sqrt(square)
		inverse, pull := 1/r[0], -1/(r[0]+math.Sqrt(top))
		for c := 1; c < len(r); c++ {
			column := q.stack[(j+c)*rows:][:rows]
			r[c] = dot(v, column) * inverse
			axpy(r[c]*pull, v, column)
		}
	}
}

// solve overwrites x with M⁻¹x. It borrows q.length, which only a factorisation needs.
func (q *frontalQR) solve(x []float64) {
	for i := range q.fronts {
		f := &q.fronts[i]
		part := gather(q.length, x, f.columns)
		forward(f.r, part, f.pivots)
		scatter(x, f.columns, part)
	}
	for i := len(q.fronts) - 1; i >= 0; i-- {
		f := &q.fronts[i]
		part := gather(q.length, x, f.columns)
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
		axpy(-x[j], r[j*n+j+1:(j+1)*n], x[j+1:])
	}
}

// backward finds the first pivots unknowns of Ry = x, given the others.
func backward(r, x []float64, pivots int) {
	n := len(x)
	for j := pivots - 1; j >= 0; j-- {
		x[j] = quotient(x[j]-dot(r[j*n+j+1:(j+1)*n], x[j+1:]), r[j*n+j])
	}
}

func quotient(v, pivot float64) float64 {
	if pivot == 0 {
		return 0
	}
	return v / pivot
}
