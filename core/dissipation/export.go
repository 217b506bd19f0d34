package dissipation

import (
	"math"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

// mostExported bounds the entries of a whole run's inequality, written out.
const mostExported = 2e7

// Problem returns the inequalities that a theorem rests on, in floats, for any solver to check at the objective's
// Gamma. They have the constraints that its proof uses, with its equations solved. If the theorem has
// a floor or a bound, the least cost is floor·gap, or the bound. Otherwise the cost is nil.
func Problem(t *lmi.Theorem) (*sdp.Problem, sdp.Objective, error) {
	s := &search{System: t.System, units: plan.NewUnits(t.System.Method, t.System.Plan.Centre)}
	used, inequalities, least := map[*lmi.Inequality][]lmi.Constraint{}, s.Inequalities, s.Bound
	if s.Method.Schedule.HasRate() {
		if inequalities, least = inequalities[:s.opening()], s.Power; t.Power.IsZero() {
			least = lmi.None
		}
	}
	for k, q := range inequalities {
		for _, w := range t.Proofs[k].Weights {
			used[q] = append(used[q], w.Constraint)
		}
		if float64(len(used[q]))*math.Pow(float64(len(q.Symbols)), 2)/2 > mostExported {
			return nil, sdp.Objective{}, &firstorder.RuleError{Reason: "the run is too long for its inequality to be written out"}
		}
	}
	c, err := s.pencil(inequalities, func(q *lmi.Inequality) []lmi.Constraint { return used[q] }, nil)
	if err != nil {
		return nil, sdp.Objective{}, err
	}
	v, objective := s.gapView(), sdp.Objective{Gamma: t.Certificate.Gap.Div(s.units.Frequency).Float64()}
	v.factors, err = s.Factors(exact.Number{}, t.Rate)
	if v.homogeneous = least == lmi.None; !v.homogeneous {
		var shift int
		objective.Cost, shift = c.cost(least)
		for k, x := range objective.Cost {
			objective.Cost[k] = math.Ldexp(x, shift)
		}
	}
	return c.problem(v), objective, err
}
