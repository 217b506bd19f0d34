package dissipation

import (
	"context"
	"math"

	"github.com/lurie-toolbox/lurie/core/dissipation/design"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	scalar "github.com/lurie-toolbox/lurie/core/internal/search"
	"github.com/lurie-toolbox/lurie/core/sdp"
	"github.com/lurie-toolbox/lurie/core/slowest"
)

// aboveAccuracy puts the losses of floors that miss the accuracy after all others, and before those with no certificate.
const aboveAccuracy = design.Uncertified / 2

// A rateTrial is the search for a gap, or with noise for the fewest steps, at some values.
type rateTrial struct {
	*rate
	proposal
	trials trials
}

func (t trials) rate(ctx context.Context, m *firstorder.Method, request design.Request) (*design.Trial, error) {
	// An instance is cheaper than a certificate, and may settle the matter. A margin needs the solver in any case.
	var ceiling float64
	worst, err := slowest.Estimate(ctx, m)
	if err != nil {
		return nil, err
	} else if worst != nil {
		ceiling = worst.Gap
		if !request.Local && ceiling <= 0 || t.gapLoss(m, ceiling)+t.work(m) > request.Bar {
			return hopeless(), nil
		}
	}
	s, err := t.newSearch(ctx, m)
	if err != nil {
		return nil, err
	}
	s.Ceiling = ceiling
	r := &rateTrial{rate: &rate{search: s, constraints: scaleFree}, trials: t}
	err = r.largestGap(ctx, worst == nil || ceiling > 0, request.Local)
	if step := s.Inequalities[0]; err == nil && !r.converges() && s.Power != lmi.None && len(everyConstraint(step)) > len(scaleFree(step)) {
		r.constraints = everyConstraint
		err = r.largestGap(ctx, true, request.Local)
	}
	if len(r.points) == 0 || err != nil {
		return undecided(), err
	}
	var trial *design.Trial
	if r.converges() && r.noisy() {
		trial, err = r.ball(ctx)
	} else {
		trial = r.trial(r.points[0], func(gamma float64) float64 { return t.gapLoss(m, r.gap(gamma)) })
		trial.Roomy, trial.Model.Cone = worst != nil, true
	}
	trial.Next = r.trials.try
	return trial, err
}

// gapLoss is −ln of the speed. Without a positive gap, it is a margin that falls as the gap rises.
func (t trials) gapLoss(m *firstorder.Method, gap float64) float64 {
	switch {
	case gap <= 0:
		return design.Uncertified + math.Log1p(-gap)
	case m.Schedule.Continuous():
		return -math.Log(gap)
	}
	return -math.Log(-math.Log1p(-min(gap, 1-gapTolerance)))
}

// work is the logarithm of the gradients in a step or an epoch, if they can be counted.
func (t trials) work(m *firstorder.Method) float64 {
	if gradients := WorkOf(m).Gradients(t.Terms); t.Terms > 0 && gradients > 0 {
		return math.Log(gradients)
	}
	return 0
}

func (r *rateTrial) gap(gamma float64) float64 { return gamma * r.units.Frequency.Float64() }

func (r *rateTrial) converges() bool { return len(r.points) > 0 && r.points[0].Gamma > 0 }

// largestGap looks above 0 if there may be a gap there, and then below 0 if a margin is wanted.
func (r *rateTrial) largestGap(ctx context.Context, positive, margin bool) (err error) {
	if r.loop, err = r.pencil(r.Inequalities[:r.opening()], r.constraints, nil); r.loop == nil || err != nil {
		return err
	}
	if r.Method.Epoch != nil && !r.Plan.PerStep {
		found, err := r.overEpochRates(ctx)
		if len(found) > 0 {
			r.proposal = found[0]
		}
		return err
	}
	var result sdp.Result
	r.view = r.gapView()
	problem, interval := r.loop.problem(r.view), r.interval(exact.Number{})
	if interval.Start = r.trials.largest; positive {
		result, err = sdp.Largest(ctx, problem, interval)
	}
	if len(result.Points) == 0 && margin && err == nil {
		result, err = sdp.Largest(ctx, problem, sdp.Search{Low: worstGap, Tolerance: rateTolerance})
	}
	r.points, r.trials.largest = result.Points, &result
	return err
}

// trial returns the one at a point of the solver, given its loss at each γ.
func (r *rateTrial) trial(point sdp.Point, loss func(gamma float64) float64) *design.Trial {
	const nudge = 1e-6
	m, gamma := r.Method, point.Gamma
	// Only a loss that counts steps is weighed by their work.
	work := r.trials.work
	if loss(gamma) >= aboveAccuracy/2 {
		work = func(*firstorder.Method) float64 { return 0 }
	}
	growth := r.r.Sub(r.Theta())
	pose := func(s *search, loop *pencil, growth exact.Number) *design.Program {
		v := r.view
		var flaw error
		if v.factors, flaw = s.Factors(exact.Number{}, s.Theta().Add(growth)); flaw != nil {
			return nil
		}
		return &design.Program{Problem: loop.problem(v), Gamma: gamma, Offset: work(s.Method)}
	}
	model := &design.Model{Program: *pose(r.search, r.loop, growth), X: point.X}
	model.At = r.trials.at(func(s *search) (*design.Program, error) {
		loop, err := s.pencil(s.Inequalities[:s.opening()], r.constraints, nil)
		if loop == nil || err != nil {
			return nil, err
		}
		return pose(s, loop, growth), nil
	})

	// The model may double a gap, or raise a margin above 0.
	reach := gamma
	if gamma <= 0 {
		reach = 1 - gamma
	}
	knob := design.Knob{Program: model.Program, Step: -nudge * reach, Low: -reach, High: reach}
	knob.Gamma += knob.Step
	knob.Offset += loss(knob.Gamma) - loss(gamma)
	model.Knobs = append(model.Knobs, knob)
	if m.Epoch != nil && !r.Plan.PerStep {
		reach := max(growth.Float64(), 1/float64(m.Epoch.Length))
		if p := pose(r.search, r.loop, growth.Add(exact.Float(nudge*reach))); p != nil {
			model.Knobs = append(model.Knobs, design.Knob{Program: *p, Step: nudge * reach, Low: -growth.Float64(), High: reach})
		}
	}
	return &design.Trial{Loss: loss(gamma) + model.Offset, Model: model}
}

// ball trades the gap against the floor. It takes the theorem's constant to be 1, as the steps depend only on its logarithm.
func (r *rateTrial) ball(ctx context.Context) (*design.Trial, error) {
	cost, shift := r.loop.cost(r.Power)
	goal := r.trials.Goal
	loss := func(power, gamma float64) float64 {
		logFloor := math.Log(max(power, math.SmallestNonzeroFloat32)/r.gap(gamma)) + float64(shift)*math.Ln2
		if goal.Accuracy.Sign() <= 0 || logFloor >= logOf(goal.Accuracy) {
			return aboveAccuracy + logFloor
		}
		logRoom := logOf(goal.Accuracy) + math.Log(-math.Expm1(logFloor-logOf(goal.Accuracy)))
		return math.Log(math.Log1p(math.Exp(min(2*logOf(goal.Distance)-logRoom, widest)))) + r.trials.gapLoss(r.Method, r.gap(gamma))
	}
	largest := r.points[0].Gamma
	r.homogeneous = false
	problem, least := r.loop.problem(r.view), math.Inf(1)
	var best sdp.Solution
	_, err := scalar.Inside(func(gamma float64) (float64, error) {
		objective := r.objective(cost)
		objective.Gamma = gamma
		solution, err := sdp.Minimize(ctx, problem, objective)
		if len(solution.Points) == 0 {
			return math.Inf(1), err
		}
		here := loss(solution.Objective, gamma)
		if here < least {
			best, least = solution, here
		}
		return here, err
	}, 0, largest, ballTolerance*largest)
	if best.X == nil {
		return undecided(), err
	}
	const nudge = 1e-6
	point, power := best.Points[0], best.Objective
	trial := r.trial(point, func(gamma float64) float64 { return loss(power, gamma) })
	for _, c := range cost {
		trial.Model.Cost = append(trial.Model.Cost, c*(least-loss(power*(1-nudge), point.Gamma))/(nudge*power))
	}
	return trial, err
}
