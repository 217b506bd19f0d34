package dissipation

import (
	"math"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

// A pencil is a system in floats. Each coefficient is rounded once, after all
// cancellation: 1 − γ, for one, is never formed.
type pencil struct {
	*lmi.System
	values [][]float64 // of the blocks' entries
}

func newPencil(s *lmi.System) *pencil {
	p := &pencil{System: s, values: make([][]float64, len(s.Blocks))}
	for k, block := range s.Blocks {
		p.values[k] = make([]float64, len(block.Entries))
		for at, e := range block.Entries {
			p.values[k][at] = e.Value.Float64()
		}
	}
	return p
}

// A view says which problem to make of a pencil.
type view struct {
	factors lmi.Factors
	// free is the factor that the solver's γ is added to.
	free lmi.Factor
	// homogeneous leaves out the constants.
	homogeneous bool
	// firstStage leaves out the blocks and the unknowns of later stages.
	firstStage bool
	// exponents measures the unknowns and the blocks of stage k in 2^exponents[k].
	exponents []int
}

func gapView() view { return view{factors: lmi.Factors{lmi.One: exact.Int(1)}, free: lmi.Gap} }

func (v view) exponent(stage int) int {
	if v.exponents == nil {
		return 0
	}
	return v.exponents[stage]
}

func (p *pencil) problem(v view) *sdp.Problem {
	var factors [len(v.factors)]float64
	for k, f := range v.factors {
		factors[k] = f.Float64()
	}
	rounded := func(k, at int, f lmi.Factor) float64 { return p.values[k][at] * factors[f] }
	lost := func(k, at int, f lmi.Factor) float64 {
		return p.Blocks[k].Entries[at].Value.Mul(v.factors[f]).Sub(exact.Float(rounded(k, at, f))).Float64()
	}
	problem := &sdp.Problem{Unknowns: len(p.Unknowns), Blocks: p.blocks(v, rounded)}
	problem.Residue = func() []sdp.Block { return p.blocks(v, lost) }
	for v.firstStage && p.Unknowns[problem.Unknowns-1].Stage > 0 {
		problem.Unknowns--
	}
	return problem
}

// blocks lists the entries of a view. times gives entry at of block k, times a factor.
func (p *pencil) blocks(v view, times func(k, at int, f lmi.Factor) float64) []sdp.Block {
	blocks := make([]sdp.Block, 0, len(p.Blocks))
	for k, block := range p.Blocks {
		if v.firstStage && block.Stage > 0 {
			break
		}
		out := sdp.Block{Size: block.Size, A: make([]sdp.Entry, 0, len(block.Entries))}
		for at, e := range block.Entries {
			entry, unit := sdp.Entry{Unknown: int(e.Unknown), Row: int(e.Col), Col: int(e.Row)}, 1.0
			if e.Unknown == lmi.Constant {
				if entry.Unknown = sdp.Constant; v.homogeneous {
					continue
				}
			} else if v.exponents != nil {
				unit = math.Ldexp(1, v.exponents[p.Unknowns[e.Unknown].Stage]-v.exponents[block.Stage])
			}
			if e.Factor == v.free {
				entry.Value = -unit * times(k, at, lmi.One)
				out.B = append(out.B, entry)
			}
			if entry.Value = unit * times(k, at, e.Factor); entry.Value != 0 {
				out.A = append(out.A, entry)
			}
		}
		blocks = append(blocks, out)
	}
	return blocks
}

// cost returns the unknowns' costs as multiples of the largest, and that.
func (p *pencil) cost() (cost []float64, unit exact.Number) {
	for _, u := range p.Unknowns {
		if u.Cost.Cmp(unit) > 0 {
			unit = u.Cost
		}
	}
	cost = make([]float64, len(p.Unknowns))
	for k, u := range p.Unknowns {
		if !u.Cost.IsZero() {
			cost[k] = u.Cost.Div(unit).Float64()
		}
	}
	return cost, unit
}

// Problem returns the inequalities that a theorem rests on, in floats, for any
// solver to check at the objective's Gamma. If the theorem has a floor or a bound,
// the least cost is floor·gap, or the bound. Otherwise the cost is nil.
func Problem(t *lmi.Theorem) (*sdp.Problem, sdp.Objective, error) {
	p, v := newPencil(t.System), gapView()
	var err error
	v.factors, err = p.Factors(exact.Number{}, t.Rate)
	objective := sdp.Objective{Gamma: t.Gap.Div(p.Frequency).Float64()}
	if p.HasCost() {
		for _, u := range p.Unknowns {
			objective.Cost = append(objective.Cost, u.Cost.Float64())
		}
	}
	return p.problem(v), objective, err
}
