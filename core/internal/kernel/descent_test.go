package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func TestDescentAgreesWithItsPlainTwin(t *testing.T) {
	source := rand.New(rand.NewPCG(1, 2))
	for width := 1; width < 30; width++ {
		s, row, next := NewDescent(width, 0.9, float64(width%2)), make([]float64, width), make([]float64, width)
		for j := range row {
			s.X[j], s.D[j], row[j], next[j] = source.NormFloat64(), source.NormFloat64(), source.NormFloat64(), source.NormFloat64()
		}
		x, d := slices.Clone(s.X), slices.Clone(s.D)
		got, want := []float64{s.Step(2, -0.3, row, next)}, []float64{descendGo(x, d, row, next, s.Keep, s.Cut, 2, -0.3)}
		if got, want := slices.Concat(got, s.X, s.D), slices.Concat(want, x, d); !floats.EqualApprox(got, want, 1e-13) {
			t.Errorf("width %d: got %v, want %v", width, got, want)
		}
	}
}
