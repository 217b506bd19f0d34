package wire

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/sdk/internal/pb"
)

func TestConstrainedRoundTrip(t *testing.T) {
	want := &constrained.Problem{
		States:     []constrained.Variable{{Name: "x", Shape: []int{2}, Initial: []float64{1, 2}, Next: 1}},
		Parameters: []constrained.Variable{{Name: "p", Shown: 2, Axes: []string{"state"}}},
		Nodes:      []constrained.Node{{Op: constrained.Solve, Args: []constrained.Ref{3}, Shape: []int{4}, Axis: 5, Index: []int{6}, Data: []float64{7}}},
		Equalities: []constrained.Constraint{{Name: "e", Node: 8}}, Inequalities: []constrained.Constraint{{Name: "c", Node: 9}},
		Outputs:   []constrained.Output{{Name: "y", About: "why", Kind: constrained.Multipliers, Node: 10, Axes: []string{"step"}}},
		Objective: 11, Unique: true, Stable: 12, Scale: 13, Bound: new(0.0), Stages: 14, Residuals: 15,
		Annealing: []float64{16}, AnnealFirst: true, Derivatives: constrained.FromProducts,
		Likelihood: &constrained.Likelihood{LogProbabilities: 17, Counts: []float64{18}},
		Sampling:   &constrained.Sampling{MDP: input.MDP{Gamma: 0.5, Edges: []input.Edge{{Next: 1, Probability: 1}}}, Episodes: 19, LogPolicy: 20},
	}
	got, err := DecodeConstrained(EncodeConstrained(want))
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Error(err, diff)
	}
}

func TestOpsAreNumberedAsInTheProtocol(t *testing.T) {
	letters := func(name string) string { return strings.ToLower(strings.NewReplacer("_", "", "-", "").Replace(name)) }
	for op := constrained.Constant; op <= constrained.Solve; op++ {
		if name := pb.TensorNode_Op(op).String(); letters(name) != letters(op.String()) {
			t.Errorf("%v travels as %s", op, name)
		}
	}
}
