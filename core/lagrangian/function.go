package lagrangian

import (
	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
	"github.com/lurie-toolbox/lurie/core/lagrangian/internal/autodiff"
)

// A function maps z to the outputs (f, J, e, c). A vector of outputs may stop
// after f, and then the rest is not computed. Derivatives are taken at the last z.
type function interface {
	// evaluate sets out. Derivatives may be asked for only if it was told so.
	evaluate(out, z []float64, derivatives bool)
	// pull sets dst to the gradient of weightsᵀ·outputs.
	pull(dst, weights []float64)
	// push sets dst to the derivative of f along dz.
	push(dst, dz []float64)
	// jacobian returns the derivative of x − f in z[:columns], which is G or A.
	// The matrix is the same one for as long as its pattern is. It is nil on failure.
	jacobian(columns int) *sparse.Matrix
	// failure returns what has gone wrong. From then on, outputs are NaN.
	failure() error
}

// A graph is a function that is differentiated automatically.
type graph struct {
	*autodiff.Tape
	f, outputs        autodiff.View
	stable, logPolicy autodiff.View
	fitted            autodiff.View // log-probabilities, and then residuals
	shown, report     autodiff.View
	early             autodiff.View // shown, if that comes before f
	shownOnState      bool          // whether what is shown of θ depends on x

	jacobians [2]*autodiff.Jacobian // G and A
	err       error
}

// compile orders the tape so that each sweep covers no more than it needs.
func compile(p *constrained.Problem, blocks autodiff.Blocks) (*graph, error) {
	c, err := autodiff.NewCompiler(p, blocks)
	if err != nil {
		return nil, Refusal(err.Error())
	}
	g, refs := &graph{}, make([]constrained.Ref, 0, 16)
	var shown []constrained.Ref
	for _, v := range p.Parameters {
		if v.Shown != 0 {
			shown = append(shown, v.Shown)
		}
	}
	if g.shownOnState = c.OnState(shown...); !g.shownOnState {
		g.shown = c.View(shown...)
		g.early = g.shown
	}
	for _, v := range p.States {
		refs = append(refs, v.Next)
	}
	g.f = c.View(refs...)
	if p.Stable != 0 {
		g.stable = c.View(p.Stable)
	}
	if p.Sampling != nil {
		g.logPolicy = c.View(p.Sampling.LogPolicy)
	}
	var fitted []constrained.Ref
	if p.Likelihood != nil {
		fitted = append(fitted, p.Likelihood.LogProbabilities)
	}
	if p.Residuals != 0 {
		fitted = append(fitted, p.Residuals)
	}
	g.fitted = c.View(fitted...)
	refs = append(refs, p.Objective)
	for _, constraint := range furtherConstraints(p) {
		refs = append(refs, constraint.Node)
	}
	g.outputs, refs = c.View(refs...), refs[:0]
	if g.shownOnState {
		g.shown = c.View(shown...)
	}
	for _, o := range p.Outputs {
		refs = append(refs, o.Node)
	}
	g.report = c.View(refs...)
	g.Tape = c.Finish()
	return g, nil
}

func (g *graph) view(outputs []float64) autodiff.View {
	if len(outputs) == g.f.Len() {
		return g.f
	}
	return g.outputs
}

func (g *graph) evaluate(out, z []float64, _ bool) {
	g.Evaluate(g.view(out), z)
	g.Values(out, g.view(out))
}

func (g *graph) pull(dst, weights []float64) { g.Pull(dst, g.view(weights), weights) }

func (g *graph) push(dst, dz []float64) {
	g.Push(g.view(dst), dz)
	g.Tangents(dst, g.view(dst))
}

func (g *graph) jacobian(columns int) *sparse.Matrix {
	j := &g.jacobians[min(1, columns-g.f.Len())]
	if *j == nil && g.err == nil {
		*j, g.err = g.Jacobian(g.f, columns)
	}
	if g.err != nil {
		return nil
	}
	(*j).Update()
	return &(*j).Matrix
}

func (g *graph) failure() error {
	if g.err != nil {
		return Refusal(g.err.Error())
	}
	return nil
}
