package constrained_test

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/constrained"
)

// cosine maximises x subject to x = cos θ.
func cosine() *constrained.Problem {
	return &constrained.Problem{
		States:     []constrained.Variable{{Name: "x", Initial: []float64{0}, Next: 3}},
		Parameters: []constrained.Variable{{Name: "theta", Initial: []float64{1}}},
		Nodes: []constrained.Node{
			{Op: constrained.State, Index: []int{0}},
			{Op: constrained.Parameter, Index: []int{0}},
			{Op: constrained.Cos, Args: []constrained.Ref{2}},
		},
		Objective: 1,
	}
}

func Example() {
	p := cosine()
	fmt.Println(p.Validate())
	p.Nodes[2].Args[0] = 3
	fmt.Println(p.Validate())
	// Output:
	// <nil>
	// node 3 (cos): reads node 3, which is not an earlier one (a cycle?)
}

func TestValidate(t *testing.T) {
	type problem = constrained.Problem
	for want, spoil := range map[string]func(*problem){
		"no such operation": func(p *problem) { p.Nodes[2].Op = 99 },
		"arguments":         func(p *problem) { p.Nodes[2].Op = constrained.Add },
		"has shape":         func(p *problem) { p.Nodes[2].Shape = []int{4} },
		"no block":          func(p *problem) { p.Nodes[1].Index[0] = 1 },
		"past the limit":    func(p *problem) { p.States[0].Shape = []int{math.MaxInt, math.MaxInt} },
		"NaN":               func(p *problem) { p.States[0].Initial[0] = math.NaN() },
		"objective":         func(p *problem) { p.Objective = 4 },
		"fixed-point map":   func(p *problem) { p.States[0].Next = 0 },
		"stages":            func(p *problem) { p.Stages = 2 },
		"bound":             func(p *problem) { p.Bound = new(math.Inf(1)) },
		"not square":        func(p *problem) { p.Stable = 1 },
		"count":             func(p *problem) { p.Likelihood = &constrained.Likelihood{LogProbabilities: 1} },
		"episodes":          func(p *problem) { p.Sampling = &constrained.Sampling{} },
		"only a state": func(p *problem) {
			p.Outputs = []constrained.Output{{Name: "y", Kind: constrained.Multipliers, Node: 2}}
		},
	} {
		p := cosine()
		spoil(p)
		if err := p.Validate(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}

func TestMalformedAnswers(t *testing.T) {
	one, two := []float64{0}, []float64{0, 0}
	for want, v := range map[string]constrained.Value{
		"f has 2":        {F: two},
		"gradient has 1": {F: one, Gradient: one},
		"want 1 × 2":     {F: one, Gradient: two, Jacobian: one},
		"outside":        {F: one, Gradient: two, Jacobian: one, Rows: []int{0}, Columns: []int{2}},
	} {
		p := cosine()
		p.Derivatives = constrained.FromJacobian
		p.Callbacks = constrained.Pointwise(func([]float64, constrained.Request) (constrained.Value, error) { return v, nil })
		if _, err := p.Call(t.Context(), [][]float64{two}, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
