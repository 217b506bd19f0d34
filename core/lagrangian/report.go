package lagrangian

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// result describes r.at, where a solver ended with this status.
func (r *run) result(status Status) *Result {
	measured := status == Converged
	if !measured {
		r.evaluate(r.at, true)
		measured = r.linearise() == running
	}
	res := &Result{
		Iterate: r.current(), Route: r.route, Status: status, Violation: r.violation(1),
		Annealed: r.annealed, Unroll: r.unroll, Trace: r.trace, Snapshots: r.snapshots,
	}
	r.model.describe(&res.Route)
	if !measured {
		for i := range r.lambda {
			r.lambda[i] = math.NaN()
		}
	}
	// The solvers aim below the stated test, which alone decides.
	passes := measured && max(res.Residual, res.Violation, r.shortfall()/max(1, math.Abs(res.Objective))) <= r.settings.Tolerance
	if passes && (status == Stalled || status == IterationLimit) && !r.runsAway() && r.attracts() {
		res.Status = Converged
	} else if !passes && status == Converged {
		res.Status = Stalled
	}
	p := r.problem
	res.States, res.Multipliers = split(p.States, r.at.z), split(p.States, r.lambda)
	res.Theta = r.theta(r.at)
	if r.graph != nil {
		r.addFromGraph(res)
	}
	if p.Likelihood != nil {
		r.assess(res, measured)
	}
	return res
}

// cut names the first numbers of data, and removes them from it.
func cut(name string, shape []int, data *[]float64) Value {
	size := constrained.Size(shape)
	v := Value{name, input.Array{Shape: shape, Data: (*data)[:size:size]}}
	*data = (*data)[size:]
	return v
}

func split(blocks []constrained.Variable, data []float64) Values {
	values := make(Values, len(blocks))
	for i, v := range blocks {
		values[i] = cut(v.Name, v.Shape, &data)
	}
	return values
}

func (r *run) addFromGraph(res *Result) {
	p, estimates := r.problem, slices.Clone(r.penalty.estimates)
	for _, c := range furtherConstraints(p) {
		res.Multipliers = append(res.Multipliers, cut(c.Name, p.Node(c.Node).Shape, &estimates))
	}
	res.Report = r.report()
}

// theta returns the parameters at a point, as they are shown.
func (r *run) theta(at *point) Values {
	p, g := r.problem, r.graph
	theta := split(p.Parameters, slices.Clone(at.z[r.m:]))
	if g == nil || g.shown.Len() == 0 {
		return theta
	}
	shown := r.vector(g.shown.Len())
	g.Evaluate(g.shown, at.z)
	g.Values(shown, g.shown)
	for i, v := range p.Parameters {
		if v.Shown != 0 {
			theta[i] = cut(v.Name, p.Node(v.Shown).Shape, &shown)
		}
	}
	return theta
}

// report evaluates the whole graph at r.at, and returns the problem's outputs.
func (r *run) report() Values {
	p, g := r.problem, r.graph
	values, data := make(Values, len(p.Outputs)), r.vector(g.report.Len())
	g.Evaluate(g.report, r.at.z)
	g.Values(data, g.report)
	for i, o := range p.Outputs {
		values[i] = cut(o.Name, p.Node(o.Node).Shape, &data)
		switch o.Kind {
		case constrained.SpectralRadius:
			values[i].Array = input.Array{Data: []float64{spectralRadius(values[i].Array)}}
		case constrained.Multipliers:
			copy(values[i].Data, split(p.States, r.lambda)[p.Node(o.Node).Index[0]].Data)
		}
	}
	return values
}

func spectralRadius(a input.Array) (radius float64) {
	var eigen mat.Eigen
	if !dense.Finite(a.Data...) || !eigen.Factorize(mat.NewDense(a.Shape[0], a.Shape[1], a.Data), mat.EigenNone) {
		return math.NaN()
	}
	for _, value := range eigen.Values(nil) {
		radius = max(radius, cmplx.Abs(value))
	}
	return radius
}
