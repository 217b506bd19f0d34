// Package gtd describes the gradient temporal-difference methods, which converge off-policy.
package gtd

import (
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/jump"
)

const theta, w = jump.Theta, jump.Aux

var params = []sdk.Param{
	{Name: "mdp", Type: sdk.MDPFile, Help: "the problem: a file, or builtin:NAME"},
	{Name: "alpha", Above: "0", Help: "step size of θ"},
	{Name: "beta", Above: "0", Default: "alpha", Help: "step size of the second vector w"},
}

const (
	errorRule    = "e = r + γ·φ'ᵀθ − φᵀθ\n"
	gradientRule = "θ⁺ = θ + alpha·ρ·(φᵀw)·(φ − γ·φ')\n"
	fitRule      = "w⁺ = w + beta·(ρ·e − φᵀw)·φ"
)

// Plugin serves gtd, gtd2 and tdc.
var Plugin = sdk.Plugin{Name: "gtd", Version: sdk.Version, Methods: []sdk.Method{{
	Name:    "gtd",
	Summary: "GTD: descent on the norm of the expected TD update",
	Source:  "Sutton, Szepesvári and Maei 2008",
	Rule:    errorRule + gradientRule + "w⁺ = w + beta·(ρ·e·φ − w)",
	Params:  params,
	Markov:  gtd,
}, {
	Name:    "gtd2",
	Summary: "GTD2: descent on the projected Bellman error",
	Source:  "Sutton et al. 2009",
	Rule:    errorRule + gradientRule + fitRule,
	Params:  params,
	Markov:  gtd2,
}, {
	Name:    "tdc",
	Summary: "TDC: the TD update with a gradient correction",
	Source:  "Sutton et al. 2009",
	Rule:    errorRule + "θ⁺ = θ + alpha·ρ·(e·φ − γ·(φᵀw)·φ')\n" + fitRule,
	Params:  params,
	Markov:  tdc,
}}}

func gtd(b *jump.Builder, v sdk.Values) error {
	alpha, beta := v.Float("alpha"), v.Float("beta")
	b.Add(w, -beta, w)
	return b.Learn(v.MDP("mdp"), func(s *jump.Sample) {
		descend(s, alpha)
		s.Add(w, beta*s.Rho, s.Error(theta, theta), jump.Phi)
	})
}

func gtd2(b *jump.Builder, v sdk.Values) error {
	alpha, beta := v.Float("alpha"), v.Float("beta")
	return b.Learn(v.MDP("mdp"), func(s *jump.Sample) {
		descend(s, alpha)
		fit(s, beta)
	})
}

func tdc(b *jump.Builder, v sdk.Values) error {
	alpha, beta := v.Float("alpha"), v.Float("beta")
	return b.Learn(v.MDP("mdp"), func(s *jump.Sample) {
		s.Add(theta, alpha*s.Rho, s.Error(theta, theta), jump.Phi)
		s.Add(theta, -alpha*s.Rho*s.Gamma, jump.Dot(jump.Phi, w), jump.PhiNext)
		fit(s, beta)
	})
}

// descend moves θ down the gradient that w estimates.
func descend(s *jump.Sample, alpha float64) {
	s.Add(theta, alpha*s.Rho, jump.Dot(jump.Phi, w), jump.Phi)
	s.Add(theta, -alpha*s.Rho*s.Gamma, jump.Dot(jump.Phi, w), jump.PhiNext)
}

// fit moves w toward the least-squares fit of the TD error.
func fit(s *jump.Sample, beta float64) {
	s.Add(w, beta*s.Rho, s.Error(theta, theta), jump.Phi)
	s.Add(w, -beta, jump.Dot(jump.Phi, w), jump.Phi)
}
