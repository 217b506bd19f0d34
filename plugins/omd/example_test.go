package omd_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/plugins/omd"
	"github.com/lurie-toolbox/lurie/sdk"
)

// One state has two actions, and the second pays 1 at every step.
func Example() {
	mdp := &input.MDP{
		Gamma: 0.9, States: 1, Actions: 2, Start: []float64{1}, Terminal: []bool{false},
		Edges: []input.Edge{{Probability: 1}, {Action: 1, Probability: 1, Reward: 1}},
	}
	d, err := omd.Method.Describe(sdk.Arg{Name: "mdp", Text: "bandit", MDP: mdp})
	if err != nil {
		log.Fatal(err)
	}
	r, err := lagrangian.Solve(context.Background(), d.Constrained, lagrangian.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: return %.4f\n", r.Status, r.Objective)
	// Output: converged: return 10.0000
}
