package main

import (
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/slowest"
)

func certifiedGap(t *lmi.Theorem) exact.Number { return t.Gap }

func instanceGap(r *slowest.Result) float64 { return r.Gap }

const hsr = "Hu, Seiler, Rantzer"

var tables = []table{
	{"Gap per iteration (more is better)", certifiedGap, instanceGap, false, []claim{
		{"gd m=1 L=10", "classical", "1 - max(pow(1 - alpha*m, 2), pow(1 - alpha*L, 2))"},
		{"nesterov m=1 L=10", "Nesterov", "sqrt(m/L)"},
		{"triple-momentum m=1 L=10", "Van Scoy et al.", "1 - pow(1 - sqrt(m/L), 2)"},
		{"saga n=20 m=1 L=10 class=strongly-convex alpha=1/60", "Defazio et al.", "m/(2*(m*n + L))"},
		{"saga n=20 m=1 L=10 class=strongly-convex", "Defazio et al.", "min(1/(4*n), m/(3*L))"},
		{"saga n=20 m=1 L=10", hsr, "min(1/(3*n), m/(10*L))"},
		{"saga n=1e9 m=1 L=1e6", hsr, "min(1/(3*n), m/(10*L))"},
		{"saga n=20 m=1 L=10 class=smooth alpha=1/480", hsr, "m*m/(8*(m*m*n + L*L))"},
		{"sag n=20 m=1 L=10", "Schmidt et al.", "min(1/(8*n), m/(16*L))"},
		{"sag n=1e9 m=1 L=1e4", "Schmidt et al.", "min(1/(8*n), m/(16*L))"},
		{"finito n=20 m=1 L=10 class=strongly-convex alpha=1/40", "Defazio et al.", "1/(2*n)"},
		{"finito n=100 m=1 L=10 class=strongly-convex", hsr, "min(1/(2*n), m/(20*L))"},
		{"finito n=100 m=1 L=10 alpha=1/80", hsr, "min(1/(3*n), 5*m/(176*L))"},
		{"finito n=5000 m=1 L=10 class=smooth alpha=1e-4", hsr, "1/(3*n)"},
		{"sdca n=20 m=1 L=10", "Shalev-Shwartz", "m/(L + m*n)"},
		{"sdca n=20 m=1 L=10 alpha=1/25", hsr, "2*m/(L + 2*m*n)"},
		{"sdca n=20 m=1 L=10 class=smooth alpha=1/120", hsr, "m*m/(L*L + m*m*n)"},
		{"sg m=1 L=10 sigma2=0", "classical", "2*m*alpha*(1 - L*alpha)"},
		{"lsvrg m=1 L=100", "Kovalev et al.", "min(m*alpha, p/2)"},
	}},
	{"Gap per epoch (more is better)", certifiedGap, instanceGap, false, []claim{
		{"svrg m=1 L=10", "Johnson, Zhang", "1 - (1/(m*alpha*epoch) + 2*L*alpha)/(1 - 2*L*alpha)"},
		{"svrg m=1 L=10 option=1 alpha=1/400 epoch=1000", "Hu, Wright, Lessard",
			"1 - exp(epoch*log(1 - 2*m*alpha*(1 - L*alpha))) - alpha*L*L/(m*(1 - L*alpha))"},
		{"katyusha m=1 L=100 epoch=20", "Allen-Zhu", "1 - pow(1 + alpha*m, -epoch)"},
	}},
	{"Decay in continuous time (more is better)", certifiedGap, instanceGap, false, []claim{
		{"gradient-flow m=1 L=10", "classical", "2*m"},
		{"nesterov-flow m=1 L=100", "Wilson et al.", "sqrt(m)"},
		{"nesterov-flow m=1 L=100", "with an indefinite P", "4*sqrt(m)/3"},
	}},
	{"Floor on the mean squared error (less is better)",
		func(t *lmi.Theorem) exact.Number { return t.Floor }, func(r *slowest.Result) float64 { return r.Floor }, true, []claim{
			{"sg m=1 L=10 gap=0.05", "classical", "alpha*sigma2/(m*(1 - L*alpha))"},
		}},
	{"Bound after a horizon (less is better)",
		func(t *lmi.Theorem) exact.Number { return t.Bound }, func(r *slowest.Result) float64 { return r.Bound }, true, []claim{
			{"gd L=1 horizon=100", "Drori, Teboulle (tight)", "1/(4*horizon*L*alpha + 2)"},
			{"nesterov L=1 horizon=100", "Nesterov", "2/pow(horizon + 1, 2)"},
			{"nesterov L=1 horizon=100", "Taylor et al. (tight)", "2/(horizon*horizon + 5*horizon + 6)"},
		}},
}
