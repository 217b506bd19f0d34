package lagrangian

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
)

// Solve runs a solver on a problem that has passed Validate. A run that does not
// converge is a Result that says so. An error is a [Refusal], or comes from ctx or
// the problem's callbacks.
func Solve(ctx context.Context, p *constrained.Problem, settings Settings) (*Result, error) {
	settings, err := settings.resolve(p)
	if err != nil {
		return nil, err
	}
	if settings.Restarts == 0 {
		return solveFrom(ctx, p, settings, 0)
	}
	return bestOfStarts(ctx, p, settings)
}

func solveFrom(ctx context.Context, p *constrained.Problem, settings Settings, start int) (*Result, error) {
	r, err := newRun(ctx, p, settings, start)
	if err != nil {
		return nil, err
	}
	if start > 0 {
		r.scatter(start)
	}
	result := r.result(r.solve())
	result.Settings, result.Start = settings, start
	return result, r.failure()
}

// scatter moves θ at random, by about 1, 2, 4 or 8 times its size or the step scale.
func (r *run) scatter(start int) {
	random, spread := r.random(), float64(int(1)<<((start-1)%4))
	for i := r.m; i < len(r.at.z); i++ {
		r.at.z[i] += spread * max(r.scale, math.Abs(r.at.z[i])) * random.NormFloat64()
	}
}

// random returns the generator of this start, whose numbers depend on no other start.
func (r *run) random() *rand.Rand {
	if r.generator == nil {
		r.generator = rand.New(rand.NewPCG(r.settings.Seed, uint64(r.start)))
	}
	return r.generator
}

func bestOfStarts(ctx context.Context, p *constrained.Problem, settings Settings) (*Result, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	starts, grain := settings.Restarts+1, 1
	if p.Derivatives != constrained.FromGraph {
		grain = starts // calls must not overlap
	}
	var best *Result
	var ended int
	var lock sync.Mutex
	parallel.For(starts, grain, func(from, to int) {
		for start := from; start < to && ctx.Err() == nil; start++ {
			result, err := solveFrom(ctx, p, settings, start)
			if err != nil {
				stop(err)
				return
			}
			lock.Lock()
			if best == nil || slices.Compare(result.rank(), best.rank()) > 0 {
				best = result
			}
			if ended++; settings.Progress != nil {
				settings.Progress(float64(ended) / float64(starts))
			}
			lock.Unlock()
		}
	})
	return best, context.Cause(ctx)
}

// rank orders results totally, so the best does not depend on which ends first.
// The objective of a point that breaks the constraints means nothing.
func (r *Result) rank() []float64 {
	standing := 0.0
	if r.Status == Converged {
		standing = 2
	} else if max(r.Residual, r.Violation) <= math.Sqrt(r.Settings.Tolerance) {
		standing = 1
	}
	return []float64{standing, r.Objective, -float64(r.Start)}
}

// solve runs the chosen solver from r.at.
func (r *run) solve() Status {
	s := &r.settings
	if s.Solver == Unrolled {
		return r.anneal(r.newUnrolling().solve)
	}
	if !r.findFixedPoint() {
		return NoFixedPoint
	}
	r.farthest *= max(1, dense.Largest(r.at.z))
	if s.Step > 0 {
		r.route.Metric = ConstantSteps
		return r.methodOfMultipliers(r.newConstantSteps().solve)
	}
	return r.anneal(func() Status { return r.methodOfMultipliers(r.ascend) })
}
