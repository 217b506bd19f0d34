package sdp

import (
	"cmp"
	"context"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
)

// A lowRank is the linear part of a problem whose matrices are sums of a few outer products of
// given vectors, as the interpolation inequalities of a long run are. No such matrix is ever formed.
type lowRank struct {
	m       *model
	scalars [][]Share // each 1×1 block
	blocks  []outerBlock

	all     []float64      // the free unknowns, the derived ones, and 1 for the constant
	newton  blas64.General // the upper triangle of the Newton matrix over all
	normal  dense.Cholesky // the Newton matrix over the free ones
	inverse matrix
	// The rows of border are those of N and then those of H, and swapped has them the other way round: see substitute.
	border, swapped blas64.General
}

// An outerBlock is the sum of its products, each times its unknown.
type outerBlock struct {
	span
	outers
	vectors, columns     blas64.General // one vector a row, and the transpose
	half, underW, underZ blas64.General
	partners             []int // how many of the first vectors each is paired with
}

func (p *Problem) hasLowRank() bool {
	return len(p.Derived) > 0 || slices.ContainsFunc(p.Blocks, func(b Block) bool { return b.Vectors != nil })
}

func newLowRank(m *model) *lowRank {
	p := m.source
	l := &lowRank{m: m, scalars: make([][]Share, m.scalars), all: make([]float64, p.Unknowns+len(p.Derived)+1)}
	for k, block := range p.Blocks {
		if at := m.spans[k]; block.Size > 1 {
			l.blocks = append(l.blocks, l.newBlock(at, block))
			continue
		}
		for _, e := range block.A {
			if block.Vectors != nil {
				if e.Value *= block.Vectors[e.Row][0] * block.Vectors[e.Col][0]; e.Row != e.Col {
					e.Value *= 2
				}
			}
			l.scalars[m.spans[k].offset] = append(l.scalars[m.spans[k].offset], Share{l.place(e.Unknown), e.Value})
		}
	}
	m.allocate(&m.constant, &l.inverse)
	l.apply(m.constant, make([]float64, p.Unknowns), 1)
	return l
}

func (l *lowRank) place(unknown int) int {
	if unknown == Constant {
		return len(l.all) - 1
	}
	return unknown
}

func row(a blas64.General, i int32) []float64 { return a.Data[int(i)*a.Stride:][:a.Cols] }

func (l *lowRank) newBlock(at span, block Block) outerBlock {
	products := make([]outer, len(block.A))
	for k, e := range block.A {
		products[k] = newOuter(l.place(e.Unknown), e.Row, e.Col, e.Value)
	}
	slices.SortStableFunc(products, func(p, q outer) int { return cmp.Compare(p.unknown, q.unknown) })
	b := outerBlock{span: at, outers: groupOuters(products)}
	used := b.renumber(cmp.Or(len(block.Vectors), at.size))
	count := len(used)
	b.vectors, b.columns, b.half = dense.New(count, at.size), dense.New(at.size, count), dense.New(count, at.size)
	b.underW, b.underZ = dense.New(count, count), dense.New(count, count)
	for i, given := range used {
		v := dense.Row(b.vectors, i)
		if block.Vectors == nil {
			v[given] = 1
		} else {
			copy(v, block.Vectors[given])
		}
		for j, entry := range v {
			dense.Row(b.columns, j)[i] = entry
		}
	}
	return b
}

// renumber numbers the vectors in the order in which a walk back from the last unknown meets them, and returns their old numbers.
// An unknown is paired only with later ones, so the Gram matrices are then read little past their lower triangles.
func (b *outerBlock) renumber(count int) (used []int32) {
	place := make([]int32, count) // plus 1
	b.partners = make([]int, count)
	for k := b.unknowns() - 1; k >= 0; k-- {
		own := b.own(k)
		for i := range own {
			for _, vector := range []*int32{&own[i].a, &own[i].b} {
				if place[*vector] == 0 {
					used = append(used, *vector)
					place[*vector] = int32(len(used))
				}
				*vector = place[*vector] - 1
			}
		}
		for _, p := range own {
			b.partners[p.a], b.partners[p.b] = len(used), len(used)
		}
	}
	return used
}

// apply sets dst to the blocks at x, with the given multiple of their constants.
func (l *lowRank) apply(dst matrix, x []float64, constant float64) {
	copy(l.all, x)
	l.all[len(l.all)-1] = constant
	for k, shares := range l.m.source.Derived {
		l.all[len(x)+k] = l.sum(shares)
	}
	for k, shares := range l.scalars {
		dst[k] = l.sum(shares)
	}
	for _, b := range l.blocks {
		clear(b.half.Data)
		for _, p := range b.products {
			kernel.Axpy(2*p.value*l.all[p.unknown], row(b.vectors, p.b), row(b.half, p.a))
		}
		kernel.Gemm(blas.Trans, blas.NoTrans, 1, b.vectors, b.half, 0, kernel.Matrix(b.size, b.size, b.of(dst)))
		dense.Symmetrize(b.of(dst), b.size)
	}
}

func (l *lowRank) sum(shares []Share) (sum float64) {
	for _, s := range shares {
		sum += s.Value * l.all[l.place(s.Unknown)]
	}
	return sum
}

// adjoint sets dst[i] = ⟨A_i, z⟩, for a symmetric z.
func (l *lowRank) adjoint(dst []float64, z matrix) {
	clear(l.all)
	for k, shares := range l.scalars {
		for _, s := range shares {
			l.all[s.Unknown] += s.Value * z[k]
		}
	}
	for _, b := range l.blocks {
		kernel.Mul(b.half, b.vectors, kernel.Matrix(b.size, b.size, b.of(z)))
		for _, p := range b.products {
			l.all[p.unknown] += 2 * p.value * kernel.Dot(row(b.half, p.a), row(b.vectors, p.b))
		}
	}
	for k, shares := range l.m.source.Derived {
		for _, s := range shares {
			l.all[l.place(s.Unknown)] += s.Value * l.all[len(dst)+k]
		}
	}
	copy(dst, l.all)
}

func (l *lowRank) factor(ctx context.Context, at *iterate) {
	if l.newton.Data == nil {
		l.allocate()
	}
	clearUpper(l.newton)
	l.m.gram(l.inverse, at.w)
	for _, b := range l.blocks {
		b.gram(b.underW, b.of(l.inverse))
		b.gram(b.underZ, b.of(at.z))
		b.addPairs(ctx, l.newton, b.underW, b.underZ, 0)
	}
	for k, shares := range l.scalars {
		for _, s := range shares {
			for _, t := range shares {
				if s.Unknown <= t.Unknown {
					dense.Row(l.newton, s.Unknown)[t.Unknown] += s.Value * t.Value * l.inverse[k] * at.z[k]
				}
			}
		}
	}
	l.substitute()
	factorNormal(ctx, l.normal)
}

func (l *lowRank) allocate() {
	free, derived := l.m.unknowns, len(l.m.source.Derived)
	l.newton, l.normal = dense.New(len(l.all), len(l.all)), dense.Cholesky{Entries: make([]float64, free*free), N: free}
	l.border, l.swapped = dense.New(2*derived, free), dense.New(2*derived, free)
	for k, shares := range l.m.source.Derived {
		for _, s := range shares {
			if s.Unknown != Constant {
				dense.Row(l.border, k)[s.Unknown] += s.Value
			}
		}
		copy(dense.Row(l.swapped, derived+k), dense.Row(l.border, k))
	}
}

// gram sets dst to the inner products of the vectors with their partners, under a matrix.
func (b *outerBlock) gram(dst blas64.General, under []float64) {
	kernel.Mul(b.half, b.vectors, kernel.Matrix(b.size, b.size, under))
	const strip = 256 // rows that are worth a core of their own
	parallel.For(dst.Rows, strip, func(first, last int) {
		for from := first; from < last; from += dense.Tile {
			to := min(from+dense.Tile, last)
			cols := slices.Max(b.partners[from:to])
			kernel.Mul(dense.Rows(dst, from, to, cols), dense.Rows(b.half, from, to, b.size), dense.Rows(b.columns, 0, b.size, cols))
		}
	})
}

// substitute reduces the Newton matrix to the free unknowns. If N gives the derived ones from them, that is
// M_ff + NᵀH + HᵀN, with H = M_df + M_dd·N/2.
func (l *lowRank) substitute() {
	free, derived := l.m.unknowns, len(l.m.source.Derived)
	for k := range derived {
		h := dense.Row(l.swapped, k)
		for i := range h {
			h[i] = dense.Row(l.newton, i)[free+k]
		}
		for j, shares := range l.m.source.Derived {
			half := dense.Row(l.newton, free+min(j, k))[free+max(j, k)] / 2
			for _, s := range shares {
				if s.Unknown != Constant {
					h[s.Unknown] += half * s.Value
				}
			}
		}
		copy(dense.Row(l.border, derived+k), h)
	}
	parallel.For(free, dense.Tile, func(first, last int) {
		rows := dense.Window(l.normal.Entries, free, first, first, last-first, free-first)
		for i := range rows.Rows {
			copy(dense.Row(rows, i), dense.Row(l.newton, first+i)[first:])
		}
		if derived > 0 {
			kernel.Gemm(blas.Trans, blas.NoTrans, 1, dense.Window(l.border.Data, free, 0, first, 2*derived, rows.Rows),
				dense.Window(l.swapped.Data, free, 0, first, 2*derived, rows.Cols), 1, rows)
		}
	})
}
