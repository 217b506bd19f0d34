package krylov

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// The second equation is a million times the first in size. Past the limit, the step ends on it.
func TestConjugateGradient(t *testing.T) {
	apply := func(dst, v []float64) bool {
		dst[0], dst[1] = 2*v[0]+v[1], v[0]+1e6*v[1]
		return true
	}
	for _, precondition := range []func(dst, r []float64){nil, func(dst, r []float64) { dst[0], dst[1] = r[0]/2, r[1]/1e6 }} {
		c, x := ConjugateGradient{Tolerance: 1e-12, Steps: 5, Precondition: precondition}, []float64{5, 3 - 1e6}
		if !c.Solve(apply, x) || !floats.EqualApprox(x, []float64{3, -1}, 1e-6) {
			t.Errorf("got %v", x)
		}
		if c.Limit, x = 2, []float64{5, 3 - 1e6}; c.Solve(apply, x) || math.Abs(dense.Largest(x)-2) > 1e-12 {
			t.Errorf("within 2, got %v", x)
		}
	}
}
