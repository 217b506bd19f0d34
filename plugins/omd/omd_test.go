package omd

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	it "github.com/lurie-toolbox/lurie/plugins/internal/inverse/inversetest"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/sdktest"
)

func TestPlugin(t *testing.T) { sdktest.Run(t, Plugin) }

// returns finds, by value iteration, the return of a policy or, if that is nil, the best one.
func returns(m *input.MDP, policy []float64) float64 {
	values := make([]float64, m.States)
	for range 3000 {
		q := make([]float64, m.States*m.Actions)
		for _, e := range m.Edges {
			q[e.State*m.Actions+e.Action] += e.Probability * (e.Reward + m.Gamma*values[e.Next])
		}
		for s := range values {
			row := q[s*m.Actions : (s+1)*m.Actions]
			if values[s] = slices.Max(row); policy != nil {
				values[s] = floats.Dot(row, policy[s*m.Actions:(s+1)*m.Actions])
			}
		}
	}
	return floats.Dot(values, m.Start)
}

func TestRandomMDPsAtAnyScale(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for i := range 60 {
		m, unit := it.RandomMDP(random, 2+i%7, 2+i%3, []float64{0, 0.9, 0.99}[i%3]), []float64{1, 1e-10, 1e8, 1}[i%4]
		for k := range m.Edges {
			m.Edges[k].Reward *= unit
		}
		solver := []lagrangian.Solver{lagrangian.CGA, lagrangian.CGA, lagrangian.CGA, lagrangian.Implicit, lagrangian.SQP}[i%5]
		learn := sdk.Args("learn=rewards,transitions", "learn=rewards")[i%2]
		r := it.Solve(t, Method, lagrangian.Settings{Solver: solver}, it.MDP(m), learn)
		got := []float64{returns(m, r.Report.Get("policy")) / unit, r.Report.Get("optimal_return")[0] / unit}
		it.Near(t, "returns", got, 1e-7, returns(m, nil)/unit, returns(m, nil)/unit)
	}
}

// chain pays 0.01 for staying at the start, and 1 for staying at the far end.
func chain(states int) *input.MDP {
	m := &input.MDP{Gamma: 0.95, States: states, Actions: 2, Start: make([]float64, states), Terminal: make([]bool, states)}
	for s := range states {
		m.Edges = append(m.Edges, input.Edge{State: s, Probability: 1}, input.Edge{State: s, Action: 1, Next: min(s+1, states-1), Probability: 1})
	}
	m.Start[0], m.Edges[0].Reward, m.Edges[2*states-1].Reward = 1, 0.01, 1
	return m
}

func TestDistantReward(t *testing.T) {
	for _, states := range []int{10, 30} {
		r := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(chain(states)))
		it.Near(t, "return", r.Report.Get("true_return"), 1e-7, math.Pow(0.95, float64(states-1))/0.05)
		if states == 30 && !r.Annealed {
			t.Error("a chain this long should need annealing")
		}
	}
}

func TestRewardDesignKeepsTheTrueDynamics(t *testing.T) {
	r := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(chain(2)), sdk.Args("learn=rewards")[0])
	it.Near(t, "transitions", r.Report.Get("model_transitions"), 0, 1, 0, 0, 1, 1, 0, 0, 1)
	if len(r.Theta) != 1 {
		t.Errorf("θ = %v, want rewards alone", r.Theta)
	}
}

func TestTerminalStateAbsorbs(t *testing.T) {
	m := chain(3)
	m.Edges, m.Terminal[2] = m.Edges[:4], true
	m.Edges[3].Reward = 1
	it.Near(t, "return", it.Solve(t, Method, lagrangian.Settings{}, it.MDP(m)).Report.Get("true_return"), 1e-7, 0.95)
}

func TestReinforce(t *testing.T) {
	m := it.RandomMDP(rand.New(rand.NewPCG(2, 2)), 3, 2, 0.8)
	run := func(seed uint64) *lagrangian.Result {
		return it.Solve(t, Method, lagrangian.Settings{Seed: seed}, it.MDP(m), sdk.Args("episodes=64")[0])
	}
	first := run(1)
	it.Near(t, "return", []float64{returns(m, first.Report.Get("policy"))}, 1e-3, returns(m, nil))
	if run(1).Objective != first.Objective || run(2).Objective == first.Objective {
		t.Error("the seed does not decide the run")
	}
}

// Every step costs 1 or more, so an action with no edges would be the best one if it could be taken.
func TestActionThatIsNotOfferedIsNeverTaken(t *testing.T) {
	m := chain(2)
	m.Edges = slices.Delete(m.Edges, 2, 3)
	m.Edges[0].Reward, m.Edges[1].Reward, m.Edges[2].Reward = -3, -1, -1
	for _, arg := range sdk.Args("learn=rewards,transitions", "learn=rewards", "episodes=32") {
		r := it.Solve(t, Method, lagrangian.Settings{}, it.MDP(m), arg)
		it.Near(t, "optimal return", r.Report.Get("optimal_return"), 1e-12, -20)
		it.Near(t, "return", r.Report.Get("true_return"), 1e-3, -20)
		it.Near(t, "policy in state 1", r.Report.Get("policy")[2:], 0, 0, 1)
	}
}

func TestAnnealsPastActionsThatAreNotOffered(t *testing.T) {
	m := chain(30)
	m.Edges = slices.Delete(m.Edges, 58, 59)
	it.Near(t, "return", it.Solve(t, Method, lagrangian.Settings{}, it.MDP(m)).Report.Get("true_return"), 1e-7, math.Pow(0.95, 29)/0.05)
}

func TestUndiscountedIsRefused(t *testing.T) {
	m := chain(2)
	m.Gamma = 1
	it.Refused(t, Method, "gamma must be", it.MDP(m))
}
