package wire

import (
	"errors"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/sdk/internal/pb"
)

// EncodeConstrained returns the message for p. Its callbacks stay behind.
func EncodeConstrained(p *constrained.Problem) *pb.ConstrainedProblem {
	variable := func(v constrained.Variable) *pb.ConstrainedProblem_Variable {
		return &pb.ConstrainedProblem_Variable{Name: v.Name, Shape: recast[int64](v.Shape), Initial: v.Initial, Next: int64(v.Next), Shown: int64(v.Shown), Axes: v.Axes}
	}
	constraint := func(c constrained.Constraint) *pb.ConstrainedProblem_Constraint {
		return &pb.ConstrainedProblem_Constraint{Name: c.Name, Node: int64(c.Node)}
	}
	m := &pb.ConstrainedProblem{
		States: Map(p.States, variable), Parameters: Map(p.Parameters, variable),
		Nodes: Map(p.Nodes, func(n constrained.Node) *pb.TensorNode {
			return &pb.TensorNode{
				Op: pb.TensorNode_Op(n.Op), Args: recast[int64](n.Args), Shape: recast[int64](n.Shape),
				Axis: int64(n.Axis), Index: recast[int64](n.Index), Data: n.Data,
			}
		}),
		Objective:  int64(p.Objective),
		Equalities: Map(p.Equalities, constraint), Inequalities: Map(p.Inequalities, constraint),
		Outputs: Map(p.Outputs, func(o constrained.Output) *pb.ConstrainedProblem_Output {
			return &pb.ConstrainedProblem_Output{Name: o.Name, About: o.About, Kind: pb.ConstrainedProblem_Output_Kind(o.Kind), Node: int64(o.Node), Axes: o.Axes}
		}),
		Unique: p.Unique, Stable: int64(p.Stable), Scale: p.Scale, Stages: int64(p.Stages),
		Annealing: p.Annealing, AnnealFirst: p.AnnealFirst, Residuals: int64(p.Residuals), Derivatives: pb.ConstrainedProblem_Derivatives(p.Derivatives),
	}
	if p.Bound != nil {
		m.Bounded, m.Bound = true, *p.Bound
	}
	if l := p.Likelihood; l != nil {
		m.Likelihood = &pb.ConstrainedProblem_Likelihood{LogProbabilities: int64(l.LogProbabilities), Counts: l.Counts}
	}
	if s := p.Sampling; s != nil {
		m.Sampling = &pb.ConstrainedProblem_Sampling{Mdp: EncodeMDP(&s.MDP), Episodes: int64(s.Episodes), LogPolicy: int64(s.LogPolicy)}
	}
	return m
}

// DecodeConstrained returns the problem in m, which is yet to be validated.
func DecodeConstrained(m *pb.ConstrainedProblem) (*constrained.Problem, error) {
	if m == nil {
		return nil, errors.New("the constrained problem is missing")
	}
	variable := func(v *pb.ConstrainedProblem_Variable) constrained.Variable {
		return constrained.Variable{
			Name: v.GetName(), Shape: recast[int](v.GetShape()), Initial: v.GetInitial(),
			Next: constrained.Ref(v.GetNext()), Shown: constrained.Ref(v.GetShown()), Axes: v.GetAxes(),
		}
	}
	constraint := func(c *pb.ConstrainedProblem_Constraint) constrained.Constraint {
		return constrained.Constraint{Name: c.GetName(), Node: constrained.Ref(c.GetNode())}
	}
	p := &constrained.Problem{
		States: Map(m.States, variable), Parameters: Map(m.Parameters, variable),
		Nodes: Map(m.Nodes, func(n *pb.TensorNode) constrained.Node {
			return constrained.Node{
				Op: constrained.Op(n.GetOp()), Args: recast[constrained.Ref](n.GetArgs()), Shape: recast[int](n.GetShape()),
				Axis: int(n.GetAxis()), Index: recast[int](n.GetIndex()), Data: n.GetData(),
			}
		}),
		Objective:  constrained.Ref(m.Objective),
		Equalities: Map(m.Equalities, constraint), Inequalities: Map(m.Inequalities, constraint),
		Outputs: Map(m.Outputs, func(o *pb.ConstrainedProblem_Output) constrained.Output {
			return constrained.Output{Name: o.GetName(), About: o.GetAbout(), Kind: constrained.OutputKind(o.GetKind()), Node: constrained.Ref(o.GetNode()), Axes: o.GetAxes()}
		}),
		Unique: m.Unique, Stable: constrained.Ref(m.Stable), Scale: m.Scale, Stages: int(m.Stages),
		Annealing: m.Annealing, AnnealFirst: m.AnnealFirst, Residuals: constrained.Ref(m.Residuals), Derivatives: constrained.Derivatives(m.Derivatives),
	}
	if m.Bounded {
		p.Bound = new(m.Bound)
	}
	if l := m.Likelihood; l != nil {
		p.Likelihood = &constrained.Likelihood{LogProbabilities: constrained.Ref(l.LogProbabilities), Counts: l.Counts}
	}
	if s := m.Sampling; s != nil {
		if s.Mdp == nil {
			return nil, errors.New("sampling has no MDP")
		}
		p.Sampling = &constrained.Sampling{MDP: *DecodeMDP(s.Mdp), Episodes: int(s.Episodes), LogPolicy: constrained.Ref(s.LogPolicy)}
	}
	return p, nil
}

// EncodeCallbackRequest returns the message for r.
func EncodeCallbackRequest(r constrained.Request) *pb.CallbackRequest {
	return &pb.CallbackRequest{
		Points: Map(r.Points, callbackVector), Derivatives: r.Derivatives,
		Cotangents: Map(r.Cotangents, callbackVector),
	}
}

// DecodeCallbackRequest returns the request in m.
func DecodeCallbackRequest(m *pb.CallbackRequest) constrained.Request {
	return constrained.Request{
		Points: Map(m.GetPoints(), (*pb.CallbackVector).GetEntries), Derivatives: m.GetDerivatives(),
		Cotangents: Map(m.GetCotangents(), (*pb.CallbackVector).GetEntries),
	}
}

// EncodeCallbackAnswer returns the message for a.
func EncodeCallbackAnswer(a constrained.Answer) *pb.CallbackAnswer {
	return &pb.CallbackAnswer{Values: Map(a.Values, func(v constrained.Value) *pb.CallbackValue {
		return &pb.CallbackValue{
			Objective: v.J, F: v.F, Gradient: v.Gradient, Jacobian: v.Jacobian,
			Rows: recast[int64](v.Rows), Columns: recast[int64](v.Columns), Products: Map(v.Products, callbackVector),
		}
	})}
}

// DecodeCallbackAnswer returns the answer in m. Problem.Call checks its sizes.
func DecodeCallbackAnswer(m *pb.CallbackAnswer) constrained.Answer {
	return constrained.Answer{Values: Map(m.GetValues(), func(v *pb.CallbackValue) constrained.Value {
		return constrained.Value{
			J: v.GetObjective(), F: v.GetF(), Gradient: v.GetGradient(), Jacobian: v.GetJacobian(),
			Rows: recast[int](v.GetRows()), Columns: recast[int](v.GetColumns()),
			Products: Map(v.GetProducts(), (*pb.CallbackVector).GetEntries),
		}
	})}
}

func callbackVector(entries []float64) *pb.CallbackVector {
	return &pb.CallbackVector{Entries: entries}
}

func recast[To, From ~int | ~int64](from []From) []To {
	return Map(from, func(v From) To { return To(v) })
}
