package lmi

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// units is a change of variables. Any would be sound; this one makes the system
// well scaled, and the same whatever units the method was written in.
type units struct {
	// The size of each variable when |x − x*| is 1.
	gradient       exact.Number
	states, tables exact.Vector
	// Shared variable k is then measured from follows[k] times the leader.
	leader  int
	follows exact.Vector
}

func (u units) of(role firstorder.Role, k int) exact.Number {
	switch role {
	case firstorder.State:
		return u.states[k]
	case firstorder.Mean, firstorder.Own, firstorder.Other:
		return u.tables[k]
	case firstorder.Read, firstorder.OtherRead:
		return u.gradient
	}
	return one
}

// measure rewrites l for variables that are measured in their units.
func (u units) measure(l firstorder.Linear) firstorder.Linear {
	l = slices.Clone(l)
	for k, t := range l {
		l[k].Coefficient = t.Coefficient.Mul(u.of(t.Role, t.Index))
	}
	return l.Plus(u.led(l), firstorder.Variable(firstorder.State, u.leader))
}

// original undoes measure.
func (u units) original(l firstorder.Linear) firstorder.Linear {
	l = l.Plus(u.led(l).Neg(), firstorder.Variable(firstorder.State, u.leader))
	for k, t := range l {
		l[k].Coefficient = t.Coefficient.Div(u.of(t.Role, t.Index))
	}
	return l
}

// led returns how much of the leader the followers in l bring with them.
func (u units) led(l firstorder.Linear) exact.Number {
	return l.Row(firstorder.State, len(u.follows)).Dot(u.follows)
}

// measureResults puts the result of each rule, in place, in its own unit.
func measureResults(rules []firstorder.Linear, units exact.Vector) {
	for k, rule := range rules {
		rules[k] = rule.Times(units[k].Inv())
	}
}

// measureStates is measureResults for the rules of the shared variables.
func (u units) measureStates(rules []firstorder.Linear, frequency exact.Number) {
	measureResults(rules, u.states.Times(frequency))
	for k, multiple := range u.follows {
		if !multiple.IsZero() {
			rules[k] = rules[k].Plus(multiple.Neg(), rules[u.leader])
		}
	}
}

// follow finds the shared variables that stay close together, as a momentum
// method's last two iterates do, and measures them from the first. A storage
// weighs their difference far more than their common value, which would
// otherwise be lost in rounding. They are those that rest at a multiple of x*
// and lose or gain a fair part of their own value in each step.
func (u *units) follow(m *firstorder.Method, fixed firstorder.FixedPoint) {
	if m.Schedule == firstorder.Flow {
		return
	}
	fairPart := exact.Frac(1, 4)
	u.leader, u.follows = -1, make(exact.Vector, len(u.states))
	for k, e := range fixed.States {
		var change exact.Number
		for _, mode := range m.Steps[len(m.Steps)-1].Modes {
			change = change.Add(mode.Probability.Mul(mode.States[k].At(firstorder.State, k).Sub(one).Abs()))
		}
		switch {
		case e.IsZero() || change.Cmp(fairPart) < 0:
		case u.leader < 0:
			u.leader = k
		default:
			u.follows[k] = exact.Int(int64(e.Sign() * fixed.States[u.leader].Sign()))
		}
	}
}

// newUnits takes each size from the fixed point, or else from the largest term
// of a rule among those whose sizes are known.
func newUnits(m *firstorder.Method, fixed firstorder.FixedPoint, frequency exact.Number) units {
	u := units{gradient: m.Class.L, states: make(exact.Vector, len(m.States)), tables: make(exact.Vector, len(m.Tables))}
	for k := range u.states {
		u.states[k] = fixed.States[k].Abs()
	}
	for k := range u.tables {
		if u.tables[k] = fixed.Means[k].Abs(); u.tables[k].IsZero() {
			u.tables[k] = fixed.Rows[k].Abs().Mul(u.gradient)
		}
	}
	for range len(u.states) + len(u.tables) {
		known := units{gradient: u.gradient, states: slices.Clone(u.states), tables: slices.Clone(u.tables)}
		for _, mode := range m.Steps[len(m.Steps)-1].Modes {
			known.infer(u.states, firstorder.State, mode.States, frequency)
			known.infer(u.tables, firstorder.Own, mode.Own, frequency)
		}
	}
	for _, sizes := range []exact.Vector{u.states, u.tables} {
		for k := range sizes {
			if sizes[k].IsZero() {
				sizes[k] = one
			}
		}
	}
	return u
}

func (u units) infer(sizes exact.Vector, role firstorder.Role, rules []firstorder.Linear, frequency exact.Number) {
	for k, rule := range rules {
		if !u.of(role, k).IsZero() {
			continue
		}
		for _, t := range u.measure(rule) {
			if size := t.Coefficient.Abs().Div(frequency); size.Cmp(sizes[k]) > 0 {
				sizes[k] = size
			}
		}
	}
}

// frequency returns a power of 2 near the fastest rate at which a flow moves:
// the k-th root of the gain from a gradient to the k-th derivative of the
// output, for the first k at which there is one.
func frequency(m *firstorder.Method) exact.Number {
	if m.Schedule != firstorder.Flow {
		return one
	}
	derivative := m.Output
	for k := range m.States {
		derivative = derivative.Substitute(func(_ firstorder.Role, s int) firstorder.Linear { return m.Steps[0].Modes[0].States[s] })
		if at := slices.IndexFunc(derivative, func(t firstorder.Term) bool { return t.Role == firstorder.Read }); at >= 0 {
			return one.Shift(derivative[at].Coefficient.Mul(m.Class.L).Log2() / (k + 1))
		}
	}
	return one
}

// normalise sets s.scaled: the method in its units, on a class with L = 1.
func (s *System) normalise(fixed firstorder.FixedPoint) {
	m := s.Method.Clone()
	s.Frequency = frequency(m)
	u := newUnits(m, fixed, s.Frequency)
	u.follow(m, fixed)
	s.units, s.scaled, s.Rest = u, m, fixed
	for _, l := range m.Sums() {
		*l = u.measure(*l)
	}
	for _, step := range m.Steps {
		for _, mode := range step.Modes {
			u.measureStates(mode.States, s.Frequency)
			measureResults(mode.Own, u.tables)
			measureResults(mode.Others, u.tables)
		}
	}
	if m.Epoch != nil {
		u.measureStates(m.Epoch.Restart, one)
	}
	for k, in := range m.Inputs {
		m.Inputs[k].Absolute = in.Absolute.Div(u.gradient)
	}
	scaleClass(&m.Class)
}

func scaleClass(c *firstorder.Class) {
	L := c.L
	c.L, c.LeastG, c.LeastF, c.Regulariser = one, c.LeastG.Div(L), c.LeastF.Div(L), c.Regulariser.Div(L)
	for j, f := range c.Components {
		c.Components[j] = firstorder.Curvature{Least: f.Least.Div(L), L: f.L.Div(L)}
	}
	if c.Sigma2 != nil {
		c.Sigma2 = new(c.Sigma2.Div(L).Div(L))
	}
}
