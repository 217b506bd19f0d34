package lagrangian

import (
	"cmp"
	"math"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

const (
	sufficientRise = 1e-4 // the share of the predicted rise in L that a step must deliver
	// The rounding error in L, relative to J: as it usually is, and as the last route allows for.
	leastNoise, mostNoise = 1e-14, 1e-10
	funnelWidth           = 0.01 // the residual that any trial point may have, relative to x
	funnelShrink          = 0.9  // above that, how much it must fall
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
	// reduce sets the run's lambda, gradient and slope.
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
// If it goes on from a solution to refine a fit, and fails, that solution stands.
func (r *run) ascend() Status {
	var refining refinement
	status, legs, taken := handOver, r.legs(), 0
	for i, leg := range legs {
		if status != handOver || leg.over(r.iterations) {
			continue
		}
		noise := leastNoise
		if i == len(legs)-1 {
			noise = mostNoise
		}
		if taken++; taken > 1 {
			r.model.forget()
			r.settle()
		}
		r.route.Exact = leg.exact
		r.model.use(leg.metric)
		step := func() Status { return r.advance(noise, leg.exact) }
		if leg.metric == Reinforce {
			step = r.newReinforce().advance
		}
		status = r.iterate(leg, step, &refining)
	}
	if status == handOver {
		status = Stalled
	}
	if status == Converged || refining.solution == nil {
		return status
	}
	copy(r.at.z, refining.solution)
	r.evaluate(r.at, true)
	return cmp.Or(r.measure(), Converged)
}

// iterate is the main loop: find the multipliers and the reduced gradient, test them, and step.
func (r *run) iterate(leg leg, step func() Status, refining *refinement) Status {
	var watch watch
	for settled := false; ; {
		if status := r.measure(); status != running {
			return status
		}
		refining.note(r)
		switch optimal := r.optimal() && !r.fitImproves(); {
		case optimal && (settled || r.feasible()):
			return Converged
		case optimal: // in θ, so solve for x and test again
			if settled = r.settle(); !settled {
				return NoFixedPoint
			}
		case r.spent():
			return IterationLimit
		case leg.over(r.iterations):
			return handOver
		case leg.metric != Reinforce && (watch.stalled(r) || refining.crawls(r)):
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
func (r *run) advance(noise float64, exact bool) Status {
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
			return handOver
		}
	}
	floor -= noise*r.roundingScale() + r.roundingOfResidual()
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
	return handOver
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
