package dissipation

import (
	"cmp"
	"context"
	"math"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

const (
	// fewConstraints is the number up to which all of a run's constraints are used from the outset.
	fewConstraints = 60
	// affordable is the number past which constraints are added sparingly while the bound does not fall.
	affordable = 1200
	// mostRounds bounds how often violated constraints are added.
	mostRounds = 40
	// Once under one constraint in few is violated, the rounds are nearly over and may go on to a smaller penalty.
	few = 20
	// gain is the least share of the bound that is worth shedding constraints for, or a costly round.
	gain = 1e-3
	// firstPenalty is the price of an instance's squared size, as a share of the bound, and lastPenalty the least that is tried.
	firstPenalty, lastPenalty = 1e-4, 1e-9
)

// A cuttingPlanes finds the least bound of a whole run. It adds to a working set the constraints that the
// solver's worst case violates. Each round gives a valid bound, and the last gives the instance.
type cuttingPlanes struct {
	workingSet

	theorem   *lmi.Theorem
	worst     *Instance // the best run that meets all constraints
	estimate  float64   // of the bound, by the last solve
	hidden    bool      // the plain way to a proof has failed
	concluded int       // how many constraints had been added at the last attempt
	proved    int       // and how many at the last solve for a proof
	least     bool      // no smaller bound follows from all the constraints
}

func (s *search) wholeRun(ctx context.Context) (Analysis, error) {
	c := &cuttingPlanes{workingSet: newWorkingSet(s, fewConstraints)}
	first := c.runProgram(c.constraints, true)
	if first.impossible && c.total <= 2*mostConstraints && c.runProgram(everyConstraint(c.run), true).impossible {
		return Analysis{Unbounded: true}, nil
	}
	err := c.rounds(ctx, first)
	if err == nil && !c.reached() {
		err = c.conclude(ctx)
	}
	found := Analysis{Theorem: c.theorem, Least: c.theorem != nil && c.least || c.reached()}
	if c.worst != nil && Interpolable(c.Method) && c.worst.Measure >= c.attained()-2*nearly*math.Abs(c.attained()) {
		if found.Worst = c.worst; c.theorem != nil {
			c.worst.Measure = min(c.worst.Measure, c.theorem.Bound.Below())
		}
	}
	return found, err
}

// bound returns the theorem's, or +Inf.
func (c *cuttingPlanes) bound() float64 {
	if c.theorem == nil {
		return math.Inf(1)
	}
	return c.theorem.Bound.Float64()
}

// attained returns the measure of the best instance, the caller's included, or −Inf.
func (c *cuttingPlanes) attained() float64 {
	measure := math.Inf(-1)
	if c.worst != nil {
		measure = c.worst.Measure
	}
	if c.Attained > 0 {
		measure = max(measure, c.Attained)
	}
	return measure
}

// reached reports whether an instance shows the theorem to be tight.
func (c *cuttingPlanes) reached() bool {
	return c.theorem != nil && c.attained() >= c.bound()-2*nearly*math.Abs(c.bound())
}

// wantsInstance reports whether a worst case is asked for, and would be a run on a true problem.
func (c *cuttingPlanes) wantsInstance() bool { return !c.Bare && Interpolable(c.Method) }

// solve returns nil if the program's equations have no solution. The penalty is a share of the bound so far,
// and atLeast, if set, keeps the bound from going lower.
func (c *cuttingPlanes) solve(ctx context.Context, p *program, penalty float64, atLeast *float64) (*solved, error) {
	if p.impossible {
		return nil, nil
	}
	if len(p.variables) > mostConstraints+len(c.run.Assumed) {
		return nil, &firstorder.RuleError{Reason: "the method is too large to certify: its run needs too many inequalities at once"}
	}
	o := newOuterProblem(p, penalty, c.bound())
	objective := c.objective(o.cost())
	if objective.Scaled = atLeast == nil; atLeast != nil {
		o.Blocks = append(o.Blocks, sdp.Block{Size: 1, A: []sdp.Entry{{Unknown: o.places[o.Bound], Value: 1}, {Unknown: sdp.Constant, Value: -math.Ldexp(*atLeast, -o.shifts[o.Bound])}}})
	}
	// A solve with a penalty proves nothing, so it need not end strictly inside. With a small one it often could not.
	objective.Strict = penalty == 0 || atLeast != nil
	solution, err := sdp.Minimize(ctx, &o.Problem, objective)
	if err == nil && solution.Status == sdp.DualInfeasible {
		err = ErrVacuous
	}
	s := &solved{o, solution}
	if atLeast == nil && s.bounded() {
		c.estimate = math.Ldexp(solution.Objective, o.shifts[o.Bound])
	}
	return s, err
}

// prove solves a program without a penalty, and keeps its theorem if that is the best so far.
func (c *cuttingPlanes) prove(ctx context.Context, p *program) (*solved, error) {
	s, err := c.solve(ctx, p, 0, nil)
	c.proved = c.added
	for k := 0; s != nil && err == nil && k < len(s.Points); k++ {
		var theorem *lmi.Theorem
		if theorem, err = c.decide(ctx, s.certificate(s.Points[k].X)); theorem != nil {
			if c.theorem == nil || theorem.Bound.Cmp(c.theorem.Bound) < 0 {
				c.theorem = theorem
			}
			countsAsZero := math.Abs(c.bound()) <= math.Ldexp(tiny, s.shift)
			c.least = c.least || c.complete && !c.hidden && k == 0 && s.Status == sdp.Optimal && !countsAsZero
			break
		}
	}
	return s, err
}

// rounds adds constraints until an instance meets them all and attains the bound.
//
// Where the squares must vanish in some direction, the proof's own solve says nothing of the instance in it.
// And where the worst case is not unique, it gives the one of the highest dimension, which takes many rounds to pin down.
// In both cases a round puts a small penalty on the size of the instance. It proves nothing, but chooses the constraints for one that does.
func (c *cuttingPlanes) rounds(ctx context.Context, first *program) error {
	s, err := c.prove(ctx, first)
	penalised, penalty := first.restricted || s == nil || s.Status != sdp.PrimalInfeasible && c.theorem == nil, firstPenalty
	lastMeasure := math.Inf(1)
	for round := 0; round < mostRounds && penalty >= lastPenalty && err == nil; round++ {
		if c.complete && !c.wantsInstance() {
			if err = c.conclude(ctx); c.least || err != nil {
				break
			}
		}
		before := c.bound()
		if penalised {
			s, err = c.solve(ctx, c.runProgram(c.constraints, false), penalty, nil)
		} else if round > 0 {
			s, err = c.prove(ctx, c.runProgram(c.constraints, true))
		}
		if s == nil || err != nil {
			break
		}
		sample, bounded := s.worstCase(), s.bounded()
		missing := c.missing(sample)
		feasible, nearlyOver := len(missing) == 0, len(missing) < len(c.constraints)/few
		if bounded {
			err = c.learn(ctx, sample, feasible, round == 0)
		}
		// A feasible worst case ends the search, unless a smaller penalty may yet bring it up to the bound or give an instance.
		shortOfBound := c.theorem != nil && !sample.near(c.bound())
		if feasible && (!penalised || !bounded || !shortOfBound && (c.worst != nil || !c.wantsInstance())) || c.reached() {
			break
		}
		stalled := round > 0 && bounded && c.bound() > before-costTolerance*math.Abs(before)
		if stalled && c.futile(sample, penalised) {
			break
		}
		// Constraints are shed only while the bound falls, so the rounds cannot go in circles.
		if measure := sample.measure(); bounded && !nearlyOver && !c.complete && measure < lastMeasure-gain*math.Abs(measure) {
			c.shed(sample)
			lastMeasure = measure
		}
		if !c.grow(missing) {
			break
		}
		if feasible || nearlyOver && penalised && penalty == firstPenalty && c.wantsInstance() {
			penalty /= 100
		}
		penalised = penalised || s.restricted || stalled
	}
	return cmp.Or(err, ctx.Err())
}

// futile reports whether to give up after a round that has not lowered the bound.
func (c *cuttingPlanes) futile(worst *sample, penalised bool) bool {
	bound := c.bound()
	switch {
	case worst.measure() > bound+math.Abs(bound):
		return true // no run is so far above a proved bound, so this one is rounding
	case len(c.constraints) <= affordable:
		return false
	case !penalised || c.attained() > bound-gain*math.Abs(bound):
		return true
	}
	// A round with a penalty proves nothing, but its worst case shows whether the bound could fall.
	return len(c.constraints) > 2*affordable && worst.near(bound)
}

// learn takes from a round's worst case what it can: a better theorem, and an instance.
func (c *cuttingPlanes) learn(ctx context.Context, worst *sample, feasible, first bool) (err error) {
	// More constraints cannot lower the bound if the worst case meets them all, or is no worse than a known instance.
	final := feasible || worst.measure() <= c.attained()+nearly*math.Abs(c.attained())
	if (final || first && c.theorem == nil) && !worst.near(c.bound()) {
		err = c.conclude(ctx)
	}
	tight := feasible && worst.near(c.bound())
	if c.least = c.least || feasible && worst.attains(c.bound()); !c.Method.Draws() && (!tight || c.wantsInstance()) {
		if found := worst.flatten(ctx, c.bound(), feasible); found != nil && (c.worst == nil || found.Measure > c.worst.Measure) {
			c.worst = found
		}
	}
	return err
}

// conclude proves what it can from the constraints that are chosen, unless that has been tried.
func (c *cuttingPlanes) conclude(ctx context.Context) (err error) {
	if c.proved < c.added && !c.hidden {
		_, err = c.prove(ctx, c.runProgram(c.constraints, true))
	} else if c.concluded == c.added {
		return nil
	}
	if c.concluded = c.added; err == nil && (c.hidden || c.theorem == nil) {
		c.hidden = true
		err = c.proveWithFewer(ctx)
	}
	return err
}

// proveWithFewer is for a run whose proof has multipliers and null directions that must vanish, although no one
// equation shows it. A solve in which each sign and square may fail by a hair does: they then come out as small as that.
func (c *cuttingPlanes) proveWithFewer(ctx context.Context) error {
	const levels, hair, faint = 4, 100 * lastPenalty, 1e-6
	p, before := c.runProgram(c.constraints, true), c.theorem
	for level := 0; level < levels && c.theorem == before; level++ {
		// With the bound held well above its least, no multiplier is small merely for being useless there.
		s, err := c.solve(ctx, p, hair, new(c.estimate+math.Abs(c.estimate)/2))
		if s == nil || len(s.Points) == 0 || err != nil {
			return err
		}
		dropped := false
		for k, v := range p.variables {
			if v.Signed && !v.zero && s.weight(k, s.X) < faint {
				p.variables[k].zero, dropped = true, true
			}
		}
		if !dropped {
			directions := s.escaping()
			if len(directions) == 0 {
				break
			}
			p.impose(p.parts[0], directions)
		}
		if _, err := c.prove(ctx, p.settle(true)); err != nil {
			return err
		}
	}
	return nil
}
