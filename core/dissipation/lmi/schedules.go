package lmi

import (
	"context"
	"strconv"

	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// iteration asks for E V⁺ ≤ (1 − γ)V + M and V ≥ 0. If noise supplies a power
// M, it asks for V ≥ |output|², which fixes the scale of M.
func (s *System) iteration() {
	m := s.scaled
	v, sc := s.wholeStorage("V"), s.scene("step")
	state := sc.state(len(m.States))
	read := sc.step(state)
	v.add(sc, One, one, state)
	v.add(sc, Gap, minusOne, state)
	sc.addNext(v, One, minusOne, m.Steps[0], read)
	s.require(sc.facts())
	s.requireAboveOutput(v)
}

// flow asks for V′ + decay·V ≤ 0 and V ≥ 0.
func (s *System) flow() {
	m := s.scaled
	v, sc := s.wholeStorage("V"), s.scene("step")
	state := sc.state(len(m.States))
	v.addDerivative(sc, minusOne, state, sc.step(state).each(m.Steps[0].Modes[0].States))
	v.add(sc, Gap, minusOne, state)
	s.require(sc.facts())
	s.requireAboveOutput(v)
}

func (s *System) requireAboveOutput(v *storage) {
	sc := s.scene("positive")
	state := sc.state(len(s.scaled.States))
	output := reading(state, nil).sum(s.scaled.Output)
	v.add(sc, One, one, state)
	if s.HasCost() {
		sc.add(Constant, One, minusOne, inner(output, output))
	}
	s.requireBounding(sc.facts(), output)

	sc = s.scene("at rest")
	v.add(sc, One, one, s.resting(sc.mean()))
	s.start = s.restingStart(sc)
}

// horizon asks for V₀(e·x₀) ≤ c|x₀|², E V_{k+1} ≤ V_k and F(output) ≤ V_N.
func (s *System) horizon(ctx context.Context) {
	m := s.scaled
	c := s.unknown("bound")
	s.Unknowns[c].Cost = one
	v, sc := s.wholeStorage("V_0"), s.scene("start")
	x0 := sc.mean()
	sc.add(c, One, one, inner(x0, x0))
	v.add(sc, One, minusOne, s.resting(x0))
	s.require(sc.facts())

	for k := 0; k < len(m.Steps) && ctx.Err() == nil; k++ {
		s.stage = k + 1
		v, sc, _ = s.link(v, k, m.Steps[k])
		s.require(sc.facts())
	}

	sc = s.scene("end")
	state := sc.state(len(m.States))
	v.add(sc, One, one, state)
	sc.add(Constant, One, minusOne, sc.at(reading(state, nil).sum(m.Output)).value)
	s.require(sc.facts())
}

// link starts the inequality E V_{k+1} ≤ V_k of a chain, with a new storage V_{k+1}.
func (s *System) link(v *storage, k int, step firstorder.Step) (next *storage, sc *scene, read reader) {
	if k > 0 {
		s.storages = s.storages[:len(s.storages)-1] // only the ends of a chain are shown
	}
	next, sc = s.wholeStorage("V_"+strconv.Itoa(k+1)), s.scene("step "+strconv.Itoa(k+1))
	state := sc.state(len(s.scaled.States))
	read = sc.step(state)
	v.add(sc, One, one, state)
	sc.addNext(next, One, minusOne, step, read)
	return next, sc, read
}
