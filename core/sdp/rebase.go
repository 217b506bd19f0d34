package sdp

import "math"

// A basis restates a pencil around an iterate at which rounding has begun to
// matter. Each block becomes WᵀSW, so that the iterate's slack is the identity;
// γ is measured from the iterate's; and the unknowns are combined so that their
// matrices are orthonormal. Any W and any combination give an equivalent problem,
// so only applying them needs twofold precision. The new problem is well
// conditioned, and float64 serves for it again.
type basis struct {
	problem     *Problem
	columns     []column
	errorBounds []errorBound // of the new unknowns
}

// A column is one new unknown: its A and its B, as the upper triangles of the
// blocks in turn, and its weights on the old unknowns.
type column struct{ all, a, b, weights []twofold }

// maxRebaseWork bounds unknowns² × cells, and with it a rebase to about 0.1 s.
const maxRebaseWork = 3e7

func (s *solver) canRebase() bool {
	return s.source.Residue != nil && s.newton.qr != nil && float64(s.unknowns)*float64(s.unknowns)*float64(s.cells) <= maxRebaseWork
}

func (s *solver) rebase() *basis {
	b := &basis{columns: make([]column, s.unknowns)}
	triangles := (s.cells + s.order) / 2
	for i := range b.columns {
		all := make([]twofold, 2*triangles+s.unknowns)
		b.columns[i] = column{all, all[:triangles], all[triangles : 2*triangles], all[2*triangles:]}
		b.columns[i].weights[i].hi = 1
	}
	residue, first := s.source.Residue(), 0
	for k, block := range s.source.Blocks {
		w := s.spans[k].of(s.w)
		b.addInFrame(w, block.Size, func(c column) []twofold { return c.a[first:] }, block.A, residue[k].A)
		b.addInFrame(w, block.Size, func(c column) []twofold { return c.b[first:] }, block.B, residue[k].B)
		first += block.Size * (block.Size + 1) / 2
	}
	// The order of the sparse factorisation keeps most unknowns in few blocks.
	var done []column
	errorBounds := s.errorsInFrame()
	for _, f := range s.newton.qr.fronts {
		for _, i := range f.columns[:f.pivots] {
			c := b.columns[i]
			addTwofolds(-s.gamma, c.b, c.a)
			addTwofolds(s.origin, c.b, c.a)
			if c.orthogonalise(done, errorBounds) {
				done, b.errorBounds = append(done, c), append(b.errorBounds, c.errorBound(errorBounds))
			}
		}
	}
	b.columns = done
	b.problem = &Problem{
		Unknowns: len(done),
		Blocks:   b.blocks(s.spans, func(t twofold) float64 { return t.hi }),
		Residue:  func() []Block { return b.blocks(s.spans, func(t twofold) float64 { return t.lo }) },
	}
	return b
}

// addInFrame adds WᵀEW to the target in each unknown's column, where E is that unknown's matrix of entries.
func (b *basis) addInFrame(w []float64, n int, target func(column) []twofold, lists ...[]Entry) {
	given, half := make([][]twofold, len(b.columns)), make([]twofold, n*n)
	for _, entries := range lists {
		for _, e := range entries {
			if given[e.Unknown] == nil {
				given[e.Unknown] = make([]twofold, n*n)
			}
			m := given[e.Unknown]
			m[e.Row*n+e.Col] = m[e.Row*n+e.Col].plus(1, twofold{hi: e.Value})
			m[e.Col*n+e.Row] = m[e.Row*n+e.Col]
		}
	}
	for i, m := range given {
		if m == nil {
			continue
		}
		clear(half)
		for row := range n {
			for k := range row + 1 {
				addTwofolds(w[k*n+row], m[k*n:][:n], half[row*n:])
			}
		}
		out := target(b.columns[i])
		for row := range n {
			for col := row; col < n; col++ {
				for k := range col + 1 {
					out[0] = out[0].plus(w[k*n+col], half[row*n+k])
				}
				out = out[1:]
			}
		}
	}
}

// orthogonalise takes the earlier columns from c and scales it to unit length.
// It returns false if little but rounding is left of c.
func (c column) orthogonalise(earlier []column, errorBounds []errorBound) bool {
	// A pass that leaves less than repeat of the squared length is worth another.
	// A column is kept if its error bound is at most trusted times its length.
	const repeat, trusted = 1e-16, 1e-3
	square := roughDot(c.a, c.a)
	for before := math.Inf(1); square < repeat*before; {
		for _, e := range earlier {
			addTwofolds(-roughDot(e.a, c.a), e.all, c.all)
		}
		if before, square = square, roughDot(c.a, c.a); !(norm(c.errorBound(errorBounds).a) < trusted*math.Sqrt(square)) {
			return false
		}
	}
	factor := 1 / math.Sqrt(square)
	for i, v := range c.all {
		c.all[i] = twofold{}.plus(factor, v)
	}
	return true
}

// blocks lists one part of each coefficient of the new problem.
func (b *basis) blocks(spans []span, part func(twofold) float64) []Block {
	blocks, cell := make([]Block, len(spans)), 0
	for k, s := range spans {
		block := &blocks[k]
		most := s.size * (s.size + 1) / 2 * len(b.columns)
		*block = Block{Size: s.size, A: make([]Entry, 0, most), B: make([]Entry, 0, most)}
		for row := range s.size {
			for col := row; col < s.size; col++ {
				for i, c := range b.columns {
					if v := part(c.a[cell]); v != 0 {
						block.A = append(block.A, Entry{i, row, col, v})
					}
					if v := part(c.b[cell]); v != 0 {
						block.B = append(block.B, Entry{i, row, col, v})
					}
				}
				cell++
			}
		}
	}
	return blocks
}

// restore returns a point of the new problem in the old unknowns.
func (b *basis) restore(p Point) Point {
	x := make([]twofold, len(b.columns[0].weights))
	for i, v := range p.X {
		addTwofolds(v, b.columns[i].weights, x)
	}
	for i, v := range p.Tail {
		addTwofolds(v, b.columns[i].weights, x)
	}
	old := Point{Gamma: p.Gamma}
	for _, v := range x {
		old.X, old.Tail = append(old.X, v.hi), append(old.Tail, v.lo)
	}
	return old
}
