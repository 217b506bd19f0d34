package lagrangian_test

import (
	"context"
	"fmt"

	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/sdk/tensor"
)

// Which θ puts the fixed point of x = θ·cos x at 1/2?
func Example() {
	b := tensor.NewBuilder()
	x, theta := b.State("x"), b.Parameter("theta")
	b.FixedPoint(x, theta.Mul(x.Cos()))
	b.MinimiseSquares(x.Plus(-0.5))
	problem, err := b.Build()
	if err != nil {
		panic(err)
	}
	result, err := lagrangian.Solve(context.Background(), problem, lagrangian.Settings{})
	if err != nil {
		panic(err)
	}
	fmt.Printf("%v at θ = %.6f\n", result.Status, result.Theta.Get("theta")[0])
	// Output: converged at θ = 0.569747
}
