package sdp

import (
	"math"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

const (
	// termRounding bounds the relative error of one term of S: half a unit in the last
	// place for the coefficient, and as much again for each of its product and sum.
	termRounding = 3 * 0x1p-53
	// twofoldRounding does so in twofold precision.
	twofoldRounding = 0x1p-103
)

// An errorBound bounds, cell by cell, the errors that rebasing has left in an unknown's A and B.
type errorBound struct{ a, b matrix }

// roundingBound bounds the error that rounding puts into the slack, as a share of the
// slack itself. Below 1, a feasible iterate is feasible in exact arithmetic.
func (s *solver) roundingBound() (worst float64) {
	errors, gamma := s.one, math.Abs(s.gamma-s.origin)
	for i, v := range s.s {
		errors[i] = termRounding * math.Abs(v)
	}
	s.a.addSizesTo(errors, termRounding, s.x)
	s.b.addSizesTo(errors, termRounding*gamma, s.x)
	for i, d := range s.errorBounds {
		kernel.Axpy(math.Abs(s.x[i]), d.a, errors)
		kernel.Axpy(math.Abs(s.x[i])*gamma, d.b, errors)
	}
	for i, v := range errors[:s.scalars] {
		raise(&worst, v/s.s[i])
	}
	for _, at := range s.dense {
		// An error in cell (i, j) weighs in the frame as the rows i and j of W do.
		n, sum := at.size, 0.0
		weights := s.square[:n]
		for i := range weights {
			weights[i] = norm(at.of(s.w)[i*n:][:n])
		}
		for i, weight := range weights {
			sum += weight * kernel.Dot(weights, at.of(errors)[i*n:])
		}
		raise(&worst, sum)
	}
	return worst
}

// errorsInFrame returns the error bounds of the unknowns once their matrices are in
// the frame, and γ is measured from the iterate's.
func (s *solver) errorsInFrame() []errorBound {
	errorBounds := make([]errorBound, s.unknowns)
	for i := range errorBounds {
		s.allocate(&errorBounds[i].a, &errorBounds[i].b)
	}
	for i, old := range s.errorBounds {
		copy(errorBounds[i].a, old.a)
		copy(errorBounds[i].b, old.b)
	}
	for _, t := range s.a.terms {
		errorBounds[t.unknown].a[t.cell] += twofoldRounding * math.Abs(t.value)
	}
	for _, t := range s.b.terms {
		errorBounds[t.unknown].b[t.cell] += twofoldRounding * math.Abs(t.value)
	}
	left, right := s.one, s.two
	for i := range left {
		left[i], right[i] = math.Abs(s.wT[i]), math.Abs(s.w[i])
	}
	for _, d := range errorBounds {
		kernel.Axpy(math.Abs(s.gamma-s.origin), d.b, d.a)
		s.sandwich(d.a, left, d.a, right, dense.Lower)
		s.sandwich(d.b, left, d.b, right, dense.Lower)
	}
	return errorBounds
}

// errorBound returns the error bound of a column, given those of the old unknowns.
func (c column) errorBound(old []errorBound) (d errorBound) {
	carve(len(old[0].a), &d.a, &d.b)
	for i, weight := range c.weights {
		if weight.hi != 0 {
			kernel.Axpy(math.Abs(weight.hi), old[i].a, d.a)
			kernel.Axpy(math.Abs(weight.hi), old[i].b, d.b)
		}
	}
	return d
}
