package dissipation_test

import (
	"testing"

	"github.com/lurie-toolbox/lurie/core/dissipation"
)

// Each of these has defeated the search: by equal curvatures, which make facts
// coincide, or by scales that are far apart. All but the last few are tight, so
// the slowest instance gives the answer. The search is not told it.
func TestHardCasesReachTheirInstances(t *testing.T) {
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
		got, worst := figure(certify(t, m, dissipation.Settings{})), slowestOf(t, m)
		reached := got / worst.Gap
		if len(m.Steps) > 1 {
			reached = worst.Bound / got
		}
		if reached < share || reached > 1+1e-6 {
			t.Errorf("%s reaches %v of its instance, want %v", line, reached, share)
		}
	}
}
