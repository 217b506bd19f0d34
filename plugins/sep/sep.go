// Package sep is structural estimation, or inverse reinforcement learning by
// maximum likelihood: it finds the MDP whose soft-optimal policy best explains
// observed choices.
package sep

import (
	"fmt"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/plugins/internal/inverse"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/tensor"
)

// Plugin offers the methods sep and bus.
var Plugin = sdk.Plugin{Name: "sep", Version: sdk.Version, Methods: []sdk.Method{Method, Bus}}

// Method is structural estimation in any MDP.
var Method = sdk.Method{
	Name:    "sep",
	Summary: "Structural estimation: the rewards, discount or dynamics that explain observed choices",
	Source:  inverse.Source,
	Rule:    "maximise Σ N(s,a) log softmax(q/τ)  subject to  V = lse_τ(q),  where q = r + φθ + γPV",
	Params: []sdk.Param{
		{Name: "mdp", Type: sdk.MDPFile, Help: "the MDP, with features φ; its rewards r are a known offset"},
		{Name: "demos", Type: sdk.TableFile, Help: "observed choices: columns state and action, and next_state to estimate transitions"},
		{Name: "temperature", Default: "1", AtLeast: "1e-100", AtMost: "1e100", Help: "τ, the scale of the noise in choices"},
		{Name: "estimate", Type: sdk.Choices, Choices: []string{"rewards", "discount", "transitions"}, Default: "rewards",
			Help: "the parts to estimate; the others are as in the MDP file"},
		inverse.Rescale,
	},
	Constrained: describe,
}

func describe(b *tensor.Builder, v sdk.Values) error {
	mdp, err := inverse.Discounted(v.MDP("mdp"))
	if err != nil {
		return err
	}
	demos, tau, unitOf := v.Table("demos"), v.Float("temperature"), inverse.Unit
	if v.Text("rescale") == "no" {
		unitOf = func(float64) float64 { return 1 }
	}
	S, A, estimate := mdp.States, mdp.Actions, v.List("estimate")
	counts, err := countChoices(demos, "action", S, A)
	if err != nil {
		return err
	}
	if err := checkOffered(mdp, demos); err != nil {
		return err
	}
	// Rewards and q are over τ.
	rewards, discount, transitions := b.Constant(inverse.Rewards(mdp), S, A).Times(1/tau), b.Scalar(mdp.Gamma), inverse.Transitions(b, mdp)
	if slices.Contains(estimate, "rewards") {
		if mdp.Features.Data == nil {
			return fmt.Errorf("%s: the key \"features\" is missing, and rewards are estimated as a weighted sum of features", mdp.File)
		}
		rewards = rewards.Add(featureRewards(b, mdp, tau, unitOf))
	}
	if slices.Contains(estimate, "discount") {
		discount = unknownDiscount(b, mdp.Gamma)
	}
	var moves *dynamics
	if slices.Contains(estimate, "transitions") {
		if moves, err = unknownDynamics(b, mdp, demos); err != nil {
			return err
		}
		if transitions = moves.matrix; moves.free == 0 && len(estimate) == 1 {
			return fmt.Errorf("%s: each state and action has one next_state, so there is nothing to estimate", demos.File)
		}
	}

	value, unit := b.State("value", S), unitOf(tau)
	logits := inverse.Restrict(b, mdp, rewards.Add(transitions.MatVec(value).Reshape(S, A).Mul(discount.Times(unit/tau))))
	best := logits.LogSumExp(1)
	if slices.Contains(estimate, "discount") {
		best = relative(best)
	}
	b.FixedPoint(value, best.Times(tau/unit))
	b.Unique()
	outcomes := logits.LogSoftmax(1)
	if moves != nil {
		outcomes, counts = outcomes.Flatten().Concat(0, moves.logChances), slices.Concat(counts, moves.counts)
	}
	reportFit(b, b.MaximiseLikelihood(outcomes, counts), logits, demos)
	if moves != nil {
		b.Report("edges", "state, action, next state and estimated probability", moves.edges)
	}
	return nil
}

// relative returns values less that of state 0. They give the same policy, and stay
// finite as the discount nears 1, since I − f_x loses its eigenvalue 1 − γ.
func relative(values tensor.Tensor) tensor.Tensor { return values.Sub(values.Slice(0, 0, 1)) }

func reportFit(b *tensor.Builder, likelihood, logits tensor.Tensor, data *input.Table) {
	b.Report("log_likelihood", "of the observations", likelihood)
	b.Report("observations", "rows of data", b.Scalar(float64(len(data.Lines))))
	b.Report("policy", "the chance of each action, by state", logits.Softmax(1), "state", "action")
}

// featureRewards returns φθ/τ, as [S][A] or, for features of the state alone, [S][1].
// A weight whose feature is far from the size of τ is solved for in a unit of its own.
func featureRewards(b *tensor.Builder, mdp *input.MDP, tau float64, unitOf func(size float64) float64) tensor.Tensor {
	features, K := slices.Clone(mdp.Features.Data), mdp.Features.Shape[len(mdp.Features.Shape)-1]
	perState := len(features) / mdp.States
	for state, terminal := range mdp.Terminal {
		if terminal {
			clear(features[state*perState : (state+1)*perState])
		}
	}
	units := make([]float64, K)
	for i, feature := range features {
		units[i%K] = max(units[i%K], math.Abs(feature))
	}
	for k, size := range units {
		units[k] = 1 / unitOf(size/tau)
	}
	for i := range features {
		features[i] *= units[i%K] / tau
	}
	weights := b.Parameter("weights", K)
	b.Show(weights, weights.Mul(b.Constant(units)))
	return b.Constant(features, mdp.States, perState/K, K).MatMul(weights)
}

// unknownDiscount returns γ as the logistic function of a parameter, which keeps it inside (0, 1).
func unknownDiscount(b *tensor.Builder, guess float64) tensor.Tensor {
	guess = min(max(guess, 0.1), 0.99) // nearer the ends, the logistic function is too flat to start from
	logit := b.Parameter("discount", 1)
	b.Start(logit, math.Log(guess/(1-guess)))
	discount := logit.Times(0.5).Tanh().Plus(1).Times(0.5)
	b.Show(logit, discount)
	return discount
}
