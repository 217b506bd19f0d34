package moments

import (
	"flag"
	"fmt"
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/markov"
)

var scale = flag.Int("scale", 1, "multiply the number of random problems by this")

func forSeeds(t *testing.T, count int, test func(t *testing.T, d draw)) {
	for seed := range count * *scale {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, newDraw(seed)) })
	}
}

// Findings are all that a model can say.
type findings struct {
	Stability
	steady *Steady
	points []Point
}

func solve(t *testing.T, s *markov.System, settings Settings, steps []int64) (*Model, findings) {
	t.Helper()
	settings.Covariance = true
	m, err := New(t.Context(), s, settings)
	var a findings
	if err == nil {
		a.Stability, err = m.Stability(t.Context())
	}
	if err == nil && a.Stable() {
		a.steady, err = m.Steady(t.Context())
	}
	if err == nil {
		a.points, err = m.Trajectory(t.Context(), steps)
	}
	if err != nil {
		t.Fatalf("route %d: %v", settings.only, err)
	}
	return m, a
}

func near(t *testing.T, what string, got, want, relative, absolute float64) {
	t.Helper()
	const huge = 1e290 // where one route may already have overflowed
	if !(math.Abs(got-want) <= relative*math.Abs(want)+absolute) && (math.Abs(got) < huge || math.Abs(want) < huge) {
		t.Errorf("%s = %.12g, want %.12g", what, got, want)
	}
}

func nearAll(t *testing.T, what string, got, want []float64, absolute float64) {
	t.Helper()
	for i := range want {
		near(t, fmt.Sprint(what, i), got[i], want[i], 1e-6, absolute)
	}
}

// nearMoments compares with the textbook form at its present step.
func nearMoments(t *testing.T, what string, k *kronecker, mse float64, bias []float64, covariance [][]float64) {
	t.Helper()
	mean, second := k.moments()
	want := mat.Trace(second)
	near(t, what+" mse", mse, want, 1e-7, 1e-11)
	nearAll(t, what+" bias", bias, mean, 1e-7*math.Sqrt(want)+3e-6)
	if want < 1e200 {
		second.RankOne(second, -1, mat.NewVecDense(len(mean), mean), mat.NewVecDense(len(mean), mean))
		for i, row := range covariance {
			nearAll(t, what+" covariance", row, second.RawRowView(i), 1e-7*want+1e-11)
		}
	}
}

func TestAllRoutesAgreeWithTheKroneckerForm(t *testing.T) {
	steps := []int64{0, 1, 2, 7, 30, 31, 150}
	forSeeds(t, 200, func(t *testing.T, d draw) {
		s, err := d.system(1+d.IntN(4), 1+d.IntN(2), d.logUniform(0.003, 1.2))
		if err != nil {
			t.Fatal(err)
		}
		iid := d.IntN(5) == 0
		m, direct := solve(t, s, Settings{IID: iid, only: squaring}, steps)
		_, iterative := solve(t, s, Settings{IID: iid, only: iteration}, steps)
		_, sparse := solve(t, s, Settings{IID: iid, only: elimination}, steps)
		if !m.field.Span.Whole() || m.steps.dim*m.steps.dim*len(m.Sampled().Edges) > 130 { // too large for the textbook form
			agree(t, iterative, direct)
			agree(t, sparse, direct)
			return
		}
		k := newKronecker(m.Sampled(), m.field.Centre)
		mean, second, mixing := moduli(k.h11)[0], moduli(k.h22)[0], moduli(k.chain)[1]
		for _, a := range []findings{direct, sparse, iterative} {
			near(t, "mean gap", a.MeanGap, 1-mean, 1e-6, 1e-10)
			near(t, "second-moment gap", a.SecondMomentGap, 1-second, 1e-6, 1e-10)
			near(t, "mixing rate", a.MixingRate, mixing, 0, 1e-8+1e-3*indicator(mixing < 1e-3)) // a repeated 0 is ill conditioned
		}
		for i, at := 0, int64(0); i < len(steps); i++ {
			for ; at < steps[i]; at++ {
				k.step()
			}
			for _, p := range []Point{direct.points[i], sparse.points[i], iterative.points[i]} {
				floats.Sub(p.Mean, m.FixedPoint())
				nearMoments(t, fmt.Sprint("step ", p.K), k, p.MSE, p.Mean, p.Covariance)
			}
		}
		if direct.SecondMomentGap > 1e-6 {
			if err := k.settle(); err != nil {
				t.Fatal(err)
			}
			for _, s := range []*Steady{direct.steady, sparse.steady, iterative.steady} {
				nearMoments(t, "steady", k, s.MSE, s.Bias, s.Covariance)
			}
		}
	})
}

// At tiny steps and distant times the textbook form has no digits left, and the dense route stands in for it.
func TestRoutesAgreeAtExtremeScales(t *testing.T) {
	forSeeds(t, 60, func(t *testing.T, d draw) {
		step := d.logUniform(1e-12, 1)
		if d.IntN(3) == 0 {
			step = d.logUniform(0.01, 3)
		}
		s, err := d.system(1+d.IntN(8), 1+d.IntN(3), step)
		if err != nil {
			t.Fatal(err)
		}
		steps, settings := []int64{1000}, Settings{IID: d.IntN(6) == 0, only: squaring}
		for range 3 {
			steps = append(steps, int64(min(MaxStep, d.logUniform(0.1, 3000)/step)))
		}
		steps = append(steps, int64(d.logUniform(1e3, MaxStep)))
		m, want := solve(t, s, settings, steps)
		if math.Abs(want.SecondMomentGap) < 1e-7*m.steps.size {
			return // the problem itself is too ill conditioned to compare by
		}
		// Iteration alone cannot bridge the scales of several closed classes, and hands over to another route.
		if settings.only = iteration; m.chain.Closed > 1 && step < 1e-3 {
			settings.only = anyFamily
		}
		_, got := solve(t, s, settings, steps)
		for i, p := range want.points {
			// Next to where rounding hides the error, one route may withhold a point that the other gives.
			if got.points[i].Unsure && m.cancels(p.K, p.MSE/100) {
				got.points[i] = p
			}
		}
		agree(t, got, want)
	})
}

func agree(t *testing.T, got, want findings) {
	t.Helper()
	near(t, "mean gap", got.MeanGap, want.MeanGap, 1e-6, 0)
	near(t, "second-moment gap", got.SecondMomentGap, want.SecondMomentGap, 1e-6, 0)
	if want.Stable() && got.Stable() {
		near(t, "steady mse", got.steady.MSE, want.steady.MSE, 1e-6, 1e-20)
	}
	for i, p := range want.points {
		near(t, fmt.Sprint("mse at ", p.K), got.points[i].MSE, p.MSE, 1e-6, 1e-300)
		if p.MSE < 1e300 {
			nearAll(t, fmt.Sprint("mean at ", p.K, " "), got.points[i].Mean, p.Mean, 1e-6*math.Sqrt(p.MSE)+1e-12)
		}
	}
}
