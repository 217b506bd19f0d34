package check_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/check"
	"github.com/lurie-toolbox/lurie/sdk/client"
	"github.com/lurie-toolbox/lurie/sdk/rule"
	"github.com/lurie-toolbox/lurie/sdk/tensor"
)

func descent(decay, step exact.Number) func(*rule.Builder, sdk.Values) error {
	return func(b *rule.Builder, _ sdk.Values) error {
		b.Assume(exact.Int(1), exact.Int(10))
		x := b.State("x")
		b.Next(x, x.Times(decay).Minus(b.Grad(x).Times(step)))
		return nil
	}
}

// square has f = θ², and claims that its derivative is slope·θ.
func square(slope float64) func(*tensor.Builder, sdk.Values) error {
	return func(b *tensor.Builder, _ sdk.Values) error {
		b.State("x", 1)
		b.Parameter("theta", 1)
		b.Callbacks(constrained.FromJacobian, constrained.Pointwise(func(z []float64, _ constrained.Request) (constrained.Value, error) {
			return constrained.Value{J: z[0], F: []float64{z[1] * z[1]}, Gradient: []float64{1, 0}, Jacobian: []float64{0, slope * z[1]}}, nil
		}))
		return nil
	}
}

func faulty() sdk.Plugin {
	one, tenth := exact.Int(1), exact.Frac(1, 10)
	return sdk.Plugin{Name: "faulty", Methods: []sdk.Method{
		{Name: "sound", FirstOrder: descent(one, tenth), Params: []sdk.Param{{Name: "p", Above: "0", Below: "1"}, {Name: "k", Type: sdk.Whole, AtLeast: "p"}}},
		{Name: "right", Constrained: square(2)},
		{Name: "wrong", Constrained: square(3)},
		{Name: "decay", FirstOrder: descent(tenth, tenth)},
		{Name: "seeded", FirstOrder: descent(one, exact.Frac(1, int64(os.Getpid())))},
		{Name: "default", FirstOrder: descent(one, tenth), Params: []sdk.Param{{Name: "alpha", Default: "1/LL"}}},
		{Name: "file", FirstOrder: descent(one, tenth), Params: []sdk.Param{{Name: "demos", Type: sdk.TableFile}}},
		{Name: "choice", Params: []sdk.Param{{Name: "form", Type: sdk.Choice, Choices: []string{"a", "b"}, Default: "a"}},
			FirstOrder: func(b *rule.Builder, p sdk.Values) error {
				if p.Text("form") == "b" {
					return nil
				}
				return descent(one, tenth)(b, p)
			}},
	}}
}

// TestMain lets the test's own executable stand for a plugin.
func TestMain(m *testing.M) {
	if os.Args[len(os.Args)-1] == "serve" {
		sdk.Serve(faulty())
		return
	}
	m.Run()
}

func Example() {
	options := client.Options{Name: "faulty", Command: []string{os.Args[0], "serve"}}
	noExamples := func([]sdk.Param) ([]sdk.Arg, error) { return nil, nil }
	for _, f := range check.Plugin(context.Background(), options, noExamples) {
		if errors.Is(f.Err, check.ErrNoExample) {
			fmt.Println(f.Method, "is skipped")
		} else if f.Err != nil {
			fmt.Println(f.Method, "fails:", f.Check)
		}
	}
	// Output:
	// wrong fails: derivatives
	// decay fails: fixed point
	// seeded fails: determinism
	// default fails: parameter table
	// file is skipped
	// choice form=b fails: shapes
}
