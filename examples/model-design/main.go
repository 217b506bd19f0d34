// Command model-design reproduces figure 1 of Bacon et al.: the MDP of Dadashi et
// al., and the models that optimal model design learns for it as the temperature
// of their transitions falls.
//
//	go run ./examples/model-design [-o model-design.svg]
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/plugins/omd"
	"github.com/lurie-toolbox/lurie/sdk"
)

// A model has two states and two actions.
type model struct {
	title       string
	rewards     []float64 // by state and action
	transitions []float64 // by state, action and next state
	earns       float64   // the true return of its policy
	sparsity    float64
}

// dadashi is figure 2d of Dadashi et al., "The value function polytope in reinforcement learning", 2019.
var dadashi = model{
	title:       "the true MDP",
	rewards:     []float64{-0.45, -0.1, 0.5, 0.5},
	transitions: []float64{0.7, 0.3, 0.99, 0.01, 0.2, 0.8, 0.99, 0.01},
}

func main() {
	output := flag.String("o", "model-design.svg", "the figure to write (.svg, .png or .pdf)")
	flag.Parse()
	models := []model{dadashi}
	for _, temperature := range []string{"1", "0.1", "0.01"} {
		learned, err := design(temperature)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%-22s  true return %.7f  sparsity %g\n", learned.title, learned.earns, learned.sparsity)
		models = append(models, learned)
	}
	if err := drawModels(*output, models); err != nil {
		log.Fatal(err)
	}
}

func design(temperature string) (model, error) {
	mdp := &input.MDP{Gamma: 0.9, States: 2, Actions: 2, Start: []float64{0.5, 0.5}, Terminal: make([]bool, 2)}
	for i, p := range dadashi.transitions {
		mdp.Edges = append(mdp.Edges, input.Edge{State: i / 4, Action: i / 2 % 2, Next: i % 2, Probability: p, Reward: dadashi.rewards[i/2]})
	}
	args := append(sdk.Args("temperature=1", "model_temperature="+temperature), sdk.Arg{Name: "mdp", Text: "dadashi", MDP: mdp})
	description, err := omd.Method.Describe(args...)
	if err != nil {
		return model{}, err
	}
	result, err := lagrangian.Solve(context.Background(), description.Constrained, lagrangian.Settings{})
	if err != nil {
		return model{}, err
	}
	if result.Status != lagrangian.Converged {
		return model{}, fmt.Errorf("at temperature %s the run ended %v", temperature, result.Status)
	}
	return model{
		title: "model temperature " + temperature, rewards: result.Theta.Get("rewards"), transitions: result.Report.Get("model_transitions"),
		earns: result.Report.Get("true_return")[0], sparsity: result.Report.Get("sparsity")[0],
	}, nil
}
