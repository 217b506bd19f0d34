package lmi

import (
	"strconv"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// explicit asks for the unreduced inequality, Σ p_i·V(A_iξ + B_iw) ≤ (1 − γ)V(ξ)
// with V = ξᵀPξ and P ≻ 0. Each term has symbols of its own, so nothing deviates.
func (s *System) explicit() {
	m := s.scaled
	var sym symbols
	state, inputs := sym.state(len(m.States)), make([]vector, len(m.Inputs))
	read := reading(state, inputs)
	share := exact.Frac(1, int64(len(m.Class.Components)))
	var whole []triple
	parts := make([][]triple, len(m.Class.Components))
	for _, q := range m.Queried() {
		g := triple{name: strconv.Itoa(q), x: read.sum(m.Points[q].At)}
		for j, c := range m.Class.Components {
			f := triple{g.name, g.x, sym.mean(), sym.valueAbove(c.Least, g.x)}
			g.grad, g.value = g.grad.plus(share, f.grad), g.value.plus(share, f.value)
			parts[j] = append(parts[j], f)
		}
		for k, in := range m.Inputs {
			if in.Point == q && in.Kind == firstorder.Full {
				inputs[k] = g.grad
			} else if in.Point == q {
				inputs[k] = parts[in.Component][len(whole)].grad
			}
		}
		whole = append(whole, g)
	}

	step := &inequality{name: "step"}
	v := s.storage("V", identity(len(m.States)), nil)
	v.p.add(step, One, one, products(state))
	v.p.add(step, Gap, minusOne, products(state))
	for _, mode := range m.Steps[0].Modes {
		v.p.add(step, One, mode.Probability.Neg(), products(read.each(mode.States)))
		step.terms = step.merged()
	}
	s.interpolate(step, "g", whole, firstorder.Curvature{Least: m.Class.LeastG, L: one})
	for j, c := range m.Class.Components {
		s.interpolate(step, indexed("f", j), parts[j], c)
	}
	s.trust(step, read)
	s.require(step)
	s.requireBounding(v.p.definite("positive"), read.sum(m.Output))
}
