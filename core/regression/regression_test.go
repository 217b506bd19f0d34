package regression_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/regression"
)

func Example() {
	p := regression.Problem{Rows: input.Rows{Count: 2, Width: 1, Values: []float64{1, 2}}, Labels: []float64{1, 3}, Lambda: 2}
	x, _ := p.Minimize(context.Background())
	fmt.Printf("x* = %.4g, curvature from %.4g to %.4g\n", x[0], p.LeastCurvature()+p.Lambda, p.GreatestCurvature()+p.Lambda)
	// Output: x* = 1, curvature from 7 to 10
}

// random returns the same problem dense and sparse, with features in units up to 10^spread apart.
func random(r *rand.Rand, loss regression.Loss, spread float64) (dense, sparse *regression.Problem) {
	n, width := 1+r.IntN(30), 1+r.IntN(8)
	dense = &regression.Problem{Rows: input.Rows{Count: n, Width: width}, Loss: loss, Lambda: math.Pow(10, -spread*r.Float64())}
	rows, units := input.Rows{Count: n, Width: width, Starts: []int{0}}, make([]float64, width)
	for j := range units {
		units[j] = math.Pow(10, spread*(r.Float64()-0.5))
	}
	for range n {
		for j, unit := range units {
			x := 0.0
			if r.IntN(4) > 0 {
				x = unit * r.NormFloat64()
				rows.Values, rows.Columns = append(rows.Values, x), append(rows.Columns, int32(j))
			}
			dense.Rows.Values = append(dense.Rows.Values, x)
		}
		rows.Starts, dense.Labels = append(rows.Starts, len(rows.Values)), append(dense.Labels, float64(2*r.IntN(2)-1))
	}
	return dense, &regression.Problem{Rows: rows, Labels: dense.Labels, Loss: loss, Lambda: dense.Lambda}
}

func TestGradientAgainstFiniteDifferences(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for trial := range 20 {
		dense, sparse := random(r, regression.Loss(trial%2), 1)
		x, got := make([]float64, dense.Rows.Width), make([]float64, dense.Rows.Width)
		for j := range x {
			x[j] = r.NormFloat64()
		}
		sparse.Gradient(got, x, sparse.Lambda)
		if want := fd.Gradient(nil, dense.Objective, x, &fd.Settings{Formula: fd.Central}); !floats.EqualApprox(got, want, 1e-6) {
			t.Errorf("trial %d: got %v, want %v", trial, got, want)
		}
		want := 0.0
		for i := range dense.Labels {
			row, _ := dense.Rows.Row(i)
			term := regression.Problem{Rows: input.Rows{Count: 1, Width: len(x), Values: row}, Labels: dense.Labels[i : i+1], Loss: dense.Loss}
			term.Gradient(got, x, dense.Lambda)
			want += floats.Dot(got, got) / float64(dense.Rows.Count)
		}
		if got := sparse.GradientNoise(x, 0); got < want || !scalar.EqualWithinRel(got, want, 1e-10) {
			t.Errorf("trial %d: the mean square is %v, want %v", trial, got, want)
		}
	}
}

// By strong convexity g − g* is at most |∇g|²/(2λ). The part of ∇g that rounding x alone can cause is left out.
func TestMinimizerAtExtremeScales(t *testing.T) {
	r := rand.New(rand.NewPCG(2, 2))
	for trial := range 2000 {
		dense, sparse := random(r, regression.Loss(trial%2), 8)
		p := dense
		if trial%4 > 1 {
			p = sparse
		}
		x, err := p.Minimize(t.Context())
		if err != nil {
			t.Fatalf("trial %d: %v", trial, err)
		}
		gradient := make([]float64, len(x))
		p.Gradient(gradient, x, p.Lambda)
		for i := range p.Labels {
			row, _ := dense.Rows.Row(i)
			rounding := 0x1p-52 * floats.Norm(floats.MulTo(make([]float64, len(x)), row, x), 1) / float64(p.Rows.Count)
			for j, a := range row {
				gradient[j] = max(0, math.Abs(gradient[j])-math.Abs(a)*rounding)
			}
		}
		if excess := floats.Dot(gradient, gradient) / (2 * p.Lambda); excess > 1e-12*p.Objective(x)+1e-14 {
			t.Errorf("trial %d: the objective %v may be %v too high", trial, p.Objective(x), excess)
		}
	}
}

func TestLeastCurvatureAgainstSingularValues(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for trial := range 200 {
		dense, sparse := random(r, regression.Squared, 4)
		var svd mat.SVD
		svd.Factorize(mat.NewDense(dense.Rows.Count, dense.Rows.Width, dense.Rows.Values), mat.SVDNone)
		want := 2 * math.Pow(floats.Min(svd.Values(nil)), 2) / float64(dense.Rows.Count)
		if dense.Rows.Count < dense.Rows.Width {
			want = 0
		}
		for _, got := range []float64{dense.LeastCurvature(), sparse.LeastCurvature()} {
			if got > want*(1+1e-11) || got < want*(1-1e-6)-1e-20 {
				t.Errorf("trial %d: got %v, want %v", trial, got, want)
			}
		}
	}
	twice := regression.Problem{Rows: input.Rows{Count: 3, Width: 2, Values: []float64{0.1, 0.3, 0.7, 2.1, 1, 3}}, Labels: make([]float64, 3)}
	if got := twice.LeastCurvature(); got != 0 {
		t.Errorf("dependent features give %v", got)
	}
}

// One-hot columns add up to the intercept, so AᵀA is singular, and long sums of 0.3² round all one way.
func TestSingularDataHaveNoCurvature(t *testing.T) {
	for _, classes := range []int{3, 10, 200} {
		const n = 60000
		sparse, dense := input.Rows{Count: n, Width: classes + 1, Starts: []int{0}}, regression.DenseRows(n, classes+1)
		for i := range n {
			sparse.Values, sparse.Columns = append(sparse.Values, 0.3, 0.3), append(sparse.Columns, int32(i%classes), int32(classes))
			sparse.Starts = append(sparse.Starts, 2*i+2)
			dense.Values[i*dense.Width+i%classes], dense.Values[i*dense.Width+classes] = 0.3, 0.3
		}
		for _, rows := range []input.Rows{sparse, dense} {
			if got := (&regression.Problem{Rows: rows, Labels: make([]float64, n)}).LeastCurvature(); got != 0 {
				t.Errorf("%d classes: m = %v", classes, got)
			}
		}
	}
}

// The terms (x − 1)² and (2x + 1)² are least at x = −1/5, where their gradients are ∓12/5. L/m is 8/5.
func TestGradientNoiseHoldsFromAnyPoint(t *testing.T) {
	p := regression.Problem{Rows: input.Rows{Count: 2, Width: 1, Values: []float64{1, 2}}, Labels: []float64{1, -1}}
	for _, offset := range []float64{0, 1e-9, -1e-9, -0.1, 0.1, -5} {
		if got := p.GradientNoise([]float64{offset - 0.2}, 1.6); got < 5.76 || math.Abs(offset) < 1e-6 && got > 5.7600001 {
			t.Errorf("at %v from the minimiser the bound is %v", offset, got)
		}
	}
}

// With the diagonal alone, features this alike take thousands of passes.
func TestCorrelatedFeaturesTakeFewPasses(t *testing.T) {
	const n, width = 600, 100
	r := rand.New(rand.NewPCG(6, 6))
	rows, labels := regression.DenseRows(n, width), make([]float64, n)
	for i := range labels {
		x, slope := 0.0, 0.0
		for j := range width {
			slope += r.NormFloat64() / width
			x += slope / 10
			rows.Values[i*width+j] = x
		}
		labels[i] = math.Copysign(1, x+r.NormFloat64())
	}
	for _, loss := range []regression.Loss{regression.Squared, regression.Logistic} {
		for _, l1 := range []float64{0, 1e-7} {
			p := &regression.Problem{Rows: rows, Labels: labels, Loss: loss, Lambda: 1e-8, L1: l1}
			solver, x := regression.NewSolver(p), make([]float64, width)
			err := solver.Minimize(t.Context(), x)
			if v := violation(p, x, solver.Centre); err != nil || v > 1e-12 || l1 == 0 && solver.Passes > 150 {
				t.Errorf("loss %v, l1 = %g: %v after %d passes, missing by %g", loss, l1, err, solver.Passes, v)
			}
		}
	}
}
