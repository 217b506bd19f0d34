package search

import (
	"math"
	"testing"
)

func TestInsideFindsTheLeast(t *testing.T) {
	for name, c := range map[string]struct {
		f     func(float64) float64
		want  float64
		calls int
	}{
		"smooth":  {func(x float64) float64 { return math.Cosh(x - 0.7) }, 0.7, 10},
		"kink":    {func(x float64) float64 { return max(0.3-x, 9*(x-0.3)) }, 0.3, 30},
		"end":     {func(x float64) float64 { return -x }, 1, 25},
		"plateau": {func(x float64) float64 { return -math.Log(max(0, x*(0.02-x))) }, 0.01, 25},
	} {
		calls := 0
		got, _ := Inside(func(x float64) (float64, error) { calls++; return c.f(x), nil }, 0, 1, 1e-4)
		if math.Abs(got.X-c.want) > 1e-4 || calls > c.calls {
			t.Errorf("%s: found %v in %d calls, want %v in %d", name, got.X, calls, c.want, c.calls)
		}
	}
}
