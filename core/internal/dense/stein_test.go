package dense

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// The residual of X − MᵀXM = C shows the solution, here for a slow and far from normal M.
func TestSteinByDoubling(t *testing.T) {
	m, c := mat.NewDense(2, 2, []float64{0.999, 50, 0, -0.3}), []float64{1, 2, -3, 4}
	s := NewStein(2)
	for _, transposed := range []bool{false, true} {
		x := slices.Clone(c)
		if !s.Factor(m.RawMatrix().Data) {
			t.Fatal("a stable matrix was refused")
		}
		s.Solve(x, transposed)
		var image mat.Dense
		if image.Product(m.T(), mat.NewDense(2, 2, x), m); transposed {
			image.Product(m, mat.NewDense(2, 2, x), m.T())
		}
		if floats.Sub(x, image.RawMatrix().Data); !floats.EqualApprox(x, c, 1e-8) {
			t.Errorf("got the right side %v", x)
		}
		if s.Factor([]float64{0, 1, -1, 0}) || s.Factor([]float64{2, 0, 0, 0}) {
			t.Error("a matrix that is not stable was accepted")
		}
	}
}

func TestContracts(t *testing.T) {
	for _, c := range []struct {
		m    []float64
		want bool
	}{
		{[]float64{0.999999, 1e6, 0, 0.999999}, true},
		{[]float64{0, 1e9, 0, 0}, true},
		{[]float64{0.6, -0.79, 0.79, 0.6}, true},
		{[]float64{0.6, -0.81, 0.81, 0.6}, false},
		{[]float64{1, 0, 0, 0.5}, false},
		{[]float64{math.NaN(), 0, 0, 0}, false},
	} {
		if got := Contracts(slices.Clone(c.m), make([]float64, 4), 2); got != c.want {
			t.Errorf("Contracts(%v) = %v", c.m, got)
		}
	}
}
