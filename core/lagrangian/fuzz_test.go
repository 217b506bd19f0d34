package lagrangian_test

import (
	"testing"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
)

// FuzzGraph holds that no graph which passes Validate makes a solver panic or take NaN for a solution.
func FuzzGraph(f *testing.F) {
	f.Add([]byte{0, 27, 1, 2, 0, 24, 3, 0, 1, 28, 5, 3, 0})
	f.Add([]byte{2, 22, 0, 0, 5, 23, 4, 0, 0, 8, 1, 5, 0, 13, 6, 0, 0})
	f.Add([]byte{27, 20, 1, 2, 0, 21, 4, 0, 6, 7, 5, 0, 0})
	f.Fuzz(func(t *testing.T, code []byte) {
		if len(code) == 0 || len(code) > 100 {
			return
		}
		p := decodeGraph(code[1:])
		p.Unique, p.Stages = code[0]&8 == 0, int(code[0]>>4&1)*2
		if code[0]&32 != 0 {
			p.Inequalities = []constrained.Constraint{{Name: "c", Node: constrained.Ref(len(p.Nodes))}}
		}
		if p.Validate() != nil {
			return
		}
		s := everySolver[int(code[0]&7)%len(everySolver)]
		s.MaxIterations = 5
		r, err := lagrangian.Solve(t.Context(), p, s)
		if err == nil && r.Status == lagrangian.Converged && !(r.Residual+r.Stationarity <= 2e-8) {
			t.Errorf("converged at %+v", r.Iterate)
		}
	})
}

// decodeGraph makes a node of each four bytes, and leaves out those that do not fit.
func decodeGraph(code []byte) *constrained.Problem {
	square := []int{2, 2}
	p := &constrained.Problem{
		States:     []constrained.Variable{{Name: "x", Shape: square, Initial: []float64{1, 0, 0, 1}, Next: 2}},
		Parameters: []constrained.Variable{{Name: "theta", Shape: square, Initial: []float64{0.5, 0.1, -0.2, 0.3}}},
		Nodes: []constrained.Node{
			{Op: constrained.State, Shape: square, Index: []int{0}}, {Op: constrained.Parameter, Shape: square, Index: []int{0}},
			{Op: constrained.Constant, Shape: square, Data: []float64{1, 0, -2, 0.5}},
		},
	}
	for ; len(code) >= 4; code = code[4:] {
		args := []constrained.Ref{constrained.Ref(int(code[1])%len(p.Nodes) + 1), constrained.Ref(int(code[2])%len(p.Nodes) + 1)}
		bits := int(code[3])
		for _, arity := range []int{2, 1} {
			n := constrained.Node{
				Op: constrained.Op(code[0] % 32), Args: args[:arity], Axis: bits & 1, Index: []int{bits >> 1 & 1, bits >> 2 & 1},
				Shape: [][]int{square, {4}, {2, 1, 2}, {2, 1}}[bits>>3&3],
			}
			if shape, err := n.ResultShape(p.Nodes); err == nil && constrained.Size(shape) <= 64 {
				n.Shape = shape
				p.Nodes = append(p.Nodes, n)
				break
			}
		}
	}
	for i, n := range p.Nodes {
		if constrained.Size(n.Shape) == 1 {
			p.Objective = constrained.Ref(i + 1)
		} else if len(n.Shape) == 2 && n.Shape[0] == 2 && n.Shape[1] == 2 {
			p.States[0].Next = constrained.Ref(i + 1)
		}
	}
	if p.Objective == 0 {
		next := p.States[0].Next
		p.Nodes = append(p.Nodes, constrained.Node{Op: constrained.LogSumExp, Args: []constrained.Ref{next}, Shape: []int{2}})
		p.Nodes = append(p.Nodes, constrained.Node{Op: constrained.Sum, Args: []constrained.Ref{constrained.Ref(len(p.Nodes))}})
		p.Objective = constrained.Ref(len(p.Nodes))
	}
	return p
}
