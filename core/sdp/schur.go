package sdp

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

const (
	// productSpeed is how many flops of a matrix product take the time of one
	// flop on scattered cells.
	productSpeed = 24
	// lostPivot is the share of a diagonal entry of M below which its pivot is
	// rounding error.
	lostPivot = 1e-15
	// A batch holds up to mostLanes matrices S⁻¹A_iZ, in up to batchCells numbers.
	mostLanes, batchCells = 32, 1 << 22
)

// A schur forms the Newton matrix M_ij = ⟨A_i, S⁻¹A_jZ⟩ from the sparse A_i and
// factorises it as one dense matrix. For large blocks that is far cheaper than QR.
type schur struct {
	m       *model
	order   []int32 // the unknown of each row of M
	blocks  []schurBlock
	flops   float64 // in units of a product's
	cells   float64
	weakest float64 // least share of its diagonal entry that a pivot kept

	normal  dense.Cholesky
	inverse matrix // S⁻¹
	// Scratch.
	left, middle, right, batch, work []float64
	slot                             []int // the place of each row among those in use
}

// A schurBlock has the cells of the A_i − γB_i in one block, by rows of M. The choice between two formulas is that of
// Fujisawa, Kojima and Nakata: for the densest A_i, which come first, S⁻¹A_iZ is formed whole; the rest are paired cell by cell.
type schurBlock struct {
	outers
	pencil [][2]float64 // of each product: its value in A and in B
	rows   [][]int32    // for each of the densest: those in use

	// The pattern lists the cells that occur, from the last unknown's back. places has each product's
	// cell in it, and needed[k] is how many of them the unknowns from the kth on have.
	pattern [][2]int32
	places  []int32
	needed  []int
}

// A coefficient is the upper triangle of one unknown's A_i and B_i in one block.
type coefficient struct {
	products []outer
	pencil   [][2]float64
}

func planSchur(m *model) *schur {
	order := float64(m.unknowns)
	s := &schur{m: m, flops: order * order * order / 3, cells: order * order}
	rowOf, slot := s.sortRows(), make([]int, m.unknowns)
	for k, at := range m.spans {
		s.blocks = append(s.blocks, s.planBlock(coefficientsOf(m, k, rowOf, slot), at.size))
	}
	return s
}

// sortRows puts the unknowns with the most terms last in M, and returns the row of each. Their entries suffer
// the most cancellation, and from there they cannot spoil other pivots.
func (s *schur) sortRows() (rowOf []int) {
	weight := make([]int, s.m.unknowns)
	for _, t := range s.m.a.terms {
		weight[t.unknown]++
	}
	for i := range weight {
		s.order = append(s.order, int32(i))
	}
	slices.SortStableFunc(s.order, func(i, j int32) int { return cmp.Compare(weight[i], weight[j]) })
	rowOf = weight
	for row, unknown := range s.order {
		rowOf[unknown] = row
	}
	return rowOf
}

// coefficientsOf groups the terms of block k by unknown. slot is zero before and after.
func coefficientsOf(m *model, k int, rowOf, slot []int) (block []coefficient) {
	at := m.spans[k]
	for side, o := range []operator{m.a, m.b} {
		for _, t := range o.block(k) {
			row, col, unknown := (int(t.cell)-at.offset)/at.size, (int(t.cell)-at.offset)%at.size, rowOf[t.unknown]
			if row > col {
				continue
			}
			if slot[unknown] == 0 {
				block = append(block, coefficient{})
				slot[unknown] = len(block)
			}
			c, p := &block[slot[unknown]-1], newOuter(unknown, row, col, t.value)
			var values [2]float64
			values[side] = p.value
			c.products, c.pencil = append(c.products, p), append(c.pencil, values)
		}
	}
	for _, c := range block {
		slot[c.products[0].unknown] = 0
	}
	return block
}

func (c coefficient) rowsInUse(order int) (rows []int32) {
	used := make([]bool, order)
	for _, p := range c.products {
		used[p.a], used[p.b] = true, true
	}
	for row := range int32(order) {
		if used[row] {
			rows = append(rows, row)
		}
	}
	return rows
}

func (s *schur) planBlock(block []coefficient, order int) (b schurBlock) {
	slices.SortStableFunc(block, func(a, b coefficient) int { return cmp.Compare(len(b.products), len(a.products)) })
	n, later := float64(order), 0.0
	for _, c := range block {
		later += float64(len(c.products))
	}
	var densest, rest []coefficient
	for _, c := range block {
		own := float64(len(c.products))
		whole, byCell := 4*n*n+productSpeed*(min(later, n*n/2)+later/4+20*own), productSpeed*3*own*later
		var rows []int32
		if whole < byCell {
			rows = c.rowsInUse(order)
			whole += 2*float64(len(rows))*n*n + min(16*own*n, 2*float64(len(rows))*n*n)
		}
		if s.flops += min(whole, byCell); whole < byCell {
			densest, b.rows = append(densest, c), append(b.rows, rows)
		} else {
			rest = append(rest, c)
		}
		later -= own
	}
	slices.SortFunc(rest, func(a, b coefficient) int { return cmp.Compare(a.products[0].unknown, b.products[0].unknown) })
	var products []outer
	for _, c := range append(densest, rest...) {
		products, b.pencil = append(products, c.products...), append(b.pencil, c.pencil...)
	}
	if b.outers = groupOuters(products); len(densest) > 0 {
		b.findPattern(order)
	}
	return b
}

func (b *schurBlock) findPattern(order int) {
	place := make([]int32, order*order) // plus 1
	b.places, b.needed = make([]int32, len(b.products)), make([]int, b.unknowns())
	for k := b.unknowns() - 1; k >= 0; k-- {
		for i, p := range b.own(k) {
			at := &place[int(p.a)*order+int(p.b)]
			if *at == 0 {
				b.pattern = append(b.pattern, [2]int32{p.a, p.b})
				*at = int32(len(b.pattern))
			}
			b.places[b.starts[k]+i] = *at - 1
		}
		b.needed[k] = len(b.pattern)
	}
}

func (s *schur) factor(ctx context.Context, at *iterate) {
	order := s.m.unknowns
	if s.work == nil {
		s.normal, s.work = dense.Cholesky{Entries: make([]float64, order*order), N: order}, make([]float64, order)
		s.m.allocate(&s.inverse)
		s.slot = make([]int, s.m.order)
		carve(len(s.m.square), &s.left, &s.middle, &s.right)
	}
	newton := kernel.Matrix(order, order, s.normal.Entries)
	clearUpper(newton)
	s.m.gram(s.inverse, at.w)
	for k, b := range s.blocks {
		for i, values := range b.pencil {
			b.products[i].value = values[0] - (at.gamma-s.m.origin)*values[1]
		}
		place := s.m.spans[k]
		inverse, z := kernel.Matrix(place.size, place.size, place.of(s.inverse)), kernel.Matrix(place.size, place.size, place.of(at.z))
		lanes := min(mostLanes, 1+batchCells/(1+len(b.pattern)))
		for first := 0; first < len(b.rows) && ctx.Err() == nil; first += lanes {
			s.addBatch(&b, first, min(lanes, len(b.rows)-first), inverse, z)
		}
		b.addPairs(ctx, newton, inverse, z, len(b.rows))
	}
	s.weakest = factorNormal(ctx, s.normal)
}

// clearUpper clears all of a matrix that a Cholesky factorisation reads.
func clearUpper(a blas64.General) {
	for i := range a.Rows {
		clear(dense.Row(a, i)[i-i%dense.Tile:])
	}
}

// factorNormal overwrites M with its Cholesky factor, in which a pivot that rounding
// has wiped out is replaced. It returns the least share of its diagonal entry that a pivot kept.
func factorNormal(ctx context.Context, m dense.Cholesky) (weakest float64) {
	const pivotsBetweenPolls = 32
	weakest = 1
	m.FactorWith(func(j int, pivot, diagonal float64) (float64, bool) {
		if diagonal > 0 {
			weakest = min(weakest, pivot/diagonal)
		}
		if !(pivot > lostPivot*diagonal) {
			pivot = cmp.Or(max(-pivot, weakPivot*math.Abs(diagonal)), math.Inf(1))
		}
		return pivot, j%pivotsBetweenPolls > 0 || ctx.Err() == nil
	})
	return weakest
}

// addBatch pairs some of a block's densest unknowns with all later ones. Their matrices S⁻¹A_iZ lie
// side by side in the batch, so that each cell of a later A_j is one operation on a vector.
func (s *schur) addBatch(b *schurBlock, first, lanes int, inverse, z blas64.General) {
	pattern, n := b.pattern[:b.needed[first]], z.Rows
	s.batch = slices.Grow(s.batch[:0], len(pattern)*lanes)[:len(pattern)*lanes]
	var rows [mostLanes]int
	for lane := range lanes {
		rows[lane] = int(b.own(first + lane)[0].unknown)
		whole := s.formWhole(b.own(first+lane), b.rows[first+lane], inverse, z)
		for i, at := range pattern {
			s.batch[i*lanes+lane] = whole[int(at[0])*n+int(at[1])] + whole[int(at[1])*n+int(at[0])]
		}
	}
	var sums [mostLanes]float64
	for k := first; k < b.unknowns(); k++ {
		clear(sums[:])
		for i := b.starts[k]; i < b.starts[k+1]; i++ {
			kernel.Axpy(b.products[i].value, s.batch[int(b.places[i])*lanes:][:lanes], sums[:])
		}
		j := int(b.own(k)[0].unknown)
		for lane, sum := range sums[:min(lanes, k-first+1)] {
			s.normal.Entries[min(rows[lane], j)*s.normal.N+max(rows[lane], j)] += sum
		}
	}
}

// formWhole returns S⁻¹A_iZ, from the rows of A_i that are not zero.
func (s *schur) formWhole(products []outer, rows []int32, inverse, z blas64.General) []float64 {
	const sparse = 16 // a share of the cells below which A_iZ is a sum of rows of Z
	n, used := z.Rows, len(rows)
	left, middle, right := kernel.Matrix(used, n, s.left), kernel.Matrix(used, n, s.middle), kernel.Matrix(used, n, s.right)
	slot := s.slot
	for j, row := range rows {
		slot[row] = j
		copy(dense.Row(left, j), dense.Row(inverse, int(row)))
	}
	if sparse*len(products) < used*n {
		clear(right.Data)
		for _, p := range products {
			kernel.Axpy(p.value, dense.Row(z, int(p.b)), dense.Row(right, slot[p.a]))
			kernel.Axpy(p.value, dense.Row(z, int(p.a)), dense.Row(right, slot[p.b]))
		}
	} else {
		clear(middle.Data)
		for _, p := range products {
			dense.Row(middle, slot[p.a])[p.b] += p.value
			dense.Row(middle, slot[p.b])[p.a] += p.value
		}
		kernel.Mul(right, middle, z)
	}
	kernel.Gemm(blas.Trans, blas.NoTrans, 1, left, right, 0, kernel.Matrix(n, n, s.middle))
	return s.middle
}

// solve overwrites x with M⁻¹x.
func (s *schur) solve(x []float64) {
	part := gather(s.work, x, s.order)
	s.normal.Solve(part)
	scatter(x, s.order, part)
}
