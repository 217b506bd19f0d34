package moments

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

// For any matrix, T^k is the mean of the Chebyshev polynomial C_j(T), where j is the distance that k steps of
// a fair coin's walk end from their start. If the eigenvalues of T lie near the real axis, as on a grid, then
// C_j(T) x hardly grows, and the sum can stop after about 7 √k terms. Those take three vectors and no basis.

// chebyshev visits the lifted X̄ of a stable system at each of the targets. It gives up if the terms grow, or the sum cancels.
func (op *operator) chebyshev(ctx context.Context, targets []int64, visit visitor) error {
	const tolerance, mostGrowth = finalTolerance / 10, 1e3
	const fastChain = 0.9 // below this rate a Krylov space soon forgets the chain's modes, and is the shorter way
	if rate, err := op.chain.MixingRate(ctx); err != nil || rate < fastChain {
		return cmp.Or(err, errElsewhere)
	}
	op.unit = max(krylov.Norm(op.model.x0), op.steps.maxStep, leastUnit)
	x, before, next := op.start(), op.space.Zero(), op.space.Get()
	defer func() { op.space.Put(x, before, next) }()
	for block := range slices.Chunk(x, op.width) {
		op.rescaleX(block, 1/op.unit)
	}
	last := targets[len(targets)-1]
	law, step := walkLaw(last), op.shifted(ctx, 1)
	bars, sizes := [][]float64{slices.Clone(op.bar(x))}, []float64{krylov.Norm(x)}
	sum, tail := make([]float64, op.width), 0.0
	for j := 0; ; j++ {
		if j < len(law) && law[j] > 0 {
			floats.AddScaled(sum, law[j], bars[j])
			// Well past √k the law falls so fast that all later terms come to a few times this one.
			if tail = law[j] * sizes[j] * float64(last-int64(j)) / float64(j); tail <= tolerance*op.size(sum) {
				break
			}
		}
		if j >= len(law) || !(sizes[j] <= mostGrowth*sizes[0]) {
			return errElsewhere
		}
		if err := step(next, x); err != nil {
			return err
		}
		krylov.Axpby(float64(min(j+1, 2)), next, -1, before)
		x, before = before, x
		bars, sizes = append(bars, slices.Clone(op.bar(x))), append(sizes, krylov.Norm(x))
	}
	for i, k := range targets {
		law = walkLaw(k)
		law = law[:min(len(law), len(bars))]
		krylov.Combine(sum, 0, law, bars)
		if rounding := dense.Epsilon * float64(k) * floats.Dot(law, sizes[:len(law)]); !(rounding <= tolerance*op.size(sum)) && k > 0 {
			return errElsewhere
		}
		op.rescaleX(sum, op.unit)
		visit(i, sum)
	}
	return nil
}

// walkLaw returns the chance that k fair steps of ±1 end at each distance from their start, as far as it matters.
func walkLaw(k int64) []float64 {
	law := make([]float64, 1+min(k, int64(12*math.Sqrt(float64(k)))))
	for j, chance := k%2, 1.0; j < int64(len(law)); j, chance = j+2, chance*float64(k-j)/float64(k+j+2) {
		law[j] = chance
	}
	law[0] /= 2
	floats.Scale(1/floats.Sum(law), law)
	return law
}

func (op *operator) size(bar []float64) float64 { return dense.Trace(bar, op.steps.width) }
