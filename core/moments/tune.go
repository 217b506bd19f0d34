package moments

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/lurie-toolbox/lurie/core/internal/search"
	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/meanfield"
)

// Step sizes below are in units of the one at which the largest step moves x by its own length.
const (
	// A step this small, against both 1 and the chain's gap, acts as the average step does.
	smallStep = 1e-4
	// The scan for instability climbs by the first ratio up to coarseBelow, and by the second from there.
	coarseRatio, fineRatio, coarseBelow = 8, 1.5, 0.25
	// The scan gives up at these.
	leastStep, mostStep = 1e-13, 1e9
	// Steps that add up to this over the whole horizon hardly move x.
	idleTravel = 0.02

	// The relative errors allowed in the largest stable step, and in the best, where the mse is flat.
	limitTolerance, bestTolerance = 1e-7, 1e-4
)

// A Family returns the system that a method is at a step size.
type Family func(ctx context.Context, alpha float64) (*markov.System, error)

// A Tuner searches a Family for step sizes.
type Tuner struct {
	// Measure picks the error that Best makes least. If it is nil, that is the MSE.
	Measure func(Errors) float64

	last     *Model // whose chain and pattern of factors the next may share
	tried    map[float64]Errors
	family   Family
	settings Settings
	unit     float64 // the step size at which the largest step is about 1
	chainGap float64 // roughly
}

// NewTuner returns a Tuner, or the refusal that the family's systems meet.
func NewTuner(ctx context.Context, family Family, settings Settings) (*Tuner, error) {
	t := &Tuner{family: family, settings: settings, tried: map[float64]Errors{}}
	m, err := t.model(ctx, 1, "step sizes", 0)
	if err != nil {
		return nil, err
	}
	if m.large {
		return nil, meanfield.Refuse("a table past the limit of %d second moments, which is about 230 states, is too large to tune; \"lurie moments\" analyses a given step size", largeTable)
	} else if !m.longRun {
		return nil, errNoLongRun
	}
	if t.unit, t.chainGap = 1/m.steps.maxSize, 1/min(m.chain.Memory(), float64(m.chain.Nodes*m.chain.Nodes)); math.IsInf(t.unit, 0) {
		return nil, meanfield.Refuse("the method does not move, so there is no step size to choose")
	}
	return t, nil
}

func (t *Tuner) model(ctx context.Context, alpha float64, stage string, share float64) (*Model, error) {
	system, err := t.family(ctx, alpha)
	if err != nil {
		return nil, err
	}
	settings := t.settings
	if observe := t.settings.Observe; observe != nil {
		settings.Observe = func(string, float64) { observe(stage, share) }
	}
	if t.last == nil {
		t.last, err = New(ctx, system, settings)
		return t.last, err
	}
	field, err := t.last.field.With(ctx, system)
	if err != nil {
		return nil, err
	}
	m, err := Of(ctx, field, settings)
	if err == nil {
		m.factors, m.pools, t.last = t.last.factors, t.last.pools, m
	}
	return m, err
}

// MaxStable returns the first step size at which the second moment's gap reaches 0,
// or 0 if small steps are unstable. Nothing makes the stable steps an interval, so it scans upward.
func (t *Tuner) MaxStable(ctx context.Context) (float64, error) {
	const usualTrials = 25
	// Far past the limit a solve may fail. Such a step is first taken as unstable, which
	// does no harm as long as a smaller one is shown to be so.
	trials, patient, leastUnstable, leastFailed := 0, false, math.Inf(1), math.Inf(1)
	slope := func(alpha float64) (float64, error) {
		trials++
		m, err := t.model(ctx, alpha, "largest stable step", min(1, float64(trials)/usualTrials))
		if err != nil {
			return 0, err
		}
		gap, err := m.stability(ctx, patient)
		switch {
		case errors.Is(err, ErrNoConvergence) && !patient:
			leastFailed = min(leastFailed, alpha)
			return -1, nil
		case gap <= 0:
			leastUnstable = min(leastUnstable, alpha)
		}
		return gap / alpha, atStep(alpha, err)
	}
	limit, err := t.firstRoot(slope)
	if patient = err == nil && leastFailed < leastUnstable; patient {
		return t.firstRoot(slope)
	}
	return limit, err
}

// firstRoot scans for the first step size at which a function is not positive.
func (t *Tuner) firstRoot(slope search.Function) (float64, error) {
	next := t.unit * max(min(smallStep, t.chainGap/100), leastStep)
	var stable, unstable search.Sample
	for stable.X == 0 || unstable.X == 0 {
		if next < leastStep*t.unit || next > mostStep*t.unit && stable.X == 0 {
			return 0, nil
		} else if next > mostStep*t.unit {
			return 0, meanfield.Refuse("every step size up to %.3g is stable", next)
		}
		value, err := slope(next)
		if err != nil {
			return 0, err
		}
		// A gap of 0 before any other is only too small to resolve.
		if sample := (search.Sample{X: next, Value: value}); value > 0 {
			stable = sample
		} else if value < 0 || stable.X > 0 {
			unstable = sample
		}
		switch {
		case unstable.X > 0:
			next /= coarseRatio * coarseRatio
		case next < smallStep*t.unit:
			next *= coarseRatio * coarseRatio
		case next < coarseBelow*t.unit/fineRatio:
			next = min(next*coarseRatio, coarseBelow*t.unit)
		default:
			next *= fineRatio
		}
	}
	return search.SmoothRoot(slope, stable, unstable, limitTolerance*stable.X)
}

// Best returns the step size up to limit that leaves the least error at the
// horizon, and that error. It may have several minima, so it scans before it refines.
func (t *Tuner) Best(ctx context.Context, horizon int64, limit float64) (alpha, mse float64, err error) {
	const usualTrials, hopeless = 25, 100
	trials := 0
	errorAt := func(below float64) (float64, error) { // below is log(limit / alpha)
		trials++
		alpha, mse := limit*math.Exp(-below), 0.0
		m, err := t.model(ctx, alpha, "best step", float64(trials)/usualTrials)
		if err != nil {
			return 0, err
		}
		if err := m.findTruth(ctx); err != nil {
			return 0, err
		}
		err = m.evolve(ctx, 2, []int64{horizon}, func(_ int, bar, _ []float64) {
			if t.tried[alpha], mse = m.errors(bar), m.mse(bar); t.Measure != nil {
				mse = t.Measure(t.tried[alpha])
			}
		})
		if math.IsNaN(mse) {
			mse = math.Inf(1)
		}
		return mse, atStep(alpha, err)
	}
	spacing := math.Log(2)
	last := max(math.Log(limit/t.unit*float64(horizon)/idleTravel), 4*spacing)
	best := search.Sample{Value: math.Inf(1)}
	for below := 0.0; below <= last; below += spacing {
		value, err := errorAt(below)
		if err != nil {
			return 0, 0, err
		}
		if value < best.Value {
			best = search.Sample{X: below, Value: value}
		} else if value > hopeless*best.Value && below > best.X+2*spacing || value == 0 {
			break
		}
	}
	best, err = search.Around(errorAt, max(0, best.X-spacing), best.X+spacing, best, bestTolerance)
	return limit * math.Exp(-best.X), best.Value, err
}

// Errors returns all the errors at the horizon, for the step size that Best chose.
func (t *Tuner) Errors(alpha float64) Errors { return t.tried[alpha] }

func atStep(alpha float64, err error) error {
	if err != nil {
		return fmt.Errorf("at the step size %g: %w", alpha, err)
	}
	return nil
}
