package moments

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"

	"github.com/lurie-toolbox/lurie/core/moments/internal/krylov"
)

const (
	// A radius this far from 1 is found directly; a nearer one has to be inverted to keep its digits.
	wideGap = 0.05
	// A gap this near to the bound that the second moment gives leaves no room for another.
	pinned = 1e-6
	// The shift starts this share beyond that bound, and then moves to this share of its distance from an estimate.
	shiftMargin        = 0.03
	mostShifts         = 8
	mostInverseVectors = 150
	// meanWork bounds the multiply-adds of the search for the largest modulus: about a minute.
	meanWork = 2e11
)

// gapOf returns 1 − |1 + λ|, with all its digits.
func gapOf(lambda complex128) float64 { return -growthOfSquare(lambda) / (1 + cmplx.Abs(1+lambda)) }

// meanGap finds the slowest eigenvalue near 1 by inversion, and then looks for a larger one anywhere else.
func (op *operator) meanGap(ctx context.Context) (float64, error) {
	second, err := op.model.gap(ctx, 2)
	if err != nil {
		return 0, err
	}
	op.model.report("mean radius", 0)
	bound := second / (1 + math.Sqrt(1-second)) // |E x|² ≤ E|x|², so the mean's gap is no less
	search := krylov.RadiusSearch{Period: op.chain.Period, Budget: int(min(3e5, meanWork/float64((op.steps.v.Rows+op.nodes)*(op.dim+100))))}
	slow := math.NaN()
	if bound < wideGap && math.Abs(op.edge()) < wideGap {
		if slow, err = op.slowestMode(ctx, bound); err != nil {
			return 0, err
		}
		if slow <= bound+pinned*math.Abs(bound) {
			return slow, nil
		}
		// The other modes are the chain's, moved by no more than about a step.
		if mixing, err := op.model.mixingRate(ctx); err != nil || mixing+4*op.steps.maxSize < 1-slow {
			return slow, err
		}
		search.Floor = 1 - slow
	}
	apply := op.inContext(ctx)
	radius, err := krylov.Radius(op.space, func(dst, x []float64) error {
		err := apply(dst, x)
		krylov.Axpby(1, x, 1, dst)
		return err
	}, search)
	if search.Floor > 0 && radius == search.Floor {
		return slow, err
	}
	return 1 - radius, err
}

// slowestMode returns the least gap among the eigenvalues of D near 0, which is at least bound.
func (op *operator) slowestMode(ctx context.Context, bound float64) (float64, error) {
	shift := min(-bound, wideGap) + shiftMargin*max(math.Abs(bound), shiftMargin*op.unitOfGap())
	for range mostShifts {
		lambda, converged, err := op.invertAt(ctx, shift, bound)
		if err != nil || converged {
			return gapOf(lambda), err
		}
		shift = real(lambda) + max(shiftMargin*math.Abs(shift-real(lambda)), math.Abs(imag(lambda)), shiftMargin*shiftMargin*math.Abs(real(lambda)))
	}
	return 0, fmt.Errorf("%w: the slowest modes lie too close together", ErrNoConvergence)
}

// invertAt runs Arnoldi's method on (shift − D)⁻¹, and returns the Ritz value of D with the least gap.
func (op *operator) invertAt(ctx context.Context, shift, bound float64) (best complex128, converged bool, err error) {
	r, err := op.resolvent(ctx, shift)
	if err != nil {
		return 0, false, err
	}
	a := krylov.NewArnoldi(op.space, r.inverse(ctx, 1), op.space.Random())
	defer a.Release()
	// A mode that turns as it decays may be the slowest without being the
	// nearest, so the basis is given room for all that the average step has.
	enough, most := op.modesWithin(shift), min(2*op.dim+40, mostInverseVectors)
	for best = complex(-bound, 0); a.Steps() < most && !a.Invariant(); {
		if err := a.Extend(a.Steps() + 3 + a.Steps()/8); err != nil {
			return 0, false, err
		}
		pairs, err := a.Ritz()
		if err != nil {
			return 0, false, err
		}
		lambda, doubt := op.leastGap(pairs, shift, bound)
		if math.IsInf(doubt, 0) {
			continue
		}
		best = lambda
		gap := gapOf(best)
		exact := doubt <= 100*gapTolerance*max(math.Abs(gap), shiftMargin*op.unitOfGap())+roundingFloor*op.steps.size
		if exact && (a.Steps() >= min(enough, most) || a.Invariant() || gap <= bound+pinned*math.Abs(bound)) {
			return best, true, nil
		}
	}
	return best, false, nil
}

// leastGap picks among the Ritz values of (shift − D)⁻¹, and estimates the error of its choice.
func (op *operator) leastGap(pairs []krylov.Ritz, shift, bound float64) (best complex128, doubt float64) {
	largest := 0.0
	for _, p := range pairs {
		largest = max(largest, cmplx.Abs(p.Value))
	}
	doubt = math.Inf(1)
	for _, p := range pairs {
		size, lambda := cmplx.Abs(p.Value), complex(shift, 0)-1/p.Value
		own := (p.Residual + solveTolerance*largest) / (size * size)
		// A value that is less sure than its distance from the shift says nothing, nor does one past the bound.
		plausible := own*size < 0.1 && gapOf(lambda) >= bound-own-1e-3*math.Abs(bound)-op.steps.resolution() && cmplx.Abs(lambda) < 0.5
		if plausible && (math.IsInf(doubt, 0) || gapOf(lambda) < gapOf(best)) {
			best, doubt = lambda, own
		}
	}
	return best, doubt
}

// modesWithin returns a basis length that reaches every mode of the average step whose gap is near the least.
func (op *operator) modesWithin(shift float64) int {
	const spare = 10
	least, reach, count := math.Inf(1), 0.0, 0
	for _, value := range op.model.average.Values {
		least = min(least, gapOf(value))
	}
	for _, value := range op.model.average.Values {
		if gapOf(value) <= least+math.Abs(least)/2 {
			reach = max(reach, cmplx.Abs(value-complex(shift, 0)))
		}
	}
	for _, value := range op.model.average.Values {
		if cmplx.Abs(value-complex(shift, 0)) <= reach {
			count++
		}
	}
	return count + spare
}
