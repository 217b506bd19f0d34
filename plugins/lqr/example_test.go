package lqr_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/plugins/lqr"
	"github.com/lurie-toolbox/lurie/sdk"
)

// For s⁺ = 2s + u, the control u = −1.75s is optimal if Q = 3.5.
func Example() {
	system := &input.Arrays{Entries: []input.Entry{
		{Name: "A", Array: input.Array{Shape: []int{1, 1}, Data: []float64{2}}},
		{Name: "B", Array: input.Array{Shape: []int{1, 1}, Data: []float64{1}}},
	}}
	demos := &input.Table{Lines: []int{2}, Columns: []input.Column{
		{Name: "x0", Numbers: []float64{1}},
		{Name: "u0", Numbers: []float64{-1.75}},
	}}
	d, err := lqr.Method.Describe(sdk.Arg{Name: "system", Text: "scalar", Arrays: system}, sdk.Arg{Name: "demos", Text: "run", Table: demos})
	if err != nil {
		log.Fatal(err)
	}
	r, err := lagrangian.Solve(context.Background(), d.Constrained, lagrangian.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%v: Q %.4f\n", r.Status, r.Report.Get("cost"))
	// Output: converged: Q [3.5000]
}
