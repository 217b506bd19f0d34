package moments

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

// For any matrix, T^k is the mean of the Chebyshev polynomial C_j(T), where j is the distance that k steps of
// a fair coin's walk end from their start. If the eigenvalues of T lie near the real axis, as on a grid, then
// C_j(T) x hardly grows, and the sum can stop after about 7 √k terms. Those take three vectors and no basis.

// chebyshev visits the lifted X̄ of a stable system at each of the targets. It gives up if the terms grow, or the sum cancels.
func (op *operator) chebyshev(ctx context.Context, targets []int64, visit visitor) error {
	const (
		mostGrowth = 1e3
		fastChain  = 0.9 // below this rate a Krylov space soon forgets the chain's modes, and is the shorter way
	)
	if rate, err := op.chain.MixingRate(ctx); err != nil || rate < fastChain {
		return cmp.Or(err, errElsewhere)
	}
	op.unit = max(krylov.Norm(op.model.x0), op.steps.maxStep, leastUnit)
	x, before, next := op.start(), op.space.Zero(), op.space.Get()
	defer func() { op.space.Put(x, before, next) }()
	for block := range slices.Chunk(x, op.width) {
		op.rescaleX(block, 1/op.unit)
	}
	var bars [][]float64 // X̄ of each term
	var sizes []float64
	last, sum := targets[len(targets)-1], make([]float64, op.width)
	for law := walkLaw(last); ; x, before = before, x {
		j := len(bars)
		bars, sizes = append(bars, slices.Clone(op.bar(x))), append(sizes, krylov.Norm(x))
		if !(sizes[j] <= mostGrowth*sizes[0]) {
			return errElsewhere
		}
		if floats.AddScaled(sum, law[j], bars[j]); tail(law, sizes, last) <= finalTolerance/10*op.model.mse(sum) {
			break
		}
		if err := op.shifted(ctx, 1)(next, x); err != nil {
			return err
		}
		krylov.Axpby(float64(min(j+1, 2)), next, -1, before)
	}
	for i, k := range targets {
		law := walkLaw(k)
		kept := law[:min(len(law), len(bars))]
		krylov.Combine(sum, 0, kept, bars)
		rounding := dense.Epsilon * float64(k) * kernel.Dot(kept, sizes)
		if !(rounding+tail(law, sizes, k) <= finalTolerance*op.model.mse(sum)) {
			return errElsewhere
		}
		op.rescaleX(sum, op.unit)
		visit(i, sum)
	}
	return nil
}

// tail estimates the terms of T^k past those whose sizes are given. From j on, the law falls by a factor of e in k/j places.
func tail(law, sizes []float64, k int64) float64 {
	j := len(sizes)
	if j >= len(law) {
		return 0
	}
	return slices.Max(law[j:min(j+2, len(law))]) * sizes[j-1] * (1 + float64(k)/float64(j))
}

// walkLaw returns the chance that k fair steps of ±1 end at each distance from their start, as far as that is above 1e-36.
func walkLaw(k int64) []float64 {
	law := make([]float64, 1+min(k, int64(13*math.Sqrt(float64(k)))))
	for j, chance := k%2, 1.0; j < int64(len(law)); j, chance = j+2, chance*float64(k-j)/float64(k+j+2) {
		law[j] = chance
	}
	law[0] /= 2
	floats.Scale(1/floats.Sum(law), law)
	return law
}
