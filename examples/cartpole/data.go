package main

import (
	"fmt"
	"math/rand/v2"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/sdk"
)

// The paper gives no constants, so these are the classic ones. The state is the
// cart's position and velocity, and the pole's angle and angular velocity.
const (
	cart, pole, halfLength, gravity = 1.0, 0.1, 0.5, 9.8
	dt                              = 0.02
	deviation                       = 0.1 // of the sampled states
)

// upright returns the dynamics near the top, under Euler steps.
func upright() (A, B *mat.Dense) {
	const (
		mass    = cart + pole
		inertia = halfLength * (4.0/3 - pole/mass)
		lever   = pole * halfLength / mass
	)
	return mat.NewDense(4, 4, []float64{
		1, dt, 0, 0,
		0, 1, -dt * lever * gravity / inertia, 0,
		0, 0, 1, dt,
		0, 0, dt * gravity / inertia, 1,
	}), mat.NewDense(4, 1, []float64{0, dt * (1 + lever/inertia) / mass, 0, -dt / (mass * inertia)})
}

// expert returns the optimal gain for Q = diag(2, 0.5, 10, 1.5) and R = 1, by Riccati's recursion.
func expert(A, B *mat.Dense) *mat.Dense {
	Q := mat.NewDiagDense(4, []float64{2, 0.5, 10, 1.5})
	X := mat.DenseCopyOf(Q)
	var gain, closed, next mat.Dense
	for range 2000 {
		gain.Product(B.T(), X, A)
		gain.Scale(1/(1+mat.Inner(B.ColView(0), X, B.ColView(0))), &gain)
		closed.Mul(B, &gain)
		closed.Sub(A, &closed)
		next.Product(A.T(), X, &closed)
		X.Add(Q, &next)
	}
	return &gain
}

// generate returns the files of the method lqr, for one seed.
func generate(seed uint64) []sdk.Arg {
	A, B := upright()
	gain, random := expert(A, B), rand.New(rand.NewPCG(seed, 0))
	demos := func(name string, rows int) sdk.Arg {
		table, inputs := &input.Table{Lines: make([]int, rows)}, make([]float64, rows)
		for i := range 4 {
			states := make([]float64, rows)
			for row := range states {
				states[row] = deviation * random.NormFloat64()
				inputs[row] -= gain.At(0, i) * states[row]
			}
			table.Columns = append(table.Columns, input.Column{Name: fmt.Sprint("x", i), Numbers: states})
		}
		table.Columns = append(table.Columns, input.Column{Name: "u0", Numbers: inputs})
		return sdk.Arg{Name: name, Text: name, Table: table}
	}
	system := &input.Arrays{Entries: []input.Entry{
		{Name: "A", Array: input.Array{Shape: []int{4, 4}, Data: A.RawMatrix().Data}},
		{Name: "B", Array: input.Array{Shape: []int{4, 1}, Data: B.RawMatrix().Data}},
	}}
	return []sdk.Arg{{Name: "system", Text: "cartpole", Arrays: system}, demos("demos", 1000), demos("test", 500)}
}
