package search

import (
	"errors"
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

// A linear solve fails where its matrix is singular to rounding, which is where a fast search would land.
func TestSmoothRootKeepsClearOfTheRoot(t *testing.T) {
	const tolerance, trials = 1e-7, 1000
	for k := range trials {
		root, bend := 1+0.5*(float64(k)+0.37)/trials, 3*math.Sin(float64(k))
		value := func(x float64) float64 { return (root - x) * math.Exp(bend*x) }
		got, err := SmoothRoot(func(x float64) (float64, error) {
			if math.Abs(x-root) < tolerance/100 {
				return 0, errors.New("singular")
			}
			return value(x), nil
		}, Sample{1, value(1)}, Sample{1.5, value(1.5)}, tolerance)
		if err != nil || math.Abs(got-root) > tolerance {
			t.Errorf("the root is %v under the bend %v, but got %v, %v", root, bend, got, err)
		}
	}
}
