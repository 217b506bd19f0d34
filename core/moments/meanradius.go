package moments

import (
	"context"
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	// From this gap on, powers of T separate the eigenvalues within a budget of applications.
	plainGap, plainBudget, plainTolerance = 3e-4, 4000, 1e-11
	// For the mean on a fast chain, where solves are cheap, powers are the better way only from the
	// first of these gaps. Below the second they do not give enough of its digits.
	wideGap, leastByPowers = 0.003, 1e-5
	// A gap this near to the bound that the second moment gives leaves no room for another.
	pinned = 1e-6
	// Unless slow modes turn, an eigenvalue this near to the bound is taken as the slowest.
	nearlyPinned = 3e-3
	// The shift starts this share beyond the bound, and then moves to this share of its distance from an estimate.
	shiftMargin                    = 0.03
	mostShifts, mostInverseVectors = 8, 150
	// meanTolerance is the estimated relative error at which an eigenvalue is accepted. Solves to
	// nearTolerance are enough for that when it lies much nearer to the shift than to 0, as it mostly does.
	meanTolerance, nearTolerance = 3e-7, 1e-7
	// The last search by powers may take so many applications and multiply-adds: about a minute.
	meanBudget, meanWork = 3e5, 1e12
)

// gapOf returns 1 − |1 + λ|, with all its digits.
func gapOf(lambda complex128) float64 { return -growthOfSquare(lambda) / (1 + cmplx.Abs(1+lambda)) }

// meanBound returns the least that the mean's gap can be, since |E x|² ≤ E|x|². The second moment's gap is found first.
func (m *Model) meanBound() float64 { return m.gaps[2] / (1 + math.Sqrt(1-m.gaps[2])) }

// wideGap finds by powers a radius that is expected to be well away from 1.
func (op *operator) wideGap(ctx context.Context) (float64, error) {
	expected, least := max(math.Abs(op.estimate), op.unitOfGap()), plainGap
	if op.order == 1 {
		if expected = math.Abs(op.model.meanBound()); !math.IsInf(op.chain.Memory(), 0) {
			least = wideGap
		}
	}
	if expected < least {
		return 0, errElsewhere
	}
	return op.gapByPowers(ctx, 0, plainBudget)
}

// gapByPowers returns 1 − ρ(T), given the gap of a mode that is known to occur, or 0.
func (op *operator) gapByPowers(ctx context.Context, known float64, budget int) (float64, error) {
	floor := (1 - known) * indicator(known != 0)
	search := krylov.RadiusSearch{Period: op.chain.Period, Floor: floor, Tolerance: plainTolerance, Budget: budget, Vectors: basisLength(op.space.Length)}
	radius, err := krylov.Radius(op.space, op.shifted(ctx, 1), search)
	// Near the largest stable step the gap is far less than expected, and its digits need a finer tolerance.
	if gap := math.Abs(1 - radius); err == nil && op.order == 2 && gap < leastByPowers {
		search.Tolerance = plainTolerance*gap/leastByPowers + roundingFloor
		radius, err = krylov.Radius(op.space, op.shifted(ctx, 1), search)
	}
	switch {
	case err == nil && known != 0 && radius == floor:
		return known, nil // with all its digits
	case err == nil && math.Abs(1-radius) < leastByPowers && op.order == 1:
		return 0, errElsewhere
	}
	return 1 - radius, err
}

// meanGap finds the slowest eigenvalue near 1 by inversion, and then looks for a larger one anywhere else.
func (op *operator) meanGap(ctx context.Context) (float64, error) {
	bound := op.model.meanBound()
	slow, err := op.slowestMode(ctx, bound)
	if err != nil || slow <= bound+pinned*math.Abs(bound) {
		return slow, err
	}
	// The other modes are the chain's, moved by no more than about a step.
	if mixing, err := op.chain.MixingRate(ctx); err != nil || mixing+4*op.steps.maxSize < 1-slow {
		return slow, err
	}
	return op.gapByPowers(ctx, slow, int(min(meanBudget, meanWork/op.work())))
}

// slowestMode returns the least gap among the eigenvalues of D near 0, which is at least bound.
func (op *operator) slowestMode(ctx context.Context, bound float64) (float64, error) {
	shift := min(-bound+shiftMargin*max(math.Abs(bound), shiftMargin*op.unitOfGap()), wideGap)
	// A mode that turns faster than it decays may be the slowest without being the nearest. From further off, it is less so.
	edge, turn := op.edge(), 0.0
	for _, z := range op.model.average.Values {
		if real(z) > edge-math.Abs(edge)/2 && imag(z) > math.Abs(edge)/2 {
			turn = max(turn, imag(z))
		}
	}
	tolerance := nearTolerance
	if turn > 0 {
		shift, tolerance = shift+min(turn, wideGap), solveTolerance
	}
	for range mostShifts {
		lambda, converged, err := op.invertAt(ctx, shift, bound, tolerance)
		if err != nil || converged {
			return gapOf(lambda), err
		}
		tolerance = solveTolerance
		shift = real(lambda) + max(shiftMargin*math.Abs(shift-real(lambda)), math.Abs(imag(lambda)), shiftMargin*shiftMargin*math.Abs(real(lambda)))
	}
	return 0, fmt.Errorf("%w: the slowest modes lie too close together", ErrNoConvergence)
}

// invertAt runs Arnoldi's method on (shift − D)⁻¹, and returns the Ritz value of D with the least gap.
func (op *operator) invertAt(ctx context.Context, shift, bound, tolerance float64) (best complex128, converged bool, err error) {
	inverse, _, err := op.inverse(ctx, shift, 1, tolerance, 0)
	if err != nil {
		return 0, false, err
	}
	r, err := op.resolvent(ctx, shift)
	if err != nil {
		return 0, false, err
	}
	start := op.space.Random()
	for range 2 { // the preconditioner favours the slow modes nearly as the inverse does, at a fraction of the cost
		r.precondition(start)
		floats.Scale(1/krylov.Norm(start), start)
	}
	a := krylov.NewArnoldi(op.space, inverse, start)
	defer a.Release()
	enough, most := op.modesWithin(shift), min(2*op.dim+40, mostInverseVectors)
	for best = complex(-bound, 0); a.Steps() < most && !a.Invariant(); {
		if err := a.Extend(a.Steps() + 1 + a.Steps()/6); err != nil {
			return 0, false, err
		}
		pairs, err := a.Ritz()
		if err != nil {
			return 0, false, err
		}
		lambda, estimate := op.leastGap(pairs, shift, bound, tolerance)
		if math.IsInf(estimate, 0) {
			continue
		}
		best = lambda
		gap := gapOf(best)
		accurate := estimate <= meanTolerance*max(math.Abs(gap), shiftMargin*op.unitOfGap())+roundingFloor*op.steps.size
		room := (gap - bound) / math.Abs(bound) // for a slower mode that the basis has not yet found
		if accurate && (a.Steps() >= min(enough, most) || a.Invariant() || room <= pinned || room <= nearlyPinned && tolerance == nearTolerance) {
			return best, true, nil
		}
	}
	return best, false, nil
}

// leastGap picks among the Ritz values of (shift − D)⁻¹, and estimates the error of its choice.
func (op *operator) leastGap(pairs []krylov.Ritz, shift, bound, tolerance float64) (best complex128, estimate float64) {
	largest := 0.0
	for _, p := range pairs {
		largest = max(largest, cmplx.Abs(p.Value))
	}
	estimate = math.Inf(1)
	for _, p := range pairs {
		size, lambda := cmplx.Abs(p.Value), complex(shift, 0)-1/p.Value
		own := (p.Residual + tolerance*largest) / (size * size)
		// A value that is less sure than its distance from the shift says nothing, nor does one past the bound.
		plausible := own*size < 0.1 && gapOf(lambda) >= bound-own-1e-3*math.Abs(bound)-op.steps.resolution() && cmplx.Abs(lambda) < 0.5
		if plausible && (math.IsInf(estimate, 0) || gapOf(lambda) < gapOf(best)) {
			best, estimate = lambda, own*p.Condition
		}
	}
	return best, estimate
}

// modesWithin returns a basis length that reaches every mode of the average step whose gap is near the least.
func (op *operator) modesWithin(shift float64) int {
	const spare = 4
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
