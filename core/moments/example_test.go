package moments_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lurie-toolbox/lurie/core/moments"
	"github.com/lurie-toolbox/lurie/sdk/jump"
)

// A number is halved or kept, by a fair coin, and then has 1 added.
func Example() {
	coin := []float64{0.5, 0.5}
	b := jump.NewBuilder()
	b.Switch([]float64{0}, coin, []jump.Mode{
		{Delta: []float64{-0.5}, G: []float64{1}, Next: coin},
		{Delta: []float64{0}, G: []float64{1}, Next: coin},
	})
	system, err := b.Build()
	if err != nil {
		log.Fatal(err)
	}

	ctx := context.Background()
	model, err := moments.New(ctx, system, moments.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	points, err := model.Trajectory(ctx, []int64{2, 1e9})
	if err != nil {
		log.Fatal(err)
	}
	for _, p := range points {
		fmt.Printf("step %d: E x = %.4f, E x² = %.4f\n", p.K, p.Mean[0], p.MSE)
	}
	// Output:
	// step 2: E x = 1.7500, E x² = 3.1250
	// step 1000000000: E x = 4.0000, E x² = 18.6667
}
