package mjls_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/moments"
	"github.com/lurie-toolbox/lurie/plugins/mjls"
	"github.com/lurie-toolbox/lurie/sdk"
)

// A number is doubled and divided by 8 in turn.
func Example() {
	system := &input.Arrays{Entries: []input.Entry{
		{Name: "P", Array: input.Array{Shape: []int{2, 2}, Data: []float64{0, 1, 1, 0}}},
		{Name: "H", Array: input.Array{Shape: []int{2, 1, 1}, Data: []float64{2, 0.125}}},
	}}
	description, err := mjls.Plugin.Methods[0].Describe(sdk.Arg{Name: "system", Text: "turns", Arrays: system})
	if err != nil {
		log.Fatal(err)
	}
	model, err := moments.New(context.Background(), description.Markov, moments.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	stability, err := model.Stability(context.Background())
	fmt.Printf("%.4f %v\n", 1-stability.MeanGap, err)
	// Output: 0.5000 <nil>
}
