// Package learn runs a Markov jump system on sampled paths, many at a time.
//
// The runs of a batch go in step. Each draws its own edge, and the edges' terms are laid out in
// slots that all have in common: the j-th term's first part in a given block, and so on. One
// pass of a kernel then serves a slot for every run, with no branch that depends on the edge.
// Where it can, a pass serves several slots: see join.go.
package learn

import (
	"cmp"
	"maps"
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
	"github.com/lurie-toolbox/lurie/core/markov"
)

// Vectors of at least sparseFrom entries, of which no more than one in sparseShare is in use, are read entry by entry.
const sparseFrom, sparseShare = 48, 16

// A Program is a system made ready to run. Any number of batches may share it.
type Program struct {
	system *markov.System
	plan   markov.Plan
	laws   *laws
	width  int // of a block, padded

	pool   []float64      // the system's vectors, padded, then a vector of zeros, and then sums of them
	sparse *sparse.Matrix // the same, if that is faster
	slots  []slot
	stages []int32       // on each edge, if any has more than one
	terms  int           // the most in one stage
	trace  []kernel.Pick // for each edge, if there is a trace
	// emphasis has each edge's step if a gain depends on F, so that each run must work out its own.
	emphasis []markov.TraceStep

	passMovesTrace, copies bool
}

// A place is where a part stands on its edge. Slots run in this order, but for those that are joined.
type place struct {
	stage                        int
	writes                       int // 0 for a part of v, and 1 for a part of u
	term, block, isTrace, repeat int
}

type slot struct {
	place
	picks []kernel.Pick // for each edge
	rows  []int32       // the vector of each pick, if the pool is sparse
	then  *slot         // a write that is made in the same pass as this read
}

// Compile prepares a system that has passed [markov.System.Validate].
func Compile(s *markov.System, plan markov.Plan) *Program {
	p := &Program{system: s, plan: plan, laws: newLaws(s), width: (s.Width + 7) &^ 7, copies: s.HasCopies()}
	if s.Width <= 4 {
		p.width = 4
	}
	count := len(s.Vectors) / s.Width
	p.pool = make([]float64, (count+1)*p.width)
	for i := range count {
		copy(p.pool[i*p.width:], s.Vector(i))
	}
	p.sparse = Sparse(p.pool, p.width)
	if p.layOut(); p.sparse == nil {
		p.join()
	}
	if s.HasTrace() {
		p.layOutTrace()
	}
	return p
}

func (p *Program) layOutTrace() {
	emphatic := slices.ContainsFunc(p.system.Edges, func(e markov.Edge) bool { return e.Step().Emphasis != 0 })
	for _, e := range p.system.Edges {
		t := e.Step()
		pick := kernel.Pick{Offset: int(t.Vector) * p.width, Scale: t.Gain, Keep: t.Decay}
		if emphatic {
			pick.Scale, p.emphasis = 1, append(p.emphasis, t)
		}
		p.trace = append(p.trace, pick)
	}
}

// Sparse returns the entries of a matrix that are not zero, or nil if it is faster read in full.
func Sparse(data []float64, width int) *sparse.Matrix {
	if width < sparseFrom {
		return nil
	}
	a := &sparse.Matrix{}
	a.Reset(0, 0)
	for row := range slices.Chunk(data, width) {
		for j, entry := range row {
			if entry != 0 {
				a.Append(int32(j), entry)
			}
		}
		if a.EndRow(); len(a.Values) > len(data)/sparseShare {
			return nil
		}
	}
	return a
}

func (p *Program) layOut() {
	s, slots := p.system, map[place][]kernel.Pick{}
	pick := func(at place, edge int) *kernel.Pick {
		if slots[at] == nil {
			slots[at] = slices.Repeat([]kernel.Pick{{Offset: (1 - at.isTrace) * (len(s.Vectors) / s.Width * p.width), Keep: 1}}, len(s.Edges))
		}
		return &slots[at][edge]
	}
	stages := make([]int32, len(s.Edges))
	for i, e := range s.Edges {
		var at place
		for j, term := range e.Terms {
			if term.Fresh && j > 0 {
				at, p.stages = place{stage: at.stage + 1}, stages
			}
			for writes, parts := range [][]markov.Part{p.summed(term.V), p.summed(term.U)} {
				for k, part := range parts {
					here := place{stage: at.stage, writes: writes, term: at.term, block: int(part.Block)}
					for _, other := range parts[:k] {
						if other.Block == part.Block && other.IsTrace() == part.IsTrace() {
							here.repeat++
						}
					}
					if part.IsTrace() {
						here.isTrace = 1
					}
					chosen := pick(here, i)
					if chosen.Offset, chosen.Scale = max(0, int(part.Vector))*p.width, part.Scale; writes == 0 && k == 0 {
						chosen.Constant = term.C
					}
				}
			}
			if len(term.V) == 0 {
				pick(at, i).Constant = term.C
			}
			at.term++
			p.terms = max(p.terms, at.term)
		}
		stages[i] = int32(at.stage + 1)
	}
	for _, at := range slices.SortedFunc(maps.Keys(slots), comparePlaces) {
		slot := slot{place: at, picks: slots[at]}
		for i := 0; p.sparse != nil && at.isTrace == 0 && i < len(slot.picks); i++ {
			slot.rows = append(slot.rows, int32(slot.picks[i].Offset/p.width))
		}
		p.slots = append(p.slots, slot)
	}
}

// summed returns parts with those of each block added up, as a new vector of the pool. That
// spares a pass of a kernel for each, as long as the vectors of all edges fit in the cache.
func (p *Program) summed(parts []markov.Part) (sums []markov.Part) {
	const cached = 1 << 16
	if p.sparse != nil || len(p.system.Edges)*p.width > cached {
		return parts
	}
	row := func(part markov.Part) []float64 { return p.pool[int(part.Vector)*p.width:][:p.width] }
	for _, part := range parts {
		i := slices.IndexFunc(sums, func(sum markov.Part) bool { return sum.Block == part.Block && !sum.IsTrace() })
		if i < 0 || part.IsTrace() {
			sums = append(sums, part)
			continue
		}
		sum := make([]float64, p.width)
		kernel.Axpy(sums[i].Scale, row(sums[i]), sum)
		kernel.Axpy(part.Scale, row(part), sum)
		sums[i].Vector, sums[i].Scale, p.pool = int32(len(p.pool)/p.width), 1, append(p.pool, sum...)
	}
	return sums
}

func comparePlaces(a, b place) int {
	return cmp.Or(a.stage-b.stage, a.writes-b.writes, a.term-b.term, a.block-b.block, a.isTrace-b.isTrace, a.repeat-b.repeat)
}

// Lanes returns how many runs make a batch whose weights stay in the cache.
func (p *Program) Lanes() int {
	const cached, least, most = 4096, 16, kernel.MostWalkers
	return min(max(cached/(p.width*(p.system.Blocks+1)), least), most)
}
