package dissipation_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

func TestUnitsDoNotMatter(t *testing.T) {
	for _, line := range []string{
		"saga n=1e6 m=U L=1e3*U", "sdca n=50 m=U L=10*U", "finito n=20 m=U L=10*U", "nesterov m=U L=1e4*U", "lsvrg m=U L=10*U",
		"svrg m=U L=10*U", "sg m=U L=10*U sigma2=U*U noise=U/5 delta=0.1 alpha=1/(20*L)", "nesterov m=U L=50*U horizon=6",
	} {
		want := figure(certify(t, describe(t, strings.ReplaceAll(line, "U", "1")), dissipation.Settings{}))
		for _, unit := range []string{"1e-120", "3", "7e99"} {
			if got := figure(certify(t, describe(t, strings.ReplaceAll(line, "U", unit)), dissipation.Settings{})); got != want || want == 0 {
				t.Errorf("%s: %v at U = %s, and %v at 1", line, got, unit, want)
			}
		}
	}
	slow, fast := describe(t, "nesterov-flow m=1 L=100"), describe(t, "nesterov-flow m=1e40 L=1e42")
	if a, b := figure(certify(t, slow, dissipation.Settings{})), figure(certify(t, fast, dissipation.Settings{})); !near(b, a*1e20, 1e-4) {
		t.Errorf("the decays %v and %v differ by more than the unit of time", a, b)
	}
}

// transformed returns m in the variables T·states and U·tables.
func transformed(m *firstorder.Method, T, U exact.Matrix) *firstorder.Method {
	m = m.Clone()
	matrix := map[firstorder.Role]exact.Matrix{firstorder.State: T, firstorder.Mean: U, firstorder.Own: U, firstorder.Other: U}
	for _, l := range m.Sums() {
		*l = l.Substitute(func(role firstorder.Role, k int) firstorder.Linear {
			if old, ok := exact.Combine(matrix[role], exact.Unit(k)); ok {
				return firstorder.Combination(role, old)
			}
			return firstorder.Variable(role, k)
		})
	}
	mix := func(rules []firstorder.Linear, by exact.Matrix) {
		old := slices.Clone(rules)
		for k := range rules {
			rules[k] = firstorder.Combination(firstorder.State, by[k]).Substitute(func(_ firstorder.Role, j int) firstorder.Linear { return old[j] })
		}
	}
	for _, step := range m.Steps {
		for _, mode := range step.Modes {
			mix(mode.States, T)
			mix(mode.Own, U)
			mix(mode.Others, U)
		}
	}
	if e := m.Epoch; e != nil {
		mix(e.Restart, T)
	}
	return m
}

func TestStateVariablesDoNotMatter(t *testing.T) {
	n := exact.Int
	changes := map[string][3]exact.Matrix{
		"scaled":     {nil, {{exact.Frac(-1, 1e12)}}, {{n(1e9), n(0)}, {n(0), exact.Frac(-3, 1e9)}}},
		"swapped":    {nil, {{n(1)}}, {{n(0), n(1)}, {n(1), n(0)}}},
		"difference": {nil, {{n(7)}}, {{n(1), n(0)}, {n(1), n(-1)}}},
		"mixed":      {nil, {{n(-1)}}, {{n(2), n(1)}, {n(1), n(-3)}}},
	}
	for _, line := range []string{
		"saga n=20 m=1 L=10", "sag n=1000 m=1 L=100", "finito n=20 m=1 L=10", "sdca n=20 m=1 L=10", "nesterov m=1 L=1e4", "triple-momentum m=1 L=100",
		"lsvrg m=1 L=10", "svrg m=1 L=10", "svrg m=1 L=10 option=1 alpha=1/400 epoch=1000", "nesterov L=1 horizon=5", "nesterov-flow m=1 L=100",
	} {
		m := describe(t, line)
		want := figure(certify(t, m, dissipation.Settings{}))
		for name, bySize := range changes {
			other := transformed(m, bySize[len(m.States)], bySize[len(m.Tables)])
			if got := figure(certify(t, other, dissipation.Settings{})); !near(got, want, 1e-3) || want == 0 {
				t.Errorf("%s, %s: got %v, want %v", line, name, got, want)
			}
		}
	}
}

func explicit(t *testing.T, m *firstorder.Method, n int) *firstorder.Method {
	matrices, err := m.Expand(n)
	if err == nil {
		m, err = matrices.Method(m.Class)
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestExplicitMatricesAgreeWithTheReduction(t *testing.T) {
	for _, method := range []string{"saga", "sag", "finito", "sdca"} {
		for _, class := range []string{"strongly-convex", "convex", "smooth"} {
			for _, n := range []int{2, 4} {
				m := describe(t, fmt.Sprintf("%s n=%d m=1 L=4 alpha=1/80 class=%s", method, n, class))
				reduced := figure(certify(t, m, dissipation.Settings{Shape: lmi.Shape{Quadratic: true}}))
				if full := figure(certify(t, explicit(t, m, n), dissipation.Settings{})); !near(full, reduced, 1e-4) || full == 0 {
					t.Errorf("%s, %s, n = %d: %v from the matrices, and %v reduced", method, class, n, full, reduced)
				}
			}
		}
	}
}

// SAGA on one steep and two flat terms, with steps that make up for drawing the
// steep one more often.
func TestExplicitMatricesTakeProbabilitiesAndOwnCurvatures(t *testing.T) {
	gap := func(p ...exact.Number) float64 {
		s, err := describe(t, "saga n=3 m=1 L=10 alpha=1/40").Expand(3)
		if err != nil {
			t.Fatal(err)
		}
		for i := range s.Modes {
			mode, extra := &s.Modes[i], exact.Frac(1, 40).Mul(exact.Frac(1, 3).Div(p[i]).Sub(exact.Int(1)))
			mode.Probability, mode.A[3][i], mode.B[3][i] = p[i], mode.A[3][i].Add(extra), mode.B[3][i].Sub(extra)
		}
		b := rule.NewBuilder()
		b.Assume(exact.Int(1), exact.Int(14))
		b.Explicit(*s, firstorder.Curvature{L: exact.Int(40)}, firstorder.Curvature{L: exact.Int(1)}, firstorder.Curvature{L: exact.Int(1)})
		theorem := certify(t, build(t, b), dissipation.Settings{})
		if theorem != nil && beaten(t, theorem) != "" {
			t.Error(beaten(t, theorem))
		}
		return figure(theorem)
	}
	third, sixth := exact.Frac(1, 3), exact.Frac(1, 6)
	if uniform, weighted := gap(third, third, third), gap(exact.Frac(2, 3), sixth, sixth); weighted <= uniform {
		t.Errorf("importance sampling has the gap %v, and uniform sampling %v", weighted, uniform)
	}
}

func build(t *testing.T, b *rule.Builder) *firstorder.Method {
	m, err := b.Build()
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// SG on terms that are not convex diverges at this step, unless E|∇f_i|² ≤ 2|∇g|².
func TestOwnSupplyRateIsUsedAndListed(t *testing.T) {
	method := func(growth bool) *firstorder.Method {
		b := rule.NewBuilder()
		b.Assume(exact.Int(1), exact.Int(10))
		b.Terms(rule.Smooth)
		b.Sigma2(exact.Number{})
		x := b.State("x")
		w, full := b.Sample(x), b.Grad(x)
		b.Next(x, x.Minus(w.Times(exact.Frac(1, 20))))
		if growth {
			b.Supply("strong growth", exact.Number{}, rule.Dot(w, w), rule.Dot(full, full.Times(exact.Int(-2))))
		}
		return build(t, b)
	}
	if theorem := certify(t, method(false), dissipation.Settings{}); theorem != nil {
		t.Errorf("the gap %v was certified without the supply rate", figure(theorem))
	}
	// The slowest case is g = x²/2 with E|∇f_i|² = 2x²: 1 − 2α + 2α².
	m := method(true)
	if got := figure(certify(t, m, dissipation.Settings{})); !near(got, 0.095, 1e-4) || got > 0.095 {
		t.Errorf("got the gap %v, want 0.095", got)
	}
	if text := strings.Join(m.Assumptions(), "\n"); !strings.Contains(text, "strong growth") {
		t.Errorf("the supply rate is not among the assumptions:\n%s", text)
	}
}
