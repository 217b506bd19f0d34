package moments

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
	"github.com/lurie-toolbox/lurie/core/moments/internal/krylov"
)

const (
	// gapByGrowth is given some seconds' work before inversion is tried, and a minute's after.
	briefGrowth, longGrowth = 1e11, 1e12
	// It ends when the estimates from two runs, one twice as long as the other, agree to this share.
	growthTolerance = 3e-6
)

// gapByGrowth watches how fast unsplit second moments grow under plain steps. It is slow, but it is
// the one way that finds a repeated eigenvalue, which any Krylov method's rounding would scatter.
func (op *operator) gapByGrowth(ctx context.Context, work float64) (float64, error) {
	op = op.model.operator(shape{order: 2, unsplit: true})
	identity := make([]float64, op.width)
	dense.AddIdentity(identity, op.dim, 1)
	x, next := op.from(slices.Repeat([]float64{1 / float64(op.nodes)}, op.nodes), identity), op.space.Get()
	defer op.space.Put(x, next)
	step := op.shifted(ctx, 1)

	// The logarithm of the size is k log ρ + m log k + c. Each run doubles k, so m adds the same to each.
	// The first estimate takes m as 0 and settles soonest. The second allows for it, and
	// the third extrapolates that one, whose error falls fourfold with each run.
	last, before := math.NaN(), [3]float64{math.NaN(), math.NaN(), math.NaN()}
	for k, run := 0, op.chain.Period; float64(k+run)*op.work() <= work; k, run = k+run, k+run {
		growth := 0.0
		for range run {
			if err := step(next, x); err != nil {
				return 0, err
			}
			size := dense.Trace(next, op.dim)
			if size <= 0 {
				return 1, nil
			}
			krylov.Axpby(1/size, next, 0, x)
			growth += math.Log(size)
		}
		gaps := [3]float64{-math.Expm1(growth / float64(run)), -math.Expm1(2 * (growth - last) / float64(run))}
		gaps[2] = (4*gaps[1] - before[1]) / 3
		for i, gap := range gaps {
			// Early on, a mode that is not yet in view may be about to take over.
			if math.Abs(gap)*float64(k) > deadAfter && math.Abs(gap-before[i]) <= growthTolerance*math.Abs(gap) {
				return gap, nil
			}
		}
		last, before = growth, gaps
	}
	return 0, fmt.Errorf("%w: the largest eigenvalues are repeated or lie too close together", ErrNoConvergence)
}
