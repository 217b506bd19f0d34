// Package td describes temporal-difference learning, plain and with a target vector.
package td

import (
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/jump"
)

const theta, w = jump.Theta, jump.Aux

var (
	mdp   = sdk.Param{Name: "mdp", Type: sdk.MDPFile, Help: "the problem: a file, or builtin:NAME"}
	alpha = sdk.Param{Name: "alpha", Above: "0", Help: "step size"}
	delta = sdk.Param{Name: "delta", Above: "0", Default: "1", Help: "pull between θ and the target w, as a multiple of alpha"}
)

// Plugin serves td, atd and dtd.
var Plugin = sdk.Plugin{Name: "td", Version: sdk.Version, Methods: []sdk.Method{{
	Name:    "td",
	Summary: "TD(0) with linear features, on- or off-policy",
	Source:  "Sutton 1988",
	Rule:    "θ⁺ = θ + alpha·ρ·(r + γ·φ'ᵀθ − φᵀθ)·φ",
	Params:  []sdk.Param{mdp, alpha},
	Markov:  plain,
}, {
	Name:    "atd",
	Summary: "Averaging TD: the target is a slow copy of the weights",
	Source:  "Lee and He 2019",
	Rule:    "θ⁺ = θ + alpha·ρ·(r + γ·φ'ᵀw − φᵀθ)·φ\nw⁺ = w + alpha·delta·(θ − w)",
	Params:  []sdk.Param{mdp, alpha, delta},
	Markov:  averaging,
}, {
	Name:    "dtd",
	Summary: "Double TD: two weight vectors, each the other's target",
	Source:  "Lee and He 2019",
	Rule: "θ⁺ = θ + alpha·ρ·(r + γ·φ'ᵀw − φᵀθ)·φ + alpha·delta·(w − θ)\n" +
		"w⁺ = w + alpha·ρ·(r + γ·φ'ᵀθ − φᵀw)·φ + alpha·delta·(θ − w)",
	Params: []sdk.Param{mdp, alpha, delta},
	Markov: double,
}}}

func plain(b *jump.Builder, v sdk.Values) error {
	alpha := v.Float("alpha")
	return b.Learn(v.MDP("mdp"), func(s *jump.Sample) {
		s.Add(theta, alpha*s.Rho, s.Error(theta, theta), jump.Phi)
	})
}

func averaging(b *jump.Builder, v sdk.Values) error {
	alpha := v.Float("alpha")
	pull(b, w, alpha*v.Float("delta"), theta)
	return b.Learn(v.MDP("mdp"), func(s *jump.Sample) {
		s.Add(theta, alpha*s.Rho, s.Error(w, theta), jump.Phi)
	})
}

func double(b *jump.Builder, v sdk.Values) error {
	alpha := v.Float("alpha")
	pull(b, theta, alpha*v.Float("delta"), w)
	pull(b, w, alpha*v.Float("delta"), theta)
	return b.Learn(v.MDP("mdp"), func(s *jump.Sample) {
		s.Add(theta, alpha*s.Rho, s.Error(w, theta), jump.Phi)
		s.Add(w, alpha*s.Rho, s.Error(theta, w), jump.Phi)
	})
}

// pull makes the update x += rate × (toward − x).
func pull(b *jump.Builder, x jump.Weights, rate float64, toward jump.Weights) {
	b.Add(x, rate, toward)
	b.Add(x, -rate, x)
}
