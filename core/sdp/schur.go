package sdp

import (
	"cmp"
	"context"
	"math"
	"slices"
)

const (
	// productSpeed is how many flops of a matrix product take the time of one
	// flop on scattered cells.
	productSpeed = 16
	// lostPivot is the share of a diagonal entry of M below which its pivot is
	// rounding error. Such an unknown sits out the step.
	lostPivot = 1e-15
)

// A schur forms the Newton matrix M_ij = ⟨A_i, S⁻¹A_jZ⟩ from the sparse A_i and
// factorises it as one dense matrix. For large blocks that is far cheaper than QR.
type schur struct {
	m       *model
	blocks  [][]coefficient // the densest first
	flops   float64         // in units of a product's
	cells   float64
	weakest float64 // least share of its diagonal entry that a pivot kept

	r, diagonal          []float64
	inverse              matrix // S⁻¹
	left, right, product []float64
}

// A coefficient is the matrix A_i − γB_i of one unknown in one block.
type coefficient struct {
	unknown int
	cells   []cell
	rows    []int32 // those in use, if S⁻¹A_iZ is worth forming whole
}

type cell struct {
	row, col    int32
	a, b, value float64
}

func planSchur(m *model) *schur {
	order := float64(m.unknowns)
	s := &schur{m: m, flops: order * order * order / 3, cells: order * order}
	slot := make([]int, m.unknowns)
	for k, at := range m.spans {
		block := coefficientsOf(m, k, slot)
		slices.SortStableFunc(block, func(a, b coefficient) int { return cmp.Compare(len(b.cells), len(a.cells)) })
		// The choice of formula is that of Fujisawa, Kojima and Nakata.
		n, later := float64(at.size), 0.0
		for i := len(block) - 1; i >= 0; i-- {
			c := &block[i]
			own := float64(len(c.cells))
			later += own
			rows := make([]int32, len(c.cells))
			for j, e := range c.cells {
				rows[j] = e.row
			}
			rows = slices.Compact(rows)
			whole := (2*float64(len(rows))+4)*n*n + own*4*n + productSpeed*(2*later+10*own)
			byCell := productSpeed * 3 * own * later
			if whole < byCell {
				c.rows = rows
			}
			s.flops += min(whole, byCell)
		}
		s.blocks = append(s.blocks, block)
	}
	return s
}

// coefficientsOf groups the terms of block k by unknown, and sorts them by row.
// slot is zero before and after.
func coefficientsOf(m *model, k int, slot []int) (block []coefficient) {
	at := m.spans[k]
	add := func(t term, a, b float64) {
		if slot[t.unknown] == 0 {
			block = append(block, coefficient{unknown: int(t.unknown)})
			slot[t.unknown] = len(block)
		}
		c, place := &block[slot[t.unknown]-1], int(t.cell)-at.offset
		c.cells = append(c.cells, cell{row: int32(place / at.size), col: int32(place % at.size), a: a, b: b})
	}
	for _, t := range m.a.block(k) {
		add(t, t.value, 0)
	}
	for _, t := range m.b.block(k) {
		add(t, 0, t.value)
	}
	for _, c := range block {
		slot[c.unknown] = 0
		slices.SortStableFunc(c.cells, func(a, b cell) int { return cmp.Compare(a.row, b.row) })
	}
	return block
}

func (s *schur) factor(ctx context.Context, at *iterate) {
	order := s.m.unknowns
	if s.r == nil {
		s.r, s.diagonal = make([]float64, order*order), make([]float64, order)
		s.m.allocate(&s.inverse)
		carve(len(s.m.square), &s.left, &s.right, &s.product)
	}
	clear(s.r)
	s.m.product(s.inverse, at.w, at.wT)
	for k := range s.blocks {
		s.addBlock(ctx, k, at)
	}
	for j := range s.diagonal {
		s.diagonal[j] = s.r[j*(order+1)]
	}
	s.weakest = 1
	factorPanels(s.r, order, func(j int, pivot float64) (float64, bool) {
		if s.diagonal[j] > 0 {
			s.weakest = min(s.weakest, pivot/s.diagonal[j])
		}
		if !(pivot > lostPivot*s.diagonal[j]) {
			pivot = math.Inf(1)
		}
		return pivot, j%panel > 0 || ctx.Err() == nil
	})
}

// addBlock adds the share of block k to the upper triangle of M.
func (s *schur) addBlock(ctx context.Context, k int, at *iterate) {
	block, place := s.blocks[k], s.m.spans[k]
	n, inverse, z := place.size, place.of(s.inverse), place.of(at.z)
	for _, c := range block {
		for i := range c.cells {
			e := &c.cells[i]
			e.value = e.a - at.gamma*e.b
		}
	}
	for i, c := range block {
		if c.rows != nil {
			if ctx.Err() != nil {
				return
			}
			s.formWhole(c, inverse, z, n)
		}
		for _, other := range block[i:] {
			sum := 0.0
			if c.rows != nil {
				for _, e := range other.cells {
					sum += e.value * s.product[int(e.row)*n+int(e.col)]
				}
			} else {
				sum = pairByCell(c.cells, other.cells, inverse, z, n)
			}
			s.r[min(c.unknown, other.unknown)*s.m.unknowns+max(c.unknown, other.unknown)] += sum
		}
	}
}

// formWhole sets s.product = S⁻¹A_iZ, from the rows of A_i that are not zero.
func (s *schur) formWhole(c coefficient, inverse, z []float64, n int) {
	used := len(c.rows)
	clear(s.right[:used*n])
	j := 0
	for _, e := range c.cells {
		if e.row != c.rows[j] {
			j++
		}
		axpy(e.value, z[int(e.col)*n:][:n], s.right[j*n:][:n])
	}
	for j, row := range c.rows {
		for i, v := range inverse[int(row)*n:][:n] {
			s.left[i*used+j] = v
		}
	}
	mul(n, n, used, s.left, s.right, s.product)
}

func pairByCell(first, second []cell, inverse, z []float64, n int) (sum float64) {
	for _, e := range first {
		left, right := inverse[int(e.row)*n:][:n], z[int(e.col)*n:][:n]
		part := 0.0
		for _, f := range second {
			part += f.value * left[f.row] * right[f.col]
		}
		sum += e.value * part
	}
	return sum
}

// solve overwrites x with M⁻¹x.
func (s *schur) solve(x []float64) {
	forward(s.r, x, len(x))
	backward(s.r, x, len(x))
}
