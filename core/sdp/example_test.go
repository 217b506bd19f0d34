package sdp_test

import (
	"context"
	"fmt"

	"github.com/lurie-toolbox/lurie/core/sdp"
)

// The least x + 4y with [x 1; 1 y] ⪰ 0.
func ExampleMinimize() {
	problem := &sdp.Problem{Unknowns: 2, Blocks: []sdp.Block{{Size: 2, A: []sdp.Entry{
		{Unknown: 0, Row: 0, Col: 0, Value: 1},
		{Unknown: 1, Row: 1, Col: 1, Value: 1},
		{Unknown: sdp.Constant, Row: 0, Col: 1, Value: 1},
	}}}}
	solution, err := sdp.Minimize(context.Background(), problem, sdp.Objective{Cost: []float64{1, 4}})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v: %.3f at %.3f\n", solution.Status, solution.Objective, solution.X)
	// Output: optimal: 4.000 at [2.000 0.500]
}

// V = p·x² shrinks by the factor 1 − γ under x⁺ = 0.9x if p > 0 and 0.19p − γp > 0.
func ExampleLargest() {
	p := []sdp.Entry{{Unknown: 0, Value: 1}}
	problem := &sdp.Problem{Unknowns: 1, Blocks: []sdp.Block{
		{Size: 1, A: p},
		{Size: 1, A: []sdp.Entry{{Unknown: 0, Value: 0.19}}, B: p},
	}}
	result, err := sdp.Largest(context.Background(), problem, sdp.Search{Low: 0, High: 1})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v: %.4f\n", result.Status, result.Points[0].Gamma)
	// Output: optimal: 0.1900
}
