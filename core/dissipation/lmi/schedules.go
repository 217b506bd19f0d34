package lmi

import (
	"context"
	"slices"
	"strconv"

	"github.com/lurie-toolbox/lurie/core/exact"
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
	s.start = &sc.inequality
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

	for k, step := range m.Steps {
		if ctx.Err() != nil {
			return
		}
		s.stage = k + 1
		next, sc := s.wholeStorage("V_"+strconv.Itoa(k+1)), s.scene("step "+strconv.Itoa(k+1))
		state := sc.state(len(m.States))
		read := sc.step(state)
		v.add(sc, One, one, state)
		sc.addNext(next, One, minusOne, step, read)
		s.require(sc.facts())
		v = next
	}

	sc = s.scene("end")
	state := sc.state(len(m.States))
	v.add(sc, One, one, state)
	sc.add(Constant, One, minusOne, sc.at(reading(state, nil).sum(m.Output)).value)
	s.require(sc.facts())
}

// epochStorages are the unknown functions of an epoch. U = W + H falls from one
// restart to the next.
type epochStorages struct {
	v, c, w, h   *storage // h is nil without an average
	frozen, kept exact.Matrix
}

// epoch asks for four inequalities, in which η is the kept rows and the average:
//
//	step:      r·E V⁺ + Ratio·H(hξ) ≤ V + c
//	end:       W(Rξ) ≤ End·V
//	positive:  0 ≤ U(η)
//	restart:   Start·V(Eη) + c(Eη) ≤ (1 − γ)·U(η)
func (s *System) epoch() {
	m, e := s.scaled, s.epochStorages()
	s.epochStep(e)

	sc := s.scene("end")
	state := sc.state(len(m.States))
	e.v.add(sc, End, one, state)
	e.w.add(sc, One, minusOne, apply(e.kept, state))
	s.require(sc.facts())

	sc = s.scene("positive")
	eta := sc.state(len(e.kept) + 1)
	e.addU(sc, One, one, eta)
	s.requireBounding(sc.facts(), reading(restarted(m.Epoch, eta), nil).sum(m.Output))

	// Stage 1 marks the one inequality that a search for r leaves out.
	s.stage = 1
	sc = s.scene("restart")
	eta = sc.state(len(e.kept) + 1)
	state = restarted(m.Epoch, eta)
	e.addU(sc, One, one, eta)
	e.addU(sc, Gap, minusOne, eta)
	e.v.add(sc, Start, minusOne, state)
	e.c.add(sc, One, minusOne, apply(e.frozen, state))
	s.require(sc.facts())

	sc = s.scene("at rest")
	x0 := sc.mean()
	e.addU(sc, One, one, append(apply(e.kept, s.resting(x0)), x0))
	s.start = &sc.inequality
}

func (s *System) epochStorages() epochStorages {
	m := s.scaled
	e := epochStorages{v: s.wholeStorage("V"), frozen: frozen(m)}
	e.c = s.storage("c", e.frozen, s.points())
	for _, row := range m.Epoch.Keep {
		e.kept = append(e.kept, row.Row(firstorder.State, len(m.States)))
	}
	e.w = s.storage("W", e.kept, s.points())
	if a := m.Epoch.Average; a != nil {
		// Nonnegative coefficients make H convex, so that it passes through the mean.
		e.h = s.storage("H", exact.Matrix{a.Of.Row(firstorder.State, len(m.States))}, []firstorder.Linear{a.Of})
		s.requireSign(e.h.p[0][0])
		s.requireSign(e.h.a[0])
		terms, average := &s.storages[len(s.storages)-1], coordinate{sum: firstorder.Variable(firstorder.Averaged, 0)}
		terms.coordinates[0], terms.values[0].at = average, average
	}
	return e
}

func (s *System) epochStep(e epochStorages) {
	m, sc := s.scaled, s.scene("step")
	state := sc.state(len(m.States))
	read := sc.step(state)
	e.v.add(sc, One, one, state)
	e.c.add(sc, One, one, apply(e.frozen, state))
	sc.addNext(e.v, One, minusOne, m.Steps[0], read)
	sc.addNext(e.v, Growth, minusOne, m.Steps[0], read)
	if a := m.Epoch.Average; a != nil {
		for _, mode := range m.Steps[0].Modes {
			at := read
			if a.After {
				at = reading(read.each(mode.States), nil)
			}
			e.h.add(sc, Ratio, mode.Probability.Neg(), []vector{at.sum(a.Of)})
		}
	}
	s.require(sc.facts())
}

func (e epochStorages) addU(to *scene, factor Factor, c exact.Number, eta []vector) {
	e.w.add(to, factor, c, eta[:len(e.kept)])
	if e.h != nil {
		e.h.add(to, factor, c, eta[len(e.kept):])
	}
}

// restarted returns the state Eη.
func restarted(e *firstorder.Epoch, eta []vector) []vector {
	return reader(func(role firstorder.Role, k int) vector {
		if role == firstorder.Averaged {
			k = len(e.Keep)
		}
		return eta[k]
	}).each(e.Restart)
}

// frozen returns a basis of the functions of the state that no mode changes.
func frozen(m *firstorder.Method) exact.Matrix {
	changes := make(exact.Matrix, len(m.States))
	for k := range changes {
		for _, mode := range m.Steps[0].Modes {
			change := mode.States[k].Plus(minusOne, firstorder.Variable(firstorder.State, k))
			changes[k] = slices.Concat(changes[k], change.Row(firstorder.State, len(m.States)), change.Row(firstorder.Read, len(m.Inputs)))
		}
	}
	return exact.Relations(changes)
}
