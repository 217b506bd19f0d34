package lagrangian

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// divergence is how far z may grow, relative to its start.
const divergence = 1e12

// A run is one start of one solver.
type run struct {
	*shared
	problem  *constrained.Problem
	function function
	graph    *graph // the function, if it is one
	model    model
	penalty  *penalty
	m, n     int     // the lengths of x and θ
	scale    float64 // a cautious step in θ

	at, trial, base *point
	// The model sets these at r.at.
	lambda, gradient []float64 // λ and r
	gradientNorm     float64   // the largest entry of ∇L

	weights, correction, step []float64
	squared                   []float64 // room to test a spectral radius
	spare                     []float64 // from which vectors are cut
}

// shared is what a run has in common with the runs that it starts on related problems.
type shared struct {
	ctx       context.Context
	settings  Settings
	start     int
	generator *rand.Rand

	iterations int
	budget     int     // the iteration at which to stop
	tolerance  float64 // on the stationarity or the gap, for now
	farthest   float64
	// unit replaces 1 in max(1, |J|) if the objective is smaller than that from the
	// start, so that a problem in small units is not taken for solved.
	unit  float64
	stage *annealingStage // while an easier problem is being solved

	route            Route
	annealed         bool
	firstError, done float64 // for Settings.Progress
	unroll           int
	trace            []Iterate
	snapshots        []Snapshot
}

// A point is z with what is known there.
type point struct {
	z, outputs, h []float64
	objective     float64 // J less the penalty for further constraints
	residual      float64 // |h|
}

func newRun(ctx context.Context, p *constrained.Problem, s Settings, start int) (*run, error) {
	r := &run{problem: p, shared: &shared{
		ctx: ctx, settings: s, start: start, budget: s.MaxIterations, tolerance: s.Tolerance, farthest: divergence,
		trace: make([]Iterate, 0, 64),
	}}
	r.m, r.n = p.Sizes()
	if p.Derivatives != constrained.FromGraph {
		r.function = &remote{ctx: ctx, problem: p}
	} else {
		var err error
		if r.graph, err = compile(p, blocksFor(p, s)); err != nil {
			return nil, err
		}
		r.function = r.graph
	}
	r.penalty = newPenalty(p)
	r.allocate()
	r.at.z = p.Start()
	var err error
	if p.Stages > 0 && r.graph != nil && s.Step == 0 && s.Solver != Unrolled && p.Sampling == nil {
		r.model, err = r.newStaged()
	} else {
		r.model = r.newReduced()
	}
	return r, err
}

func (r *run) allocate() {
	r.scale = cmp.Or(r.problem.Scale, 1)
	size, outputs := r.m+r.n, r.m+1+len(r.penalty.multipliers)
	points := new([3]point)
	for i := range points {
		points[i] = point{z: r.vector(size), outputs: r.vector(outputs), h: r.vector(r.m)}
	}
	r.at, r.trial, r.base = &points[0], &points[1], &points[2]
	r.lambda, r.gradient = r.vector(r.m), r.vector(r.n)
	r.weights, r.correction, r.step = r.vector(outputs), r.vector(size), r.vector(size)
}

func (r *run) failure() error { return cmp.Or(r.ctx.Err(), r.function.failure()) }

// evaluate fills in p from p.z.
func (r *run) evaluate(p *point, derivatives bool) {
	r.function.evaluate(p.outputs, p.z, derivatives)
	for i := range p.h {
		p.h[i] = p.z[i] - p.outputs[i]
	}
	p.residual = dense.Largest(p.h)
	p.objective = p.outputs[r.m] - r.penalty.value(p.outputs[r.m+1:])
}

// lagrangianGradient sets dst to ∇J + ∂fᵀλ at p, which was evaluated last.
// That is ∇L but for −λ in its first part. A nil λ is zero.
func (r *run) lagrangianGradient(dst []float64, p *point, lambda []float64) {
	clear(r.weights[:r.m])
	copy(r.weights, lambda)
	r.weights[r.m] = 1
	r.penalty.weights(r.weights[r.m+1:], p.outputs[r.m+1:])
	r.function.pull(dst, r.weights)
}

func (r *run) lagrangian(p *point) float64 { return p.objective - kernel.Dot(r.lambda, p.h) }

// objective returns J at r.at, without the penalty.
func (r *run) objective() float64 { return r.at.outputs[r.m] }

// linearise finds λ and r at r.at, which was evaluated last.
func (r *run) linearise() Status {
	r.gradientNorm = math.NaN()
	status := running
	switch {
	case r.diverged():
		status = Diverged
	case !r.model.factor(r.at) || !r.model.reduce():
		status = InnerSolveFailed
	case !dense.Finite(r.gradientNorm):
		status = Diverged
	case r.unit == 0:
		r.unit = cmp.Or(min(1, max(math.Abs(r.objective()), r.rise())), 1)
	}
	r.record()
	return status
}

func (r *run) diverged() bool {
	return !(dense.Largest(r.at.z) <= r.farthest) || !dense.Finite(r.at.objective+r.at.residual)
}

// spent reports whether to stop for want of iterations. A failure, such as a
// cancelled context, looks the same to a solver; Solve tells them apart.
func (r *run) spent() bool { return r.iterations >= r.budget || r.failure() != nil }

func (r *run) current() Iterate {
	return Iterate{
		Iteration: r.iterations, Objective: r.objective(),
		Residual:     r.at.residual / max(1, dense.Largest(r.at.z[:r.m])),
		Stationarity: r.gradientNorm / max(1, math.Abs(r.objective())),
	}
}

// share estimates how much of the run is done: the share of the digits that the test
// for convergence asks for, or of the iterations if that is more. It never falls.
func (r *run) share(now Iterate) float64 {
	remaining := now.Stationarity
	if r.problem.Bound != nil {
		remaining = math.Abs(*r.problem.Bound-now.Objective) / max(1, math.Abs(now.Objective))
	}
	if remaining > r.firstError {
		r.firstError = remaining
	}
	digits := math.Log(r.firstError/remaining) / math.Log(r.firstError/r.settings.Tolerance)
	if digits > r.done && r.stage == nil {
		r.done = min(digits, 1)
	}
	r.done = max(r.done, float64(r.iterations)/float64(r.settings.MaxIterations))
	return r.done
}

func (r *run) record() {
	now := r.current()
	if sweeps, ok := r.function.(*unrolling); ok {
		now.Residual = sweeps.residual()
	}
	if r.settings.Progress != nil && r.settings.Restarts == 0 {
		r.settings.Progress(r.share(now))
	}
	if every := r.settings.ReportEvery; every > 0 && r.graph != nil && r.iterations%every == 0 {
		r.snapshots = slices.DeleteFunc(r.snapshots, func(s Snapshot) bool { return s.Iteration == now.Iteration })
		r.snapshots = append(r.snapshots, Snapshot{now, r.report()})
	}
	if last := len(r.trace) - 1; last >= 0 && r.trace[last].Iteration == now.Iteration || last == maxTrace {
		r.trace[last] = now
	} else {
		r.trace = append(r.trace, now)
	}
}
