package ocp_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/plugins/ocp"
	"github.com/lurie-toolbox/lurie/sdk"
)

// One step of x⁺ = x + u from x = 1, at the cost 1 + u² + (1 + u)².
func Example() {
	system := &input.Arrays{Entries: []input.Entry{
		{Name: "model", Text: "linear"},
		{Name: "x0", Array: input.Array{Shape: []int{1}, Data: []float64{1}}},
	}}
	for _, name := range []string{"A", "B", "Q", "R", "Qf"} {
		system.Entries = append(system.Entries, input.Entry{Name: name, Array: input.Array{Shape: []int{1, 1}, Data: []float64{1}}})
	}
	d, err := ocp.Method.Describe(sdk.Arg{Name: "system", Text: "scalar", Arrays: system}, sdk.Arg{Name: "horizon", Text: "1"})
	if err != nil {
		log.Fatal(err)
	}
	r, err := lagrangian.Solve(context.Background(), d.Constrained, lagrangian.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: u %.4f\n", r.Status, r.Theta.Get("controls"))
	// Output: converged: u [-0.5000]
}
