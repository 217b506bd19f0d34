// Package dissipation certifies how fast a first-order method converges.
//
// A rate is proved by a Lyapunov function V that dissipates: E V⁺ ≤ (1 − γ)V + M for every problem
// in the method's class. Then E|x_k − x*|² is at most a constant times (1 − γ)^k, plus the floor M/γ.
// A bound after N steps is proved by one inequality for the whole run, the dual of the performance
// estimation problem. Package lmi turns each of these into matrix inequalities.
//
// This package only searches: for the largest γ, the least floor or the least bound. The solver proposes
// floats, and [lmi.System.Check] decides on them, so a fault here can lose a certificate but not forge one.
package dissipation

import (
	"context"
	"errors"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// Settings steer a search. The zero value looks for the best certificate.
type Settings struct {
	// Gap, if positive, is the gap or decay to certify.
	Gap exact.Number
	// EpochRate, if positive, is the r by which to weigh the steps of an epoch.
	EpochRate exact.Number
	// Ceiling, if positive, is a gap or decay that an instance shows cannot be exceeded.
	Ceiling float64
	// Attained, if positive, is a value of the measure that an instance attains. A long run finds one if it is 0.
	Attained float64
	Shape    plan.Shape
	// Goal, if it has an accuracy, chooses the gap that reaches that in the fewest steps.
	Goal Goal
	// Bare leaves out what only a report needs: the constant of a rate, and the instance of a horizon.
	Bare bool
	// Tolerance is the relative error at which the search for a floor or a bound stops. Zero stands for 1e-6.
	Tolerance float64
	// Progress, if set, is told what share of a long search is done.
	Progress func(share float64)
}

// An Analysis is what a search finds.
type Analysis struct {
	// Theorem is nil if no certificate was found.
	Theorem *lmi.Theorem
	// Worst is a run that comes close to a horizon's bound. It may be nil, and is if the method is not [Interpolable].
	Worst *Instance
	// Least says that no smaller bound follows from the inequalities, as far as floats can tell.
	Least bool
	// Unbounded says that the inequalities give no finite bound on the measure. That was found exactly.
	Unbounded bool
}

// ErrVacuous says that no run meets a method's assumptions, so that any bound would be true.
var ErrVacuous = &firstorder.RuleError{Reason: "no problem and start satisfy the method's assumptions and initial conditions together, so any bound would be true of them"}

// Certify returns the best theorem that it finds for a valid method, or nil if
// it finds none. A method that breaks a rule gives a [*firstorder.RuleError].
//
// With noise, the best theorem is the one with the least floor.
func Certify(ctx context.Context, m *firstorder.Method, settings Settings) (*lmi.Theorem, error) {
	analysis, err := Analyse(ctx, m, settings)
	return analysis.Theorem, err
}

// Analyse is [Certify] with what else the search finds out.
func Analyse(ctx context.Context, m *firstorder.Method, settings Settings) (Analysis, error) {
	m, err := m.Posed("", "")
	if err != nil {
		return Analysis{}, err
	}
	if m, _ = m.Simplified(); !m.Schedule.HasRate() {
		return leastBound(ctx, m, settings)
	}
	theorem, err := bestRate(ctx, m, settings)
	return Analysis{Theorem: theorem}, err
}

// A search is a system, and what is wanted of it.
type search struct {
	*lmi.System
	Settings
	units plan.Units
}

func newSearch(ctx context.Context, m *firstorder.Method, settings Settings) (*search, error) {
	p, err := plan.For(m, settings.Shape)
	if err != nil {
		return nil, err
	}
	system, err := lmi.Build(ctx, m, p)
	if err != nil {
		return nil, err
	}
	return &search{system, settings, plan.NewUnits(m, p.Centre)}, nil
}

func (s *search) pencil(inequalities []*lmi.Inequality, constraints selection, fixed map[int]exact.Number) (*pencil, error) {
	p := newProgram(s.System, s.units, inequalities, constraints)
	if p.fixed = fixed; p.settle(true).impossible {
		return nil, nil
	}
	return newPencil(p)
}

// everyConstraint selects all constraints.
func everyConstraint(q *lmi.Inequality) (constraints []lmi.Constraint) {
	for constraint := range q.Constraints() {
		constraints = append(constraints, constraint)
	}
	return constraints
}

// scaleFree selects the constraints that hold at every scale, and what the method assumes. A rate
// without a floor can use no others: to it, a set is just a convex function.
func scaleFree(q *lmi.Inequality) (constraints []lmi.Constraint) {
	for constraint := range q.Constraints() {
		if c := q.Condition(constraint); !c.Inside && c.Constant.IsZero() {
			constraints = append(constraints, constraint)
		}
	}
	return constraints
}

// decide returns the theorem that a certificate proves, or nil.
func (s *search) decide(ctx context.Context, c lmi.Certificate) (*lmi.Theorem, error) {
	theorem, err := s.Check(ctx, c)
	if _, flawed := errors.AsType[*lmi.Flaw](err); flawed {
		return nil, nil
	}
	return theorem, err
}
