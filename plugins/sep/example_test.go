package sep_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/plugins/sep"
	"github.com/lurie-toolbox/lurie/sdk"
)

// The action with the feature is chosen twice as often as the other, so its weight is ln 2.
func Example() {
	mdp := &input.MDP{
		Gamma: 0.9, States: 1, Actions: 2, Start: []float64{1}, Terminal: []bool{false},
		Edges:    []input.Edge{{Probability: 1}, {Action: 1, Probability: 1}},
		Features: input.Array{Shape: []int{1, 2, 1}, Data: []float64{0, 1}},
	}
	demos := &input.Table{Lines: []int{2, 3, 4}, Columns: []input.Column{
		{Name: "state", Numbers: []float64{0, 0, 0}},
		{Name: "action", Numbers: []float64{0, 1, 1}},
	}}
	d, err := sep.Method.Describe(sdk.Arg{Name: "mdp", Text: "bandit", MDP: mdp}, sdk.Arg{Name: "demos", Text: "choices", Table: demos})
	if err != nil {
		log.Fatal(err)
	}
	r, err := lagrangian.Solve(context.Background(), d.Constrained, lagrangian.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: weights %.4f\n", r.Status, r.Theta.Get("weights"))
	// Output: converged: weights [0.6931]
}
