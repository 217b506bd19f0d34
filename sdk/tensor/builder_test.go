package tensor_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/sdk/tensor"
)

// The rewards whose soft-optimal policy explains observed choices, in an MDP of
// two states where action a leads to state a.
func Example() {
	b := tensor.NewBuilder()
	value, reward := b.State("value", 2), b.Parameter("reward", 2, 1)
	q := reward.Add(value.Times(0.9))
	b.FixedPoint(value, q.LogSumExp(1))
	b.MaximiseLikelihood(q.LogSoftmax(1), []float64{30, 10, 25, 15})
	b.Report("policy", "the chance of each action", q.Softmax(1), "state", "action")
	problem, err := b.Build()
	if err != nil {
		panic(err)
	}
	fmt.Println(problem.Sizes())
	// Output: 2 2
}

func TestMistakesAreErrors(t *testing.T) {
	type tens = tensor.Tensor
	for want, mistake := range map[string]func(b *tensor.Builder, x tens) tens{
		"do not broadcast": func(_ *tensor.Builder, x tens) tens { return x.Add(x.T()).MatMul(x).Slice(0, 0, 1).Mean() },
		"do not fit":       func(_ *tensor.Builder, x tens) tens { return x.Solve(x) },
		"cannot become":    func(_ *tensor.Builder, x tens) tens { return x.Reshape(5) },
		"no axis 2":        func(_ *tensor.Builder, x tens) tens { return x.Softmax(2).ScatterAdd(7, nil, 0) },
		"outside an axis":  func(_ *tensor.Builder, x tens) tens { return x.Slice(0, 0, math.MaxInt) },
		"no entries":       func(_ *tensor.Builder, x tens) tens { return x.Slice(0, 1, 1) },
		"not an order":     func(_ *tensor.Builder, x tens) tens { return x.Flatten().T() },
		"do not join":      func(_ *tensor.Builder, x tens) tens { return x.Concat(1, x.Flatten()) },
		"NaN":              func(_ *tensor.Builder, x tens) tens { return x.Times(math.NaN()) },
		"never set":        func(_ *tensor.Builder, x tens) tens { return x.Add(tens{}.Times(2).Exp()) },
		"another builder":  func(_ *tensor.Builder, x tens) tens { return x.Add(tensor.NewBuilder().Scalar(1)) },
		"past the limit":   func(b *tensor.Builder, _ tens) tens { return b.Parameter("huge", 1<<30, 1<<30) },
		"its own shape":    func(_ *tensor.Builder, x tens) tens { return x.T() },
		"taken":            func(b *tensor.Builder, _ tens) tens { return b.Parameter("x", 2, 3) },
		"Start needs":      func(b *tensor.Builder, x tens) tens { b.Start(x.Neg(), 1); return x },
		"also have a graph": func(b *tensor.Builder, x tens) tens {
			b.Callbacks(constrained.FromJacobian, nil)
			return x
		},
	} {
		b := tensor.NewBuilder()
		x := b.State("x", 2, 3)
		b.FixedPoint(x, mistake(b, x))
		b.Maximise(b.Parameter("theta"))
		if _, err := b.Build(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
