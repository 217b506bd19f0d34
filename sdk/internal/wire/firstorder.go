package wire

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/sdk/internal/pb"
)

// EncodeFirstOrder returns the message for a method.
func EncodeFirstOrder(m *firstorder.Method) *pb.FirstOrderMethod {
	return &pb.FirstOrderMethod{
		Problem: encodeClass(m.Class),
		States:  m.States,
		Tables:  m.Tables,
		Points: Map(m.Points, func(p firstorder.Point) *pb.FirstOrderMethod_Point {
			return &pb.FirstOrderMethod_Point{Name: p.Name, At: encodeSum(p.At)}
		}),
		Inputs: Map(m.Inputs, func(in firstorder.Input) *pb.FirstOrderMethod_Input {
			return &pb.FirstOrderMethod_Input{Kind: string(in.Kind), Point: int32(in.Point), Component: int32(in.Component),
				Of: int32(in.Of), Relative: in.Relative.String(), Absolute: in.Absolute.String()}
		}),
		Output:   encodeSum(m.Output),
		Schedule: string(m.Schedule),
		Steps:    Map(m.Steps, encodeStep),
		Epoch:    encodeEpoch(m.Epoch),
		Supplies: Map(m.Supplies, encodeSupply),
	}
}

func encodeClass(c firstorder.Class) *pb.FirstOrderMethod_Problem {
	problem := &pb.FirstOrderMethod_Problem{
		Smoothness: c.L.String(), LeastG: c.LeastG.String(), LeastF: c.LeastF.String(),
		Regulariser: c.Regulariser.String(), N: c.N.String(),
		Components: Map(c.Components, func(f firstorder.Curvature) *pb.FirstOrderMethod_Curvature {
			return &pb.FirstOrderMethod_Curvature{Least: f.Least.String(), Smoothness: f.L.String()}
		}),
	}
	if c.Sigma2 != nil {
		problem.Sigma2 = c.Sigma2.String()
	}
	return problem
}

func encodeSum(l firstorder.Linear) *pb.FirstOrderMethod_Sum {
	return &pb.FirstOrderMethod_Sum{Terms: Map(l, func(t firstorder.Term) *pb.FirstOrderMethod_Term {
		return &pb.FirstOrderMethod_Term{Role: string(t.Role), Index: int32(t.Index), Coefficient: t.Coefficient.String()}
	})}
}

func encodeStep(step firstorder.Step) *pb.FirstOrderMethod_Step {
	return &pb.FirstOrderMethod_Step{Modes: Map(step.Modes, func(mode firstorder.Mode) *pb.FirstOrderMethod_Mode {
		return &pb.FirstOrderMethod_Mode{Probability: mode.Probability.String(),
			States: Map(mode.States, encodeSum), Own: Map(mode.Own, encodeSum), Others: Map(mode.Others, encodeSum)}
	})}
}

func encodeEpoch(e *firstorder.Epoch) *pb.FirstOrderMethod_Epoch {
	if e == nil {
		return nil
	}
	epoch := &pb.FirstOrderMethod_Epoch{Length: e.Length, Keep: Map(e.Keep, encodeSum), Restart: Map(e.Restart, encodeSum)}
	if a := e.Average; a != nil {
		epoch.Average = &pb.FirstOrderMethod_Average{Of: encodeSum(a.Of), Theta: a.Theta.String(), After: a.After, Pick: a.Pick}
	}
	return epoch
}

func encodeSupply(s firstorder.Supply) *pb.FirstOrderMethod_Supply {
	return &pb.FirstOrderMethod_Supply{Name: s.Name, Bound: s.Bound.String(),
		Products: Map(s.Products, func(p firstorder.Product) *pb.FirstOrderMethod_Product {
			return &pb.FirstOrderMethod_Product{Left: encodeSum(p.Left), Right: encodeSum(p.Right)}
		})}
}

// DecodeFirstOrder returns the method in a message, not yet validated.
func DecodeFirstOrder(message *pb.FirstOrderMethod) (*firstorder.Method, error) {
	var d ruleDecoder
	m := d.method(message)
	if message.GetMatrices() == nil || d.err != nil {
		return m, d.err
	}
	if len(m.Tables)+len(m.Points)+len(m.Inputs)+len(m.Steps)+len(m.Output) > 0 || m.Schedule != firstorder.Iteration || m.Epoch != nil {
		return nil, errors.New("a method is either explicit matrices or a rule")
	}
	matrices := d.matrices(message.GetMatrices(), m.States)
	if d.err != nil {
		return nil, d.err
	}
	explicit, err := matrices.Method(m.Class)
	if err != nil {
		return nil, err
	}
	explicit.Supplies = m.Supplies
	return explicit, nil
}

// A ruleDecoder remembers the first thing that it could not read.
type ruleDecoder struct{ err error }

func (d *ruleDecoder) number(text string) exact.Number {
	x, err := exact.Parse(cmp.Or(text, "0"))
	d.err = cmp.Or(d.err, err)
	return x
}

func (d *ruleDecoder) method(m *pb.FirstOrderMethod) *firstorder.Method {
	return &firstorder.Method{
		Class:  d.class(m.GetProblem()),
		States: m.GetStates(),
		Tables: m.GetTables(),
		Points: Map(m.GetPoints(), func(p *pb.FirstOrderMethod_Point) firstorder.Point {
			return firstorder.Point{Name: p.GetName(), At: d.sum(p.GetAt())}
		}),
		Inputs: Map(m.GetInputs(), func(in *pb.FirstOrderMethod_Input) firstorder.Input {
			return firstorder.Input{Kind: firstorder.InputKind(in.GetKind()), Point: int(in.GetPoint()), Component: int(in.GetComponent()),
				Of: int(in.GetOf()), Relative: d.number(in.GetRelative()), Absolute: d.number(in.GetAbsolute())}
		}),
		Output:   d.sum(m.GetOutput()),
		Schedule: cmp.Or(firstorder.Schedule(m.GetSchedule()), firstorder.Iteration),
		Steps: Map(m.GetSteps(), func(step *pb.FirstOrderMethod_Step) firstorder.Step {
			return firstorder.Step{Modes: Map(step.GetModes(), d.mode)}
		}),
		Epoch:    d.epoch(m.GetEpoch()),
		Supplies: Map(m.GetSupplies(), d.supply),
	}
}

func (d *ruleDecoder) class(p *pb.FirstOrderMethod_Problem) firstorder.Class {
	class := firstorder.Class{
		L: d.number(p.GetSmoothness()), LeastG: d.number(p.GetLeastG()), LeastF: d.number(p.GetLeastF()),
		Regulariser: d.number(p.GetRegulariser()), N: d.number(p.GetN()),
		Components: Map(p.GetComponents(), func(f *pb.FirstOrderMethod_Curvature) firstorder.Curvature {
			return firstorder.Curvature{Least: d.number(f.GetLeast()), L: d.number(f.GetSmoothness())}
		}),
	}
	if p.GetSigma2() != "" {
		class.Sigma2 = new(d.number(p.GetSigma2()))
	}
	return class
}

func (d *ruleDecoder) sum(s *pb.FirstOrderMethod_Sum) firstorder.Linear {
	const mostTerms = 4 * (firstorder.MaxStates + firstorder.MaxInputs)
	if len(s.GetTerms()) > mostTerms {
		d.err = cmp.Or(d.err, fmt.Errorf("a sum has more than %d terms", mostTerms))
		return nil
	}
	return firstorder.Linear(Map(s.GetTerms(), func(t *pb.FirstOrderMethod_Term) firstorder.Term {
		return firstorder.Term{Role: firstorder.Role(t.GetRole()), Index: int(t.GetIndex()), Coefficient: d.number(t.GetCoefficient())}
	})).Times(exact.Int(1))
}

func (d *ruleDecoder) mode(m *pb.FirstOrderMethod_Mode) firstorder.Mode {
	mode := firstorder.Mode{Probability: d.number(m.GetProbability()),
		States: Map(m.GetStates(), d.sum), Own: Map(m.GetOwn(), d.sum), Others: Map(m.GetOthers(), d.sum)}
	if len(mode.Others) == 0 {
		for k := range mode.Own {
			mode.Others = append(mode.Others, firstorder.Variable(firstorder.Other, k))
		}
	}
	return mode
}

func (d *ruleDecoder) epoch(e *pb.FirstOrderMethod_Epoch) *firstorder.Epoch {
	if e == nil {
		return nil
	}
	epoch := &firstorder.Epoch{Length: e.GetLength(), Keep: Map(e.GetKeep(), d.sum), Restart: Map(e.GetRestart(), d.sum)}
	if a := e.GetAverage(); a != nil {
		epoch.Average = &firstorder.Average{Of: d.sum(a.GetOf()), Theta: d.number(a.GetTheta()), After: a.GetAfter(), Pick: a.GetPick()}
	}
	return epoch
}

func (d *ruleDecoder) supply(s *pb.FirstOrderMethod_Supply) firstorder.Supply {
	return firstorder.Supply{Name: s.GetName(), Bound: d.number(s.GetBound()),
		Products: Map(s.GetProducts(), func(p *pb.FirstOrderMethod_Product) firstorder.Product {
			return firstorder.Product{Left: d.sum(p.GetLeft()), Right: d.sum(p.GetRight())}
		})}
}

func (d *ruleDecoder) row(r *pb.FirstOrderMethod_Row) exact.Vector {
	return Map(r.GetEntries(), d.number)
}

func (d *ruleDecoder) matrices(m *pb.FirstOrderMethod_Matrices, states []string) *firstorder.Matrices {
	return &firstorder.Matrices{States: states, C: Map(m.GetC(), d.row), Output: d.row(m.GetOutput()),
		Modes: Map(m.GetModes(), func(j *pb.FirstOrderMethod_Jump) firstorder.Jump {
			return firstorder.Jump{Probability: d.number(j.GetProbability()), A: Map(j.GetA(), d.row), B: Map(j.GetB(), d.row)}
		})}
}
