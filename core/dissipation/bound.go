package dissipation

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/sdp"
	"github.com/lurie-toolbox/lurie/core/slowest"
)

const (
	// shortRun is the horizon up to which the search finds its own instance sooner than a known one would end it.
	shortRun = 45
	// longRun is the horizon from which a chain of storages, whose cost is linear, is tried first.
	longRun = 100
	// chainSlack is how far above an instance a chain's bound may lie for it to stand.
	chainSlack = 1e-4

	// chainRounds bounds the solves for one chain.
	chainRounds = 4
	// leap is how many bits a guess at the bound rises by when it leads to no point.
	leap = 40
	// tiniest is the exponent of 2 below which a bound is not worth another solve.
	tiniest = -300
)

// FindsInstance reports whether the search for a method's bound finds a worst case too, and has no use for [Settings.Attained].
func FindsInstance(m *firstorder.Method, shape plan.Shape) bool {
	return m.Schedule == firstorder.Horizon && m.Horizon <= shortRun && !shape.PerStep && !m.Draws() && plan.FitsWholeRun(m)
}

// leastBound bounds a method's measure, by one inequality for the whole run wherever there can be one.
func leastBound(ctx context.Context, m *firstorder.Method, settings Settings) (Analysis, error) {
	if m.Schedule != firstorder.Horizon || settings.Shape.PerStep || !plan.FitsWholeRun(m) {
		return boundBy(ctx, m, settings)
	}
	if m.Horizon > shortRun && settings.Attained == 0 {
		// An instance ends the search as soon as a bound meets it, which on a long run saves minutes.
		if worst, err := slowest.Find(ctx, m); err != nil {
			return Analysis{}, err
		} else if worst != nil {
			settings.Attained = worst.Measure
		}
	}
	perStep := settings
	perStep.Shape.PerStep = true
	if m.Horizon >= longRun && settings.Attained > 0 {
		// A chain is a relaxation, but a cheap one, and an instance can show that it loses nothing.
		chain, err := boundBy(ctx, m, perStep)
		if ctx.Err() != nil || chain.Theorem != nil && chain.Theorem.Bound.Float64() <= settings.Attained*(1+chainSlack) {
			return chain, err
		}
		whole, err := boundBy(ctx, m, settings)
		if ctx.Err() == nil && whole.Theorem == nil && chain.Theorem != nil {
			return chain, nil
		}
		return whole, err
	}
	whole, err := boundBy(ctx, m, settings)
	if err != nil || whole.Unbounded || whole.Theorem != nil {
		return whole, err
	}
	// Each step of a chain has its own units, so it can follow a run that grows by more digits than float64 has.
	chain, err := boundBy(ctx, m, perStep)
	if ctx.Err() == nil && chain.Theorem == nil {
		return whole, nil
	}
	return chain, err
}

// boundBy bounds the measure by the proof that the settings' shape asks for.
func boundBy(ctx context.Context, m *firstorder.Method, settings Settings) (Analysis, error) {
	s, err := newSearch(ctx, m, settings)
	switch {
	case err != nil:
		return Analysis{}, err
	case len(s.Plan.Stages) == 0:
		return s.wholeRun(ctx)
	}
	theorem, err := s.chain(ctx)
	return Analysis{Theorem: theorem}, err
}

// chain minimises the bound c that a chain of storages gives. They grow from about c at the start to 1 at
// the end, by more than float64 can follow if c is far from 1. So each stage is measured in
// units from a guess at c, which a solve that stalls improves.
func (s *search) chain(ctx context.Context) (*lmi.Theorem, error) {
	c, err := s.chainPencil()
	if c == nil || err != nil {
		return nil, err
	}
	type candidate struct {
		proposal
		logBound float64
	}
	var found []candidate
	cost, shift := c.cost(s.Bound)
	guess := 0.0
	if s.Attained > 0 && s.Method.Schedule == firstorder.Horizon {
		guess = math.Log2(min(s.Attained, math.MaxFloat64)) - float64(s.measureShift())
	}
	for range chainRounds {
		v := s.chainView(guess)
		solution, err := sdp.Minimize(ctx, c.problem(v), s.objective(cost))
		if err != nil {
			return nil, err
		} else if solution.Status == sdp.DualInfeasible {
			return nil, ErrVacuous
		}
		next := guess + leap
		if len(solution.Points) > 0 {
			next = float64(v.exponents[0]+shift-s.measureShift()) + math.Log2(max(solution.Objective, 0))
			found = append(found, candidate{proposal{view: v, points: solution.Points}, next})
		}
		if solution.Status == sdp.Optimal || next < tiniest || len(found) > 0 && next > guess-2 || s.Method.Schedule == firstorder.Forever {
			break
		}
		guess = next
	}
	slices.SortStableFunc(found, func(a, b candidate) int { return cmp.Compare(a.logBound, b.logBound) })
	for _, p := range found {
		for _, point := range p.points {
			values, proofs := c.certificate(c.values(p.view, point), &p.factors)
			if theorem, err := s.decide(ctx, lmi.Certificate{Values: values, Proofs: proofs}); theorem != nil || err != nil {
				return theorem, err
			}
		}
	}
	return nil, nil
}

func (s *search) chainPencil() (*pencil, error) {
	constraints := everyConstraint
	if s.Method.Schedule == firstorder.Forever {
		constraints = func(q *lmi.Inequality) []lmi.Constraint {
			if q == s.Inequalities[0] {
				return everyConstraint(q)
			}
			return scaleFree(q)
		}
	}
	return s.pencil(s.Inequalities, constraints, nil)
}

func (s *search) objective(cost []float64) sdp.Objective {
	return sdp.Objective{Cost: cost, Strict: true, Tolerance: cmp.Or(s.Tolerance, costTolerance), Progress: s.Progress}
}

// measureShift returns log₂ of the size of the measure when |x − x*| is 1.
func (s *search) measureShift() int {
	end := s.Method.End
	for _, v := range end.Total.Values {
		return v.Coefficient.Mul(s.units.Oracle[end.Queries[v.Query].Oracle]).Log2()
	}
	return 0
}

// chainView measures the stages in units that go evenly from 2^guess times the measure's size to that size.
func (s *search) chainView(guess float64) view {
	steps, last := max(s.Method.Horizon, len(s.Plan.Stages)), s.measureShift()
	exponents := make([]int, steps+1)
	for k := range exponents {
		exponents[k] = last + int(math.Round(guess*float64(steps-k)/float64(steps)))
	}
	return view{factors: lmi.Factors{lmi.One: one}, exponents: exponents}
}
