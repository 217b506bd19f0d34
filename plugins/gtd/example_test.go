package gtd_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/moments"
	"github.com/lurie-toolbox/lurie/plugins/gtd"
	"github.com/lurie-toolbox/lurie/sdk"
)

// TDC learns the value of one state whose reward is a coin toss.
func Example() {
	mdp := &input.MDP{
		Gamma: 0.5, States: 1, Actions: 1, Start: []float64{1}, Terminal: []bool{false},
		Policy: []float64{1}, Behavior: []float64{1}, Edges: []input.Edge{{Probability: 0.5}, {Probability: 0.5, Reward: 2}},
	}
	description, err := gtd.Plugin.Methods[2].Describe(sdk.Arg{Name: "mdp", Text: "coin", MDP: mdp}, sdk.Arg{Name: "alpha", Text: "0.1"})
	if err != nil {
		log.Fatal(err)
	}
	model, err := moments.New(context.Background(), description.Markov, moments.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.4f\n", model.FixedPoint())
	// Output: [2.0000]
}
