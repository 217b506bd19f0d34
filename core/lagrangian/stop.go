package lagrangian

import (
	"math"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// size returns what changes in J are measured against.
func (r *run) size() float64 { return max(r.unit, math.Abs(r.objective())) }

// within reports whether the residual at p is at most tolerance, relative to x.
func (r *run) within(p *point, tolerance float64) bool {
	return p.residual <= tolerance*max(min(1, r.scale), dense.Largest(p.z[:r.m])) && dense.Finite(p.residual)
}

// bounded reports whether the gap to a bound decides convergence. Under a
// penalty or annealing, the objective is not the one that the bound is for.
func (r *run) bounded() bool {
	return r.problem.Bound != nil && len(r.penalty.multipliers) == 0 && r.stage == nil
}

// leastSquares reports whether J is minus a sum of squares, and nothing else.
func (r *run) leastSquares() bool { return r.problem.Residuals != 0 && r.problem.Likelihood == nil }

// shortfall is the gap or the gradient, whichever decides convergence.
func (r *run) shortfall() float64 {
	if r.bounded() {
		return *r.problem.Bound - r.objective()
	}
	return r.gradientNorm
}

// rise is the shortfall in the units of J.
func (r *run) rise() float64 {
	if r.bounded() {
		return r.shortfall()
	}
	return r.scale * r.gradientNorm
}

// runsAway reports a gradient that is small only next to a J that grows without bound.
// Then the gradient times the distance gone is not small.
func (r *run) runsAway() bool {
	return !r.bounded() && r.gradientNorm*dense.Largest(r.at.z[r.m:]) > math.Sqrt(r.tolerance)*max(1, r.size())
}

// optimal is the stated test for convergence, made no weaker by the problem's units.
func (r *run) optimal() bool {
	if r.stage != nil {
		return r.stage.done(r.gradientNorm) || r.rise() <= usualRounding*r.size()
	}
	return r.shortfall() <= r.tolerance*max(1, r.size()) && r.rise() <= r.tolerance*r.size() && !r.runsAway()
}

// fitImproves reports a gradient that is small only because the residuals are, in
// an ill-conditioned fit that is far from exact in its parameters.
func (r *run) fitImproves() bool {
	const margin = 100
	if !r.leastSquares() || r.stage != nil {
		return false
	}
	misfit := math.Sqrt(math.Abs(r.objective()) / r.unit)
	return misfit > r.tolerance/margin && r.rise() > margin*r.tolerance*misfit*r.unit
}

// feasible reports whether h is small, and its effect λᵀh on J smaller still.
func (r *run) feasible() bool {
	return r.stage != nil || r.within(r.at, min(r.tolerance, solvedResidual)) ||
		r.within(r.at, r.tolerance) && math.Abs(kernel.Dot(r.lambda, r.at.h)) <= r.tolerance/100*r.size()
}

// A stallWatch notices a run that takes steps and gets nowhere.
type stallWatch struct {
	since                int
	objective, shortfall float64
}

func (w *stallWatch) stalled(r *run) bool {
	// With a bound, a plateau shows at once: the gap stops shrinking.
	patience, progress := 100, r.shortfall() < 0.9*w.shortfall
	if r.bounded() {
		patience = 10
	} else {
		progress = progress || r.at.objective > w.objective+worstRounding*r.roundingScale()
	}
	if progress || w.shortfall == 0 {
		*w = stallWatch{r.iterations, r.at.objective, r.shortfall()}
	}
	return r.iterations-w.since > patience
}

// A refinement goes on from a solution, while that still pays.
type refinement struct {
	solution []float64 // the latest point that passed the test
	since    int
	misfit   float64
}

// note keeps r.at if it is a fit that is optimal, or that passes the stated test with next to no misfit.
func (f *refinement) note(r *run) {
	if !r.leastSquares() || r.stage != nil || !r.feasible() {
		return
	}
	if r.optimal() || r.gradientNorm <= r.tolerance && -r.objective() <= r.tolerance*r.unit {
		f.solution = append(f.solution[:0], r.at.z...)
	}
}

// crawls reports whether the misfit has taken too long to halve.
func (f *refinement) crawls(r *run) bool {
	patience := 8
	if r.n <= largestFormedHessian {
		patience = 2 * quasiNewtonSteps // steps are cheap, and the exact Hessian is still to come
	}
	if misfit := -r.objective(); f.solution == nil || misfit < f.misfit/2 {
		f.since, f.misfit = r.iterations, misfit
	}
	return r.iterations-f.since > patience
}
