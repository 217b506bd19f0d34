// Package ocp is optimal control over a finite horizon, whose multipliers are the costates.
package ocp

import (
	"fmt"
	"math"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/plugins/internal/inverse"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/tensor"
)

// Plugin offers the method ocp.
var Plugin = sdk.Plugin{Name: "ocp", Version: sdk.Version, Methods: []sdk.Method{Method}}

// Method is optimal control of a linear system or a pendulum.
var Method = sdk.Method{
	Name:    "ocp",
	Summary: "Optimal control of a linear system or a pendulum, over a finite horizon",
	Source:  inverse.Source,
	Rule:    "minimise Σ (eᵀQe + uᵀRu) + e_TᵀQf e_T, where e = x − target,  subject to  x[t+1] = F_t(x[t], u[t])",
	Params: []sdk.Param{
		{Name: "system", Type: sdk.ArraysFile, Help: "model, horizon, x0, Q, R, Qf and target; and A and B, or dt, gravity and damping"},
		{Name: "horizon", Type: sdk.Whole, Optional: true, AtLeast: "1", AtMost: "1e7", Help: "the number of steps, in place of the file's"},
		{Name: "max_control", Optional: true, Above: "0", Help: "a bound on the magnitude of every control, in place of the file's"},
	},
	Constrained: describe,
}

func describe(b *tensor.Builder, v sdk.Values) error {
	s, err := readSystem(v)
	if err != nil {
		return err
	}
	T, n := s.horizon, len(s.x0.Data)
	x, u := b.State("states", T, n), b.Parameter("controls", T, s.inputs)
	path := b.Array(s.x0).Reshape(1, n).Concat(0, x)
	b.FixedPoint(x, s.step(b, path.Slice(0, 0, T), u))
	b.Unique()
	b.Stages(T)
	b.Draw(u, "step", "control")

	e := path.Sub(b.Array(s.target))
	cost := quadratic(e.Slice(0, 0, T), b.Array(s.q)).Add(quadratic(u, b.Array(s.r))).Add(quadratic(e.Slice(0, T, T+1), b.Array(s.qFinal)))
	b.Maximise(cost.Neg())
	size := 0.0
	for i, start := range s.x0.Data {
		size = max(size, math.Abs(start), math.Abs(s.target.Data[i]))
	}
	if s.maxControl > 0 {
		b.AtMost("max_control", u, b.Scalar(s.maxControl))
		b.AtMost("min_control", b.Scalar(-s.maxControl), u)
		size = min(size, s.maxControl)
	}
	b.StepScale(inverse.Unit(size))

	b.Report("cost", "of the whole path", cost)
	b.Report("states", "from the start, by step", path, "step", "state")
	b.ReportMultipliers("costates", "minus the gradient of the cost to go, from step 1", x, "step", "state")
	return nil
}

// quadratic returns Σ vᵀMv over the rows v.
func quadratic(rows, matrix tensor.Tensor) tensor.Tensor {
	return rows.MatMul(matrix).Mul(rows).Total()
}

// A stepper returns the next states from the states and controls, a row for each step.
type stepper func(b *tensor.Builder, x, u tensor.Tensor) tensor.Tensor

func linear(A, B input.Array) stepper {
	// The matrix is one for all steps, or one for each.
	apply := func(matrix, rows tensor.Tensor) tensor.Tensor {
		return matrix.MatMul(rows.Reshape(append(rows.Shape(), 1)...)).Sum(-1)
	}
	return func(b *tensor.Builder, x, u tensor.Tensor) tensor.Tensor {
		return apply(b.Array(A), x).Add(apply(b.Array(B), u))
	}
}

func pendulum(dt, gravity, damping float64) stepper {
	return func(_ *tensor.Builder, x, u tensor.Tensor) tensor.Tensor {
		angle, speed := x.Slice(1, 0, 1), x.Slice(1, 1, 2)
		acceleration := u.Sub(angle.Sin().Times(gravity)).Sub(speed.Times(damping))
		return angle.Add(speed.Times(dt)).Concat(1, speed.Add(acceleration.Times(dt)))
	}
}

// maxSize limits the horizon times the square of the states and controls of a step.
const maxSize = 1 << 24

func checkSize(file string, horizon, width int) error {
	if horizon > maxSize/(width*width) {
		return fmt.Errorf("%s: a horizon of %d is too long: with %d states and controls, the limit is %d", file, horizon, width, maxSize/(width*width))
	}
	return nil
}
