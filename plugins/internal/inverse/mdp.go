package inverse

import (
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/sdk/tensor"
)

// Discounted returns m with its terminal states absorbing, if its values are finite.
func Discounted(m *input.MDP) (*input.MDP, error) {
	if m.Gamma >= 1 {
		return nil, fmt.Errorf("%s: gamma must be at least 0 and below 1, not %v", m.File, m.Gamma)
	}
	return m.Absorbing(), nil
}

// Offered returns 1 for each state and action that has edges, and 0 for the others.
func Offered(m *input.MDP) []float64 {
	offered := make([]float64, m.States*m.Actions)
	for _, e := range m.Edges {
		offered[e.State*m.Actions+e.Action] = 1
	}
	return offered
}

// never is a logit below any other. It is finite, so that 0 times it is 0.
const never = -1e300

// Restrict returns logits, [S][A], that give no chance to an action that is not offered.
func Restrict(b *tensor.Builder, m *input.MDP, logits tensor.Tensor) tensor.Tensor {
	offered := Offered(m)
	if !slices.Contains(offered, 0) {
		return logits
	}
	return logits.Add(b.Constant(offered, m.States, m.Actions).Neg().Plus(1).Times(never))
}

// Transitions returns the matrix P of an MDP, with a row for each state and action.
func Transitions(b *tensor.Builder, m *input.MDP) tensor.Sparse {
	p := tensor.Sparse{Height: m.States * m.Actions}
	chances := make([]float64, len(m.Edges))
	for i, e := range m.Edges {
		p.Rows, p.Columns, chances[i] = append(p.Rows, e.State*m.Actions+e.Action), append(p.Columns, e.Next), e.Probability
	}
	p.Values = b.Constant(chances)
	return p
}

// Rewards returns the expected reward of each state and action.
func Rewards(m *input.MDP) []float64 {
	rewards := make([]float64, m.States*m.Actions)
	for _, e := range m.Edges {
		rewards[e.State*m.Actions+e.Action] += e.Probability * e.Reward
	}
	return rewards
}
