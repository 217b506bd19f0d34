package lmi

import (
	"context"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// epoch asks for four inequalities, in which η is the kept rows and the average,
// and U = W + H is what falls from one restart to the next:
//
//	step:      r·E V⁺ + Ratio·H(hξ) ≤ V + c
//	end:       W(Rξ) ≤ End·V
//	positive:  0 ≤ U(η)
//	restart:   Start·V(Eη) + c(Eη) ≤ (1 − γ)·U(η)
func (s *System) epoch() {
	m, constant := s.scaled, frozen(s.scaled)
	v, c, u := s.wholeStorage("V"), s.storage("c", constant, s.points()), s.outer()

	sc := s.scene("step")
	state := sc.state(len(m.States))
	read := sc.step(state)
	v.add(sc, One, one, state)
	c.add(sc, One, one, apply(constant, state))
	sc.addNext(v, One, minusOne, m.Steps[0], read)
	sc.addNext(v, Growth, minusOne, m.Steps[0], read)
	u.addAveraged(sc, Ratio, minusOne, read)
	s.require(sc.facts())
	u.requireEnd(v, End)
	u.requirePositive()

	s.stage = 1 // marks the one inequality that a search for r leaves out
	sc, state = u.restart()
	v.add(sc, Start, minusOne, state)
	c.add(sc, One, minusOne, apply(constant, state))
	s.require(sc.facts())
}

// epochPerStep asks instead for a chain, with the weights w_k of the average:
//
//	E V_{k+1} + w_k·H(hξ) ≤ V_k,   W(Rξ) ≤ V_N,   0 ≤ U(η),   V₀(Eη) ≤ (1 − γ)·U(η)
func (s *System) epochPerStep(ctx context.Context) {
	u, v := s.outer(), s.wholeStorage("V_0")
	sc, state := u.restart()
	v.add(sc, One, minusOne, state)
	s.require(sc.facts())
	for k, weight := range weights(s.Theta(), s.scaled.Epoch.Length) {
		if ctx.Err() != nil {
			return
		}
		var read reader
		v, sc, read = s.link(v, k, s.scaled.Steps[0])
		u.addAveraged(sc, One, weight.Neg(), read)
		s.require(sc.facts())
	}
	u.requireEnd(v, One)
	u.requirePositive()
}

// outer is the storage U(η) = W(kept rows) + H(average).
type outer struct {
	system *System
	epoch  *firstorder.Epoch
	kept   exact.Matrix
	w, h   *storage // h is nil without an average
}

func (s *System) outer() outer {
	u, states := outer{system: s, epoch: s.scaled.Epoch}, len(s.scaled.States)
	for _, row := range u.epoch.Keep {
		u.kept = append(u.kept, row.Row(firstorder.State, states))
	}
	u.w = s.storage("W", u.kept, s.points())
	if a := u.epoch.Average; a != nil {
		// Nonnegative coefficients make H convex, so that it passes through the mean.
		u.h = s.storage("H", exact.Matrix{a.Of.Row(firstorder.State, states)}, []firstorder.Linear{a.Of})
		s.requireSign(u.h.p[0][0])
		s.requireSign(u.h.a[0])
		terms, average := &s.storages[len(s.storages)-1], coordinate{sum: firstorder.Variable(firstorder.Averaged, 0)}
		terms.coordinates[0], terms.values[0].at = average, average
	}
	return u
}

// add adds c·U(η).
func (u outer) add(to *scene, factor Factor, c exact.Number, eta []vector) {
	u.w.add(to, factor, c, eta[:len(u.kept)])
	if u.h != nil {
		u.h.add(to, factor, c, eta[len(u.kept):])
	}
}

// addAveraged adds c·E H at the row that a step gives to the average.
func (u outer) addAveraged(to *scene, factor Factor, c exact.Number, read reader) {
	if u.h == nil {
		return
	}
	for _, mode := range u.system.scaled.Steps[0].Modes {
		at := read
		if u.epoch.Average.After {
			at = reading(read.each(mode.States), nil)
		}
		u.h.add(to, factor, c.Mul(mode.Probability), []vector{at.sum(u.epoch.Average.Of)})
	}
}

func (u outer) requireEnd(v *storage, factor Factor) {
	sc := u.system.scene("end")
	state := sc.state(len(u.epoch.Restart))
	v.add(sc, factor, one, state)
	u.w.add(sc, One, minusOne, apply(u.kept, state))
	u.system.require(sc.facts())
}

func (u outer) requirePositive() {
	s := u.system
	sc := s.scene("positive")
	eta := sc.state(len(u.kept) + 1)
	u.add(sc, One, one, eta)
	s.requireBounding(sc.facts(), reading(restarted(u.epoch, eta), nil).sum(s.scaled.Output))

	sc = s.scene("at rest")
	x0 := sc.mean()
	u.add(sc, One, one, append(apply(u.kept, s.resting(x0)), x0))
	s.start = s.restingStart(sc)
}

// restart starts an inequality with (1 − γ)·U(η), and returns it with the state Eη.
func (u outer) restart() (*scene, []vector) {
	sc := u.system.scene("restart")
	eta := sc.state(len(u.kept) + 1)
	u.add(sc, One, one, eta)
	u.add(sc, Gap, minusOne, eta)
	return sc, restarted(u.epoch, eta)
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
			change := mode.States[k].Minus(firstorder.Variable(firstorder.State, k))
			changes[k] = slices.Concat(changes[k], change.Row(firstorder.State, len(m.States)), change.Row(firstorder.Read, len(m.Inputs)))
		}
	}
	return exact.Relations(changes)
}
