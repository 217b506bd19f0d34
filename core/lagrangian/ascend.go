package lagrangian

import (
	"cmp"
	"math"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

const (
	sufficientRise = 1e-4 // Armijo's constant: the share of the predicted rise in L that a step must deliver
	// The rounding error in L, relative to J: as it usually is, and as the last route allows for.
	usualRounding, worstRounding = 1e-14, 1e-10
	// A trial point must stay in a funnel round the constraint: its residual is at most
	// funnelWidth, relative to x, or else funnelShrink times that of the last iterate.
	funnelWidth, funnelShrink = 0.01, 0.9
	// A step as long as θ could land exactly on 0, which is stationary if J is even in θ.
	shortOfZero = 0.9
)

// A model is the linear algebra of update (2).
type model interface {
	// use chooses the metric, where the model has a choice.
	use(Metric)
	// describe fills in the metric and the linear solver of the last step.
	describe(route *Route)
	// factor linearises h at p, which was evaluated last.
	factor(p *point) bool
	// restore sets dz to a Newton step toward h = 0.
	restore(dz, h []float64) bool
	// reduce sets the run's lambda, gradient and gradientNorm.
	reduce() bool
	// direction sets dz to a step with A dz = 0 that moves no θ by more than limit,
	// and returns the derivative of L along it.
	direction(dz []float64, limit float64) (rise float64, ok bool)
	// learn is told what share of the last direction was taken.
	learn(share float64)
	// forget drops what was learned, after a failed search or a change of objective.
	forget()
}

// ascend runs a self-tuning solver from an evaluated r.at, along each of its routes in turn.
// A least-squares fit is refined past the test for convergence. If that fails, the last point that passed stands.
func (r *run) ascend() Status {
	var refining refinement
	status, routes, taken := nextRoute, r.routes(), 0
	for i, route := range routes {
		if status != nextRoute || route.expired(r.iterations) {
			continue
		}
		rounding := usualRounding
		if i == len(routes)-1 {
			rounding = worstRounding
		}
		if taken++; taken > 1 {
			r.model.forget()
			r.solveState()
		}
		r.route.Exact = route.exact
		r.model.use(route.metric)
		step := func() Status { return r.advance(rounding, route.exact) }
		if route.metric == Reinforce {
			step = r.newReinforce().advance
		}
		status = r.iterate(route, step, &refining)
	}
	if status == nextRoute {
		status = Stalled
	}
	if status == Converged || refining.solution == nil {
		return status
	}
	copy(r.at.z, refining.solution)
	r.evaluate(r.at, true)
	return cmp.Or(r.linearise(), Converged)
}

// iterate is the main loop: find the multipliers and the reduced gradient, test them, and step.
func (r *run) iterate(route plannedRoute, step func() Status, refining *refinement) Status {
	var watch stallWatch
	for settled := false; ; {
		if status := r.linearise(); status != running {
			return status
		}
		refining.note(r)
		switch optimal := r.optimal() && !r.fitImproves(); {
		case optimal && (settled || r.feasible()):
			return Converged
		case optimal: // in θ, so solve for x and test again
			if settled = r.solveState(); !settled {
				return NoFixedPoint
			}
		case r.spent():
			return IterationLimit
		case route.expired(r.iterations):
			return nextRoute
		case route.metric != Reinforce && (watch.stalled(r) || refining.crawls(r)):
			return Stalled
		default:
			if status := step(); status != running {
				return status
			}
			r.iterations++
			settled = false
		}
	}
}

// stepLimit bounds the change of any θ. With a bound, longer steps would saturate a softmax.
func (r *run) stepLimit() float64 {
	if r.problem.Bound != nil {
		return r.scale
	}
	return shortOfZero * max(r.scale, dense.Largest(r.at.z[r.m:]))
}

// advance takes one step of (2): a correction toward h = 0, and from there a
// backtracking search along the constraint, with λ held fixed.
func (r *run) advance(rounding float64, exact bool) Status {
	rise, ok := r.model.direction(r.step, r.stepLimit())
	if !ok || !r.model.restore(r.correction, r.at.h) {
		return InnerSolveFailed
	}
	funnel := max(funnelWidth*max(r.scale, dense.Largest(r.at.z[:r.m])), funnelShrink*r.at.residual)
	floor := r.lagrangian(r.at)
	if !r.within(r.at, roundedResidual) {
		move(r.base.z, r.at.z, 1, r.correction)
		r.evaluate(r.base, false)
		if floor = r.lagrangian(r.base); !(r.base.residual <= funnel) && !exact {
			return nextRoute
		}
	}
	floor -= rounding*r.roundingScale() + r.roundingOfResidual()
	for k, t := 0, 1.0; k < halvings && r.failure() == nil; k, t = k+1, t/2 {
		move(r.trial.z, r.at.z, 1, r.correction)
		kernel.Axpy(t, r.step, r.trial.z)
		r.evaluate(r.trial, true)
		if exact && !r.newton(r.trial, laterNewtonSteps, false) {
			continue
		}
		if r.lagrangian(r.trial) >= floor+sufficientRise*t*rise && r.trial.residual <= funnel && r.attracts() {
			r.at, r.trial = r.trial, r.at
			r.model.learn(t)
			return running
		}
	}
	return nextRoute
}

// roundingScale is what the rounding error in J is relative to. A sum of small
// squares has the error of its residuals, times their size.
func (r *run) roundingScale() float64 {
	if r.leastSquares() {
		return math.Sqrt(math.Abs(r.objective())) * math.Sqrt(r.size())
	}
	return r.size()
}

// roundingOfResidual estimates the rounding error in λᵀh.
func (r *run) roundingOfResidual() (sum float64) {
	for i, lambda := range r.lambda {
		sum += math.Abs(lambda * r.at.z[i])
	}
	return sum * 0x1p-52
}
