package dissipation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/design"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/sdp"
	"github.com/lurie-toolbox/lurie/core/slowest"
)

const (
	// trialConstraints is the number up to which a trial uses all of a run's constraints. Past that it has those
	// between neighbours, and at most keptConstraints that were in use and addedConstraints that were violated.
	trialConstraints, keptConstraints, addedConstraints = 200, 400, 150
	// trialRounds bounds how often a trial adds constraints, and settled is the relative gain at which it stops sooner.
	trialRounds, settled = 6, 1e-3
	// idle is the weight, in the solver's units, below which a constraint is not handed to the next trial.
	idle = 1e-5
)

func (t trials) leastBound(ctx context.Context, m *firstorder.Method, request design.Request) (*design.Trial, error) {
	// A scan goes far afield, where an instance is much cheaper than a bound.
	if !request.Local && request.Bar < design.Uncertified {
		if worst, err := slowest.Estimate(ctx, m); err != nil || worst != nil && boundLoss(worst.Measure, 0) > request.Bar {
			return hopeless(), err
		}
	}
	s, err := t.newSearch(ctx, m)
	switch {
	case err != nil:
		return nil, err
	case len(s.Plan.Stages) == 0:
		return t.wholeRun(ctx, s)
	}
	return t.chain(ctx, s)
}

// prefersChain reports whether to tune by a chain of storages in place of the whole run: whether that run is
// slow to solve or its bound too small for it to resolve, and the chain comes close to an instance.
// Lists are tuned for how their steps work together, which a chain cannot see.
func (t trials) prefersChain(ctx context.Context, m *firstorder.Method) (bool, error) {
	const slowRun, small, closely = 50, 1e-4, 0.1
	if len(t.start) > len(t.Parameters) || m.Schedule != firstorder.Horizon || t.shape.PerStep || !plan.FitsWholeRun(m) {
		return false, nil
	}
	worst, err := slowest.Estimate(ctx, m)
	if worst == nil || err != nil {
		return false, err
	}
	if s := (&search{System: &lmi.System{Method: m}, units: plan.NewUnits(m, firstorder.Rest{})}); m.Horizon < slowRun && worst.Measure > math.Ldexp(small, s.measureShift()) {
		return false, nil
	}
	t.shape.PerStep, t.bound = true, worst.Measure
	trial, err := t.leastBound(ctx, m, design.Request{Bar: math.Inf(1)})
	return err == nil && trial.Loss < boundLoss(worst.Measure, 0)+closely, ctx.Err()
}

// boundLoss returns the loss of a bound in units of 2^shift.
func boundLoss(bound float64, shift int) float64 {
	const belowAll = 1e3 // makes the logarithm of any bound positive, so that its sign can be the bound's
	return math.Copysign(max(0, belowAll+math.Log(math.Abs(bound))+float64(shift)*math.Ln2), bound)
}

// boundTrial returns the trial of a solution whose cost, in units of 2^shift, is the bound.
func boundTrial(problem *sdp.Problem, solution sdp.Solution, cost []float64, shift int) *design.Trial {
	model := &design.Model{Program: design.Program{Problem: problem}, X: solution.X}
	for _, c := range cost {
		model.Cost = append(model.Cost, c/max(math.Abs(solution.Objective), math.SmallestNonzeroFloat32))
	}
	return &design.Trial{Loss: boundLoss(solution.Objective, shift), Model: model}
}

// wholeRun starts from the constraints that the last trial leant on or violated, so the cutting planes go on from trial to trial.
func (t trials) wholeRun(ctx context.Context, s *search) (*design.Trial, error) {
	trial := undecided()
	for range trialRounds {
		w := newWorkingSet(s, trialConstraints)
		for _, constraint := range t.constraints {
			if w.run.Has(constraint) {
				w.add(constraint)
			}
		}
		constraints, bound := w.constraints, cmp.Or(t.bound, math.Inf(1))
		o := poseRun(s, constraints, bound, w.complete)
		if o == nil {
			break
		}
		directions := len(o.run.null) > 0
		objective := s.objective(o.cost())
		objective.Scaled = true
		solution, err := sdp.Minimize(ctx, &o.Problem, objective)
		if err != nil {
			return nil, err
		} else if solution.Status == sdp.DualInfeasible {
			return nil, ErrVacuous
		}
		var violated []lmi.Constraint
		if !w.complete {
			violated = w.missing((&solved{o, solution}).worstCase())
		}
		before, kept := trial.Loss, t.constraints
		if len(solution.Points) > 0 {
			kept, t.bound = w.constraintsInUse(o, solution.X), math.Ldexp(solution.Objective, o.shift)
		}
		t.constraints = slices.Concat(kept, violated[:min(len(violated), addedConstraints)])
		if len(solution.Points) > 0 && boundLoss(solution.Objective, o.shift) < before {
			trial = boundTrial(&o.Problem, solution, objective.Cost, o.shift)
			trial.Next, trial.Model.At = t.try, t.at(func(s *search) (*design.Program, error) {
				if o := poseRun(s, constraints, bound, directions); o != nil {
					return &design.Program{Problem: &o.Problem}, nil
				}
				return nil, nil
			})
		}
		if len(violated) == 0 || before-trial.Loss < settled {
			break
		}
	}
	return trial, nil
}

// constraintsInUse returns the heaviest of the constraints that are not between neighbours.
func (w *workingSet) constraintsInUse(o *outerProblem, x []float64) (constraints []lmi.Constraint) {
	weights := map[lmi.Constraint]float64{}
	for k, v := range o.variables {
		if v.part != lmi.None && !v.zero && !w.isNear(v.constraint) && o.weight(k, x) >= idle {
			constraints, weights[v.constraint] = append(constraints, v.constraint), o.weight(k, x)
		}
	}
	slices.SortStableFunc(constraints, func(f, g lmi.Constraint) int { return cmp.Compare(weights[g], weights[f]) })
	return constraints[:min(len(constraints), keptConstraints)]
}

// poseRun returns the problem of a whole run with the given constraints, or nil. A penalty in proportion to a guess
// at the bound gives the squares room. Their null directions make for longer steps, but hide which constraints are violated.
func poseRun(s *search, constraints []lmi.Constraint, bound float64, directions bool) *outerProblem {
	const penalty = 1e-7
	if len(constraints) > mostConstraints || slices.ContainsFunc(constraints, func(f lmi.Constraint) bool { return !s.Inequalities[0].Has(f) }) {
		return nil
	}
	p := s.runProgram(constraints, directions)
	if p.impossible {
		return nil
	}
	return newOuterProblem(p, penalty, bound)
}

// chain measures the storages in units from the last trial's bound.
func (t trials) chain(ctx context.Context, s *search) (*design.Trial, error) {
	c, err := s.chainPencil()
	if c == nil || err != nil {
		return undecided(), err
	}
	guess := 0.0
	if t.bound > 0 && s.Method.Schedule == firstorder.Horizon {
		guess = max(tiniest, math.Log2(t.bound)-float64(s.measureShift()))
	}
	v := s.chainView(guess)
	problem := c.problem(v)
	cost, shift := c.cost(s.Bound)
	solution, err := sdp.Minimize(ctx, problem, s.objective(cost))
	if len(solution.Points) == 0 || err != nil {
		return undecided(), err
	}
	shift += v.exponents[0]
	t.bound = math.Ldexp(solution.Objective, shift)
	trial := boundTrial(problem, solution, cost, shift)
	trial.Next, trial.Model.At = t.try, t.at(func(s *search) (*design.Program, error) {
		c, err := s.chainPencil()
		if c == nil || err != nil {
			return nil, err
		}
		return &design.Program{Problem: c.problem(v)}, nil
	})
	return trial, nil
}
