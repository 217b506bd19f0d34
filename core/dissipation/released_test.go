package dissipation_test

import (
	"fmt"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

func TestNoFigureIsWorseThanInTheFirstRelease(t *testing.T) {
	t.Parallel()
	text, err := os.ReadFile("testdata/released.txt")
	if err != nil {
		t.Fatal(err)
	}
	for _, row := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		var want float64
		if _, err := fmt.Sscan(row, &want); err != nil {
			t.Fatal(err)
		}
		_, line, _ := strings.Cut(row, " ")
		settings := dissipation.Settings{Bare: true}
		line, settings.Shape.PerStep = strings.CutSuffix(line, " --per-step")
		m := describe(t, line)
		theorem := certify(t, m, settings)
		share := figure(theorem) / want
		switch {
		case theorem == nil:
		case m.Schedule == firstorder.Horizon:
			share = m.Oracles[0].Class.Most.Float64() / share
		case theorem.Floor.Sign() > 0:
			share = 1 / share
		}
		if share < 1-1e-4 {
			t.Errorf("%s: reaches %v of the released figure", line, share)
		}
	}
}

// Each of these has defeated the search: by equal curvatures, which make constraints
// coincide, or by scales that are far apart. All but the last few are tight, so
// the slowest instance gives the answer. The search is not told it.
func TestHardCasesReachTheirInstances(t *testing.T) {
	t.Parallel()
	for line, share := range map[string]float64{
		"gd m=1 L=1 alpha=0.197":                            0.999,
		"saga n=9 m=1 L=1.969e5 alpha=3.01e-13/L":           0.999,
		"sag n=1e9 m=1 L=1":                                 0.999,
		"finito n=5000 m=1 L=10 alpha=1e-4 class=smooth":    0.999,
		"triple-momentum m=1 L=1e10":                        0.999,
		"gd m=1 L=10 horizon=100":                           0.999,
		"gd L=1 horizon=30 alpha=3":                         0.999,
		"saga n=1e9 m=1 L=1e6":                              0.937,
		"nesterov m=1 L=1e16":                               0.666,
		"svrg m=1 L=10 option=1 alpha=1/100 epoch=1e5":      0.867,
		"svrg m=1 L=10 class=smooth alpha=1/400 epoch=2000": 0.965,
	} {
		m := describe(t, line)
		got, worst := best(t, m), slowestOf(t, m)
		reached := got / worst.Gap
		if m.Schedule == firstorder.Horizon {
			reached = worst.Measure / got
		}
		if got == 0 || reached < share {
			t.Errorf("%s: got %v, which reaches %v of its instance, want %v", line, got, reached, share)
		} else if reached > 1+1e-6 {
			t.Errorf("%s is better than its instance, by the factor %v", line, reached)
		}
	}
}

// These figures come from a separate implementation in floats, with the same Lyapunov functions. A larger gap
// would point to a false inequality as surely as a smaller one would to a missing one.
func TestFiguresOfASeparateImplementation(t *testing.T) {
	t.Parallel()
	const table = "state x; table y; let w = grad(i, x); let step = (w - y[i] + mean(y))/(3*L);"
	for text, want := range map[string]float64{
		table + "next x = x - step; next y[i] = w":                                                    0.0228,
		table + "next x = x - step; with 1/2: next y[i] = w":                                          0.0142,
		table + "next x = x - 12/5*step; next y[i] = w; batch 4":                                      0.1132,
		table + "function h: convex; minimise g + h; next x = prox(h, 1/30, x - step); next y[i] = w": 0.0228,
	} {
		settings := dissipation.Settings{Bare: true, Shape: plan.Shape{Window: 1}}
		if got := figure(certify(t, written(t, text, "n=20", "m=1", "L=10"), settings)); math.Abs(got-want) > 1e-4 {
			t.Errorf("got %v, want %v for %s", got, want, text)
		}
	}
}
