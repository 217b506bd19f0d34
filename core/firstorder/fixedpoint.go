package firstorder

import (
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// A FixedPoint is where a method rests. With d_j = ∇f_j(x*) − ∇g(x*), shared
// variable s is States[s]·x*, and row j of table t is Means[t]·x* + Rows[t]·d_j.
// Under explicit matrices, variable s also holds Σ_j Components[j][s]·d_j.
type FixedPoint struct {
	States, Means, Rows exact.Vector
	Components          exact.Matrix
}

// FixedPoint returns a state that no mode moves and in which every point and
// the output are x*. Without one, measuring from x* would be meaningless, and
// the error is a [*RuleError].
func (m *Method) FixedPoint() (FixedPoint, error) {
	minusR := m.Class.Regulariser.Neg() // ∇g(x*) = −r·x*
	gradient, changes := func(Input) exact.Number { return minusR }, m.changes()
	e, ok := m.restingMeans(changes, exact.Int(1), gradient)
	if !ok {
		atPoint := *m
		atPoint.Output = m.Points[0].At
		if _, ok := atPoint.restingMeans(changes, exact.Int(1), gradient); ok {
			return FixedPoint{}, broken("the output, %s, is not x* at the method's fixed point", m.Notation().Sum(m.Output))
		}
		return FixedPoint{}, broken("the minimiser is not a fixed point of the method: no state with every query point and the output at x* is left in place by every step")
	}
	fixed := FixedPoint{States: e[:len(m.States)], Means: e[len(m.States):]}
	switch {
	case m.Has(Component):
		fixed.Components, ok = m.restingComponents(changes)
	case len(m.Tables) > 0:
		fixed.Rows, ok = m.restingRows(changes)
	case m.Class.Sigma2 == nil && m.NeedsSigma2():
		return FixedPoint{}, broken("the minimiser is not a fixed point of the method: ∇f_i(x*) does not cancel in its step, so it needs a bound sigma2 on avg |∇f_i(x*)|²")
	}
	if !ok {
		return FixedPoint{}, broken("the minimiser is not a fixed point of the method: the gradients ∇f_i(x*) of the single terms do not cancel in its step")
	}
	return fixed, nil
}

// NeedsSigma2 reports whether m has no table and ∇f_i(x*) reaches its
// variables, through a step or through the size of an error.
func (m *Method) NeedsSigma2() bool {
	if len(m.Tables) > 0 {
		return false
	}
	for _, in := range m.Inputs {
		if in.Kind == Error && !in.Relative.IsZero() && m.Inputs[in.Of].Kind == Sample {
			return true
		}
	}
	for _, step := range m.Steps {
		for _, mode := range step.Modes {
			if slices.ContainsFunc(mode.States, func(l Linear) bool { return !m.samples(l, Read).IsZero() }) {
				return true
			}
		}
	}
	return false
}

// samples returns the sum of the coefficients of the sampled gradients.
func (m *Method) samples(l Linear, role Role) (sum exact.Number) {
	for _, t := range l {
		if t.Role == role && m.Inputs[t.Index].Kind == Sample {
			sum = sum.Add(t.Coefficient)
		}
	}
	return sum
}

type equations struct {
	left  exact.Matrix
	right exact.Vector
}

func (e *equations) add(left exact.Vector, right exact.Number) {
	e.left, e.right = append(e.left, left), append(e.right, right)
}

// restingMeans solves for shared variables and table means that stay in place,
// with every point at x, when each gradient input has the given value.
func (m *Method) restingMeans(changes []Linear, x exact.Number, gradient func(Input) exact.Number) (exact.Vector, bool) {
	states, size := len(m.States), len(m.States)+len(m.Tables)
	var system equations
	require := func(l Linear, value exact.Number) {
		row := make(exact.Vector, size)
		for _, t := range l {
			switch t.Role {
			case State:
				row[t.Index] = t.Coefficient
			case Mean, Own, Other:
				row[states+t.Index] = row[states+t.Index].Add(t.Coefficient)
			case Averaged:
				value = value.Sub(t.Coefficient.Mul(x))
			default:
				if in := m.Inputs[t.Index]; in.Kind != Error {
					value = value.Sub(t.Coefficient.Mul(gradient(in)))
				}
			}
		}
		system.add(row, value)
	}
	require(m.Output, x)
	for _, p := range m.Points {
		require(p.At, x)
	}
	if m.Epoch != nil && m.Epoch.Average != nil {
		require(m.Epoch.Average.Of, x)
	}
	for _, change := range changes {
		require(change, exact.Number{})
	}
	return exact.Solve(system.left, system.right, size)
}

// changes returns by how much each mode, and the restart, moves each variable that it moves.
func (m *Method) changes() (changes []Linear) {
	add := func(rules []Linear, role Role) {
		for k, next := range rules {
			if m.Schedule != Flow {
				next = next.Minus(Variable(role, k))
			}
			if len(next) > 0 {
				changes = append(changes, next)
			}
		}
	}
	for _, step := range m.Steps {
		for _, mode := range step.Modes {
			add(mode.States, State)
			add(mode.Own, Own)
			if !m.Class.N.Equal(exact.Int(1)) {
				add(mode.Others, Other)
			}
		}
	}
	if m.Epoch != nil {
		add(m.Epoch.Ends(), State)
	}
	return changes
}

// Ends returns the restart rules with the kept rows written out, so from State
// (at the end of the epoch) and Averaged.
func (e *Epoch) Ends() []Linear {
	rules := make([]Linear, len(e.Restart))
	for k, rule := range e.Restart {
		rules[k] = rule.Substitute(func(role Role, index int) Linear {
			if role == Kept {
				return e.Keep[index]
			}
			return Variable(role, index)
		})
	}
	return rules
}

// restingRows solves for the multiples of d_j in the tables' rows with which
// neither d_i nor d_j moves anything.
func (m *Method) restingRows(changes []Linear) (exact.Vector, bool) {
	tables := len(m.Tables)
	var system equations
	if !m.Class.N.Equal(exact.Int(1)) {
		for _, change := range changes {
			system.add(change.Row(Own, tables), m.samples(change, Read).Neg())
			system.add(change.Row(Other, tables), m.samples(change, OtherRead).Neg())
		}
	}
	return exact.Solve(system.left, system.right, tables)
}

// restingComponents solves for the state in each direction d = e_j − e_n, which
// span the d with Σ d_j = 0.
func (m *Method) restingComponents(changes []Linear) (exact.Matrix, bool) {
	last := len(m.Class.Components) - 1
	directions := make(exact.Matrix, last+1)
	for j := range last {
		var ok bool
		directions[j], ok = m.restingMeans(changes, exact.Number{}, func(in Input) exact.Number {
			switch {
			case in.Kind == Component && in.Component == j:
				return exact.Int(1)
			case in.Kind == Component && in.Component == last:
				return exact.Int(-1)
			}
			return exact.Number{}
		})
		if !ok {
			return nil, false
		}
	}
	return directions, true
}
