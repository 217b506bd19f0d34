package omd

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/plugins/internal/inverse"
)

// tie is the relative advantage below which an action is no better, so that
// rounding cannot make policy iteration cycle.
const tie = 1e-14

// optimalReturn finds the best expected return from the start, by policy iteration.
func optimalReturn(mdp *input.MDP) float64 {
	rewards, choice := inverse.Rewards(mdp), make([]int, mdp.States)
	for pair, offered := range inverse.Offered(mdp) {
		if offered == 0 {
			rewards[pair] = -math.MaxFloat64
		}
	}
	for state := range choice {
		choice[state] = floats.MaxIdx(rewards[state*mdp.Actions : (state+1)*mdp.Actions])
	}
	for before := math.Inf(-1); ; {
		values := evaluate(mdp, rewards, choice)
		q := slices.Clone(rewards)
		for _, e := range mdp.Edges {
			q[e.State*mdp.Actions+e.Action] += mdp.Gamma * e.Probability * values[e.Next]
		}
		improved := false
		for state, current := range choice {
			row := q[state*mdp.Actions : (state+1)*mdp.Actions]
			if best := floats.MaxIdx(row); row[best]-row[current] > tie*math.Abs(row[best]) {
				choice[state], improved = best, true
			}
		}
		total := floats.Sum(values)
		if !improved || !(total >= before) {
			return floats.Dot(mdp.Start, values)
		}
		before = total
	}
}

// evaluate returns the values of a deterministic policy.
func evaluate(mdp *input.MDP, rewards []float64, choice []int) []float64 {
	S := mdp.States
	system, earned := mat.NewDense(S, S, nil), mat.NewVecDense(S, nil)
	for state, action := range choice {
		system.Set(state, state, 1)
		earned.SetVec(state, rewards[state*mdp.Actions+action])
	}
	for _, e := range mdp.Edges {
		if e.Action == choice[e.State] {
			system.Set(e.State, e.Next, system.At(e.State, e.Next)-mdp.Gamma*e.Probability)
		}
	}
	values := mat.NewVecDense(S, nil)
	_ = values.SolveVec(system, earned) // I − γP is invertible; the error only warns of γ within 1e-16 of 1
	return values.RawVector().Data
}
