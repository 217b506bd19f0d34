package dissipation

import (
	"context"
	"errors"
	"math"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/slowest"
)

const (
	// stepTolerance is the error in log₂ of a step size at which tuning stops. It
	// is small because the peak is often a kink.
	stepTolerance = 1e-4
	// costlyTolerance replaces it where each trial is a search of its own.
	costlyTolerance = 4e-3
	// lengthTolerance is the same for the length of an epoch, whose peak is flat.
	lengthTolerance = 0.1
	// mostUndecided is how many step sizes at which no quadratic diverges may
	// fail to have a certificate, before tuning gives up on finding the first.
	mostUndecided = 24
	// stepDigits keeps a tuned step size short enough to type.
	stepDigits = 6
)

// A Goal says what tuning makes best. Without noise, that is the rate, or the
// bound after a horizon. With noise it is the number of steps that take
// E|x − x*|² below Accuracy, from a start at rest with |x₀ − x*| = Distance.
type Goal struct {
	Accuracy, Distance exact.Number
	Shape              lmi.Shape
}

// ErrNoAccuracy says that a method with noise was tuned without an accuracy.
var ErrNoAccuracy = errors.New("a method with noise is tuned for an accuracy")

// Steps returns after how many iterations or epochs a theorem promises the
// goal's accuracy, or +Inf if it does not.
func (g Goal) Steps(t *lmi.Theorem) float64 {
	const rounding = 1 + 1e-12 // covers that of the logarithms
	steps := max(0, math.Ceil(rounding*g.steps(t.Constant.Mul(t.Start), t.Floor, t.Gap)))
	if t.System.AfterFirstStep() {
		steps++
	}
	return steps
}

func (g Goal) steps(start, floor, gap exact.Number) float64 {
	room := g.Accuracy.Sub(floor)
	if room.Sign() <= 0 || start.Sign() <= 0 {
		return math.Inf(1)
	}
	return logOf(start.Mul(g.Distance).Mul(g.Distance).Div(room)) / Speed(gap)
}

// logOf returns ln x, even if x is beyond the range of a float.
func logOf(x exact.Number) float64 {
	return math.Log(x.Shift(-x.Log2()).Float64()) + float64(x.Log2())*math.Ln2
}

// A Tuned is a value of the parameters with its theorem.
type Tuned struct {
	Step    exact.Number
	Length  exact.Number // of an epoch, from TuneEpoch
	Theorem *lmi.Theorem
	loss    float64
}

// A Family gives the method at a step size, or nil if that is out of range.
type Family func(step exact.Number) (*firstorder.Method, error)

// Tune returns the step size with the best theorem, or nil if it finds no
// theorem at all. It looks from start outwards, and takes there to be one peak.
// If no theorem reaches the goal's accuracy, the best has the least floor.
func Tune(ctx context.Context, family Family, start exact.Number, goal Goal) (*Tuned, error) {
	first, err := family(start)
	if err != nil || first == nil {
		return nil, err
	}
	system, err := lmi.Build(ctx, first, goal.Shape)
	if err != nil {
		return nil, err
	}
	c := climber{tolerance: stepTolerance, patience: mostUndecided}
	switch noisy := system.HasGap() && system.HasCost(); {
	case noisy && goal.Accuracy.Sign() <= 0:
		return nil, ErrNoAccuracy
	case noisy || first.Epoch != nil || len(first.Steps) > 1:
		c.tolerance = costlyTolerance
	}
	c.try = func(octave float64) (*Tuned, error) {
		step := start
		if octave != 0 {
			factor := exact.Float(math.Exp2(octave))
			step, _ = exact.Parse(start.Mul(factor).Down(stepDigits))
		}
		m, err := family(step)
		if m == nil || err != nil {
			return nil, err
		}
		return goal.attempt(ctx, m, step)
	}
	return c.climb()
}

// TuneEpoch is like [Tune], but also chooses the length of an epoch, for the
// greatest [Speed] per gradient evaluation on a sum of n terms.
func TuneEpoch(ctx context.Context, family func(length exact.Number) Family, start exact.Number, length int64, n float64, goal Goal) (*Tuned, error) {
	c := climber{tolerance: lengthTolerance, patience: mostUndecided / 4}
	c.try = func(octave float64) (*Tuned, error) {
		steps := exact.Float(math.Round(float64(length) * math.Exp2(octave)))
		tuned, err := Tune(ctx, family(steps), start, goal)
		if tuned == nil {
			return &Tuned{}, err
		}
		start, tuned.Length = tuned.Step, steps
		tuned.loss += math.Log(WorkOf(tuned.Theorem.System.Method).Gradients(n))
		return tuned, err
	}
	return c.climb()
}

// attempt returns nil if m is plainly no good, and a Tuned without a theorem if
// the solver was asked in vain.
func (g Goal) attempt(ctx context.Context, m *firstorder.Method, step exact.Number) (*Tuned, error) {
	system, err := lmi.Build(ctx, m, g.Shape)
	if err != nil {
		return nil, ctx.Err() // a rule that is broken at this step size only rules it out
	}
	var settings Settings
	if system.HasGap() {
		worst, err := slowest.Estimate(ctx, m)
		if err != nil || worst != nil && worst.Gap <= 0 {
			return nil, err
		} else if worst != nil {
			settings.Ceiling = worst.Gap
		}
	}
	s, err := newSolver(system, settings)
	if err != nil {
		return nil, nil // coefficients that overflow are no good
	}
	t := &Tuned{Step: step}
	if system.HasGap() && system.HasCost() {
		t.Theorem, err = s.bestBall(ctx, g.rank(system))
	} else {
		t.Theorem, err = s.solve(ctx)
	}
	if t.Theorem != nil {
		t.loss = g.loss(t.Theorem)
	}
	return t, err
}

// loss is what tuning makes least. Logarithms make it nearly a parabola.
func (g Goal) loss(t *lmi.Theorem) float64 {
	switch {
	case !t.System.HasGap():
		return logOf(t.Bound)
	case t.System.HasCost():
		return g.ballLoss(t.Start, t.Floor, t.Gap)
	case t.System.Method.Schedule == firstorder.Flow:
		return -logOf(t.Gap)
	}
	return -math.Log(Speed(t.Gap))
}

// ballLoss puts the floors that miss the accuracy last, in their own order, so
// that a search is led to the others.
func (g Goal) ballLoss(start, floor, gap exact.Number) float64 {
	const missed = 1e4 // above the logarithm of any count
	if floor.Cmp(g.Accuracy) >= 0 {
		return missed + logOf(floor.Div(g.Accuracy))
	}
	return math.Asinh(max(0, g.steps(start, floor, gap)))
}

// rank returns the loss of a ball that is not yet checked.
func (g Goal) rank(system *lmi.System) func(ball) float64 {
	return func(b ball) float64 {
		if math.IsInf(b.floor, 0) || b.floor <= 0 {
			return math.Inf(1)
		}
		values := make(exact.Vector, len(system.Unknowns))
		for k, x := range b.points[0].X {
			values[k] = exact.Float(x)
		}
		return g.ballLoss(system.StartBound(values), exact.Float(b.floor).Mul(b.unit), exact.Float(b.gap))
	}
}
