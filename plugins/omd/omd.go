// Package omd is optimal model design: it learns a model of an MDP whose
// soft-optimal policy does best in the true one, however unlike the truth it is.
package omd

import (
	"fmt"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/plugins/internal/inverse"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/tensor"
)

// Plugin offers the method omd.
var Plugin = sdk.Plugin{Name: "omd", Version: sdk.Version, Methods: []sdk.Method{Method}}

// Method is optimal model design.
var Method = sdk.Method{
	Name:    "omd",
	Summary: "Optimal model design: the model whose policy does best in the true MDP",
	Source:  inverse.Source,
	Rule:    "maximise the true return of softmax(Q/τ)  subject to  Q = r̂ + γ P̂ lse_τ(Q)",
	Params: []sdk.Param{
		{Name: "mdp", Type: sdk.MDPFile, Help: "the true MDP"},
		{Name: "temperature", Default: "0.01", AtLeast: "1e-100", AtMost: "1e100", Help: "τ, of the policy and the smooth Bellman equation"},
		{Name: "model_temperature", Default: "temperature", AtLeast: "1e-100", AtMost: "1e100", Help: "of the softmax that gives the model's transitions"},
		{Name: "learn", Type: sdk.Choices, Choices: []string{"rewards", "transitions"}, Default: "rewards,transitions",
			Help: "learn=rewards keeps the true dynamics, which is optimal reward design"},
		{Name: "episodes", Type: sdk.Whole, Default: "0", AtLeast: "0", AtMost: "1e6",
			Help: "episodes an iteration for REINFORCE, or 0 for the exact gradient"},
	},
	Constrained: describe,
}

const (
	maxModel   = 1 << 21 // transition probabilities
	maxPairs   = 4000    // of states and actions: the Jacobian is dense in them
	negligible = 1e-5    // a model probability below this counts toward the sparsity
)

func describe(b *tensor.Builder, v sdk.Values) error {
	mdp, err := inverse.Discounted(v.MDP("mdp"))
	if err != nil {
		return err
	}
	S, A, tau := mdp.States, mdp.Actions, v.Float("temperature")
	if S*A > maxPairs || S*A*S > maxModel {
		return fmt.Errorf("%s: %d states and %d actions are too many: the model is dense, and the limits are %d pairs and %d transition probabilities",
			mdp.File, S, A, maxPairs, maxModel)
	}
	if !slices.Contains(v.List("learn"), "rewards") {
		return sdk.BadParam("learn", "must include rewards: with the true ones, no model need reach the optimal return")
	}
	rewards, transitions := model(b, v, mdp)
	q := b.State("q", S, A)
	logits := inverse.Restrict(b, mdp, q.Times(1/tau))
	b.FixedPoint(q, rewards.Add(transitions.MatMul(logits.LogSumExp(1)).Times(mdp.Gamma*tau)))
	b.Unique()
	b.StepScale(tau)

	policy, best := logits.Softmax(1), optimalReturn(mdp)
	if math.IsNaN(best - best) {
		return fmt.Errorf("%s: the rewards are so large that the optimal return overflows", mdp.File)
	}
	values := trueValues(b, mdp, policy)
	trueReturn := values.MatMul(b.Constant(mdp.Start))
	b.Bound(best)
	if episodes := v.Int("episodes"); episodes > 0 {
		b.Maximise(trueReturn)
		b.Sample(*mdp, episodes, logits.LogSoftmax(1))
	} else {
		b.Maximise(annealed(b, mdp, trueReturn, values, logits))
	}

	b.Report("true_return", "of the model's policy, in the true MDP", trueReturn)
	b.Report("optimal_return", "the most that any policy earns", b.Scalar(best))
	b.Report("policy", "the chance of each action, by state", policy, "state", "action")
	b.Report("model_transitions", "the chance of each next state, by state and action", transitions, "state", "action", "next state")
	b.Report("sparsity", "the share of the model's transitions below 1e-5", b.Scalar(negligible).Sub(transitions).Positive().Mean())
	return nil
}

// model returns r̂, and P̂ learned or true.
func model(b *tensor.Builder, v sdk.Values, mdp *input.MDP) (rewards, transitions tensor.Tensor) {
	S, A := mdp.States, mdp.Actions
	rewards = b.Parameter("rewards", S, A)
	b.Draw(rewards, "state", "action")
	if slices.Contains(v.List("learn"), "transitions") {
		return rewards, b.Parameter("transition_logits", S, A, S).Times(1 / v.Float("model_temperature")).Softmax(2)
	}
	chances := make([]float64, S*A*S)
	for _, e := range mdp.Edges {
		chances[(e.State*A+e.Action)*S+e.Next] += e.Probability
	}
	return rewards, b.Constant(chances, S, A, S)
}

// trueValues returns (I − γP_π)⁻¹ r_π.
func trueValues(b *tensor.Builder, mdp *input.MDP, policy tensor.Tensor) tensor.Tensor {
	S, A := mdp.States, mdp.Actions
	p := inverse.Transitions(b, mdp)
	chain := tensor.Sparse{Height: S * S, Columns: p.Rows, Values: p.Values}
	for _, e := range mdp.Edges {
		chain.Rows = append(chain.Rows, e.State*S+e.Next)
	}
	system := b.Identity(S).Sub(chain.MatVec(policy.Flatten()).Reshape(S, S).Times(mdp.Gamma))
	return system.Solve(policy.Mul(b.Constant(inverse.Rewards(mdp), S, A)).Sum(1))
}

// annealed is the true return once the heat is off. A distant reward leaves a
// plateau, where the policy has frozen on a near one and no longer visits the
// states that matter. While the heat is on, episodes start anywhere, and a
// logarithmic barrier keeps every action in play. Neither moves the optimal policy
// in the limit, and along the barrier's path all logits have the same curvature.
func annealed(b *tensor.Builder, mdp *input.MDP, trueReturn, values, logits tensor.Tensor) tensor.Tensor {
	const stages, cooling = 16, 0.25
	rewards := inverse.Rewards(mdp)
	heats := []float64{min(slices.Max(rewards)-slices.Min(rewards), math.MaxFloat64)}
	for len(heats) < stages {
		heats = append(heats, cooling*heats[len(heats)-1])
	}
	heat := b.Anneal(heats...)
	anywhere := heat.Positive().Mul(values.Mean().Sub(trueReturn))
	barrier := logits.LogSoftmax(1).Mul(b.Constant(inverse.Offered(mdp), mdp.States, mdp.Actions)).Mean()
	return trueReturn.Add(anywhere).Add(heat.Mul(barrier))
}
