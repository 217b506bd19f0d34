package moments

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/chain"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/meanfield"
)

const (
	// MaxStep is the last step that can be asked for.
	MaxStep = 1e15
	// MaxStepwise is the last under a plan with a schedule, an average or episodes.
	MaxStepwise = 10_000_000
	// maxReported bounds the numbers in a trajectory.
	maxReported = 50_000_000

	// Up to this step, a trajectory is computed without asking when the system settles.
	nearStep = 10_000
	// Unsplit moments lose a rounding at each step, which up to this many is harmless.
	longestUnsplit = 10_000_000
	// A mode is dead after this many of its time constants: e⁻⁴⁰ is below rounding.
	// After the second number of them, any float64 has underflowed.
	deadAfter, underflowAfter = 40, 1500
)

// A Point is the state of the learner at time K. A figure that is infinite or overflows is not finite.
type Point struct {
	K int64
	Errors
	Mean       []float64   // E θ
	Covariance [][]float64 // if the settings ask for it
	Average    *Average    // if the plan asks for it, once it has begun
	// Unsure says that rounding has spoiled this point, whose figures are then NaN.
	Unsure bool
}

func (p *Point) withhold() {
	nan := math.NaN()
	*p = Point{K: p.K, Errors: Errors{nan, nan, nan}, Mean: slices.Repeat([]float64{nan}, len(p.Mean)), Unsure: true}
}

// An Average is the mean of the values of θ from some time on.
type Average struct {
	Errors
	Mean []float64
}

// A visitor is given the lifted X̄ at the i-th of some steps.
type visitor func(i int, bar []float64)

// Trajectory returns a point for each of the steps, in the order given.
func (m *Model) Trajectory(ctx context.Context, steps []int64) ([]Point, error) {
	if err := m.CheckSteps(steps); err != nil || len(steps) == 0 {
		return nil, err
	}
	// The radius, where there is one, lets the propagation follow its own errors.
	if _, err := m.gap(ctx, 2); err != nil && m.longRun {
		return nil, err
	}
	if err := m.findTruth(ctx); err != nil {
		return nil, err
	}
	// Blocks that stay equal never excite the modes in which they differ, but rounding would.
	if lumped := m.field.Given.Lumped(); lumped != nil && !m.stable {
		one, err := New(ctx, lumped, m.settings)
		if err != nil {
			return nil, err
		}
		m.Routes["trajectory"] = "one block"
		return one.Trajectory(ctx, steps)
	}
	points, err := m.curve(ctx, steps)
	if err == nil && m.gaps[2] < 0 {
		err = m.dropUnsure(ctx, steps, points)
	}
	return points, err
}

// dropUnsure marks the points that rounding has spoiled. That can happen if the start all but misses
// an unstable mode, so that the error grows far more slowly than the radius allows. Such points are
// computed again from a start that differs only in its rounding, and must come out the same.
func (m *Model) dropUnsure(ctx context.Context, steps []int64, points []Point) error {
	const missed, nudge, agreement = 1e-8, 3e-15, 1e-5
	x0, scale := m.x0, kernel.Dot(m.x0, m.x0)+m.steps.maxStep*m.steps.maxStep
	suspect := func(p Point) bool {
		return p.K > 0 && dense.Finite(p.MSE) && (m.settings.Plan.Episodes || math.Log(p.MSE/scale/missed) < float64(p.K)*math.Log1p(-m.gaps[2]))
	}
	if !slices.ContainsFunc(points, suspect) {
		return nil
	}
	defer func() { m.x0 = x0 }()
	m.x0 = floats.ScaleTo(make([]float64, len(x0)), 1+nudge, x0)
	m.x0[0] += nudge * m.steps.maxStep
	again, err := m.curve(ctx, steps)
	for i := 0; i < len(points) && err == nil; i++ {
		if p := &points[i]; suspect(*p) && !(math.Abs(again[i].MSE-p.MSE) <= agreement*p.MSE && (p.MSE > 0 || m.steps.maxStep == 0)) {
			p.withhold()
		}
	}
	return err
}

func (m *Model) curve(ctx context.Context, steps []int64) ([]Point, error) {
	points, grows := make([]Point, len(steps)), m.longRun && !m.stable
	err := m.evolve(ctx, 2, steps, func(i int, bar, average []float64) {
		points[i] = Point{K: steps[i], Errors: m.errors(bar), Mean: m.theta(m.mean(bar))}
		if grows = grows || math.IsNaN(points[i].MSE); m.settings.Covariance {
			points[i].Covariance = m.field.Span.ExpandMatrix(m.covariance(bar))
		}
		if average != nil {
			points[i].Average = &Average{m.errors(average), m.theta(m.mean(average))}
		}
		if m.cancels(steps[i], m.steps.balancedTrace(bar)) {
			points[i].withhold()
		}
	})
	if err == nil && grows {
		// A second moment that grows would drown the mean, which may even converge.
		err = m.evolve(ctx, 1, steps, func(i int, bar, _ []float64) {
			if !points[i].Unsure {
				points[i].Mean = m.theta(bar)
			}
		})
	}
	return points, err
}

// isStepwise reports whether every step or episode has to be taken in turn.
func (m *Model) isStepwise() bool {
	return !m.longRun || m.large || m.settings.Plan.Episodes || m.settings.Plan.Averaged
}

// CheckSteps refuses steps that [Model.Trajectory] would, without computing anything.
func (m *Model) CheckSteps(steps []int64) error {
	for _, k := range steps {
		switch {
		case k < 0 || k > MaxStep:
			return meanfield.Refuse("steps must be from 0 to %g, not %d", MaxStep, k)
		case !m.isStepwise():
		case k > MaxStepwise:
			return meanfield.Refuse("a schedule, an average, episodes or a large table are followed one step at a time, and %d is past the limit of 1e7", k)
		case float64(k)*m.operator(shape{order: 2, lifted: true}).work() > mostPlainWork:
			return meanfield.Refuse("these moments are followed one step at a time, and %d of them are past the limit of about half an hour; ask for fewer, or simulate", k)
		}
	}
	width := m.field.Given.Width
	each := width + 2
	if m.settings.Covariance {
		each += width * width
	}
	if len(steps) > maxReported/each {
		return meanfield.Refuse("%d steps of %d numbers each are past the limit of %d numbers; ask for fewer steps", len(steps), each, maxReported)
	}
	return nil
}

// evolve visits the lifted X̄ of an order at each of the steps, which may be in any order.
func (m *Model) evolve(ctx context.Context, order int, steps []int64, visit func(i int, bar, average []float64)) error {
	settled, err := m.settlingTime(ctx, order, slices.Max(steps))
	if err != nil {
		return err
	}
	// Once the system has settled, only the step's place in the period matters.
	asking, period := map[int64][]int{}, int64(m.chain.Period)
	var targets []int64
	for i, k := range steps {
		if k > settled && period == 1 && order == 2 {
			visit(i, m.limit.bar, nil)
			continue
		}
		if k > settled {
			k = settled + (k-settled)%period
		}
		if asking[k] = append(asking[k], i); len(asking[k]) == 1 {
			targets = append(targets, k)
		}
	}
	if len(targets) == 0 {
		return nil
	}
	slices.Sort(targets)
	visitAll := func(target int, bar, average []float64) {
		if bar = m.steps.restore(bar, order); average != nil {
			average = m.steps.restore(average, order)
		}
		for _, i := range asking[targets[target]] {
			visit(i, bar, average)
		}
	}
	if plan := m.settings.Plan; !m.longRun || plan.Episodes || plan.Averaged {
		m.Routes["trajectory"] = "plain steps"
		return m.stepwise(ctx, order, targets, visitAll)
	}
	return m.propagate(ctx, order, targets, func(target int, bar []float64) { visitAll(target, bar, nil) })
}

// beforeOverflow returns steps, or fewer if a growing state cannot take so many.
func (m *Model) beforeOverflow(order int, steps int64) int64 {
	if gap := m.gaps[order]; gap < 0 {
		return int64(min(float64(steps), underflowAfter/math.Log1p(-gap)))
	}
	return steps
}

// settlingTime returns a step past which the moments of an order repeat with the
// chain's period, to rounding. It returns last if there is no such step before that.
func (m *Model) settlingTime(ctx context.Context, order int, last int64) (int64, error) {
	if last <= nearStep || m.isStepwise() {
		return last, nil
	}
	gap, err := unresolved(m.gap(ctx, order))
	if err != nil || !(gap*float64(last) >= deadAfter) {
		return last, err
	}
	decay, err := m.chain.Decay(ctx)
	if err != nil || math.IsNaN(decay) {
		return last, err
	}
	fall := float64(underflowAfter)
	if order == 2 {
		limit, err := m.findLimit(ctx)
		if err != nil {
			return 0, err
		}
		// The lifted map holds the mean too, and the mean may be half as fast.
		if mse := min(m.mse(limit.bar), limit.size); mse > 0 {
			fall = min(fall, 2*(deadAfter+math.Log1p(kernel.Dot(m.x0, m.x0)/mse)))
		}
	}
	// Modes that feed one another delay the decay by up to a time constant each.
	const perMode = 3
	c := m.chain
	time := (fall+perMode*float64(order*m.steps.dim+c.Transient+c.Period))/gap +
		(fall+perMode*float64(c.Nodes))/max(0, 1-decay-chain.DecayTolerance)
	return int64(min(time, float64(last))), nil
}

// start returns the lifted moments at step 0.
func (op *operator) start() []float64 {
	x := append(slices.Clone(op.model.x0), 1)
	if op.order == 1 {
		return op.from(op.model.start, x)
	}
	block := make([]float64, op.width)
	for i, entry := range x {
		kernel.Axpy(entry, x[:i+1], block[dense.Triangle(i):])
	}
	return op.from(op.model.start, block)
}
