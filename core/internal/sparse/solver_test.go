package sparse

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// pattern returns a matrix with the given columns in each row, and no values yet.
func pattern(n int, columns func(row int) []int) *Matrix {
	a := new(Matrix)
	a.Reset(n, 0)
	for i := range n {
		row := append(columns(i), i)
		slices.Sort(row)
		for _, j := range slices.Compact(row) {
			a.Append(int32(j), 0)
		}
		a.EndRow()
	}
	return a
}

// markov sets a to I − γP for a random P.
func markov(a *Matrix, gamma float64, random *rand.Rand) {
	for i := range a.Rows() {
		columns, values := a.Row(i)
		for k := range values {
			values[k] = 0.1 + random.Float64()
		}
		floats.Scale(-gamma/floats.Sum(values), values)
		values[slices.Index(columns, int32(i))]++
	}
}

func checkSolves(t *testing.T, a *Matrix, s *Solver, random *rand.Rand) {
	t.Helper()
	if !s.Factor() {
		t.Fatal("the matrix was taken for singular")
	}
	b, image := make([]float64, a.Rows()), make([]float64, a.Rows())
	for i := range b {
		b[i] = random.NormFloat64()
	}
	x, y := slices.Clone(b), slices.Clone(b)
	if !s.Solve(x, false) || !s.Solve(y, true) {
		t.Fatal("a solve failed")
	}
	if a.MulVec(image, x); floats.Distance(image, b, math.Inf(1)) > 1e-10*dense.Largest(x) {
		t.Errorf("|Ax − b| = %g", floats.Distance(image, b, math.Inf(1)))
	}
	if a.MulVecT(image, y); floats.Distance(image, b, math.Inf(1)) > 1e-10*dense.Largest(y) {
		t.Errorf("|Aᵀy − b| = %g", floats.Distance(image, b, math.Inf(1)))
	}
}

func grid(side int) *Matrix {
	n := side * side
	return pattern(n, func(i int) []int { return []int{max(i-1, 0), min(i+1, n-1), max(i-side, 0), min(i+side, n-1)} })
}

// Random values have a weak diagonal, so each new set of them needs new pivots.
func TestPivoting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 150 {
		n, width := 1+random.IntN(120), 1+random.IntN(3)*random.IntN(20)
		a := pattern(n, func(int) []int { return append(random.Perm(n)[:min(n, width)], 0) })
		s := NewSolver(a, math.Inf(1))
		for range 3 {
			for k := range a.Values {
				a.Values[k] = random.NormFloat64()
			}
			checkSolves(t, a, s, random)
			markov(a, 0.99, random)
			checkSolves(t, a, s, random)
		}
	}
}

func TestEachPatternGetsItsMethod(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for name, c := range map[string]struct {
		a       *Matrix
		maxFill int // 0 for too costly
	}{
		"grid":   {grid(50), 100_000}, // 250,000 in the natural order
		"stages": {pattern(5000, func(i int) []int { return []int{max(i-1, 0), max(i-2, 0)} }), 10_000},
		"reset":  {pattern(5000, func(i int) []int { return []int{0, 1, min(i+1, 4999)} }), 25_000},
		"mixing": {pattern(3000, func(int) []int { return []int{random.IntN(3000), random.IntN(3000), random.IntN(3000)} }), 0},
	} {
		t.Run(name, func(t *testing.T) {
			markov(c.a, 0.9999, random)
			s := NewSolver(c.a, 1000*float64(len(c.a.Columns)))
			if (s == nil) != (c.maxFill == 0) {
				t.Fatalf("the solver is %v", s)
			} else if s == nil {
				return
			}
			checkSolves(t, c.a, s, random)
			if f := s.sparse; f != nil && len(f.lower.Values)+len(f.upper.Values) > c.maxFill {
				t.Errorf("the factors have %d entries", len(f.lower.Values)+len(f.upper.Values))
			}
		})
	}
}

func TestSingularAndNaNFail(t *testing.T) {
	for _, a := range []*Matrix{grid(3), grid(12)} {
		for _, bad := range []float64{0, math.NaN()} {
			markov(a, 0.5, rand.New(rand.NewPCG(7, 8)))
			s := NewSolver(a, math.Inf(1))
			s.Factor()
			_, values := a.Row(4)
			floats.Scale(bad, values)
			if s.Factor() && s.Solve(slices.Repeat([]float64{1}, a.Rows()), false) {
				t.Errorf("solved %d equations with a row of %v", a.Rows(), bad)
			}
		}
	}
}
