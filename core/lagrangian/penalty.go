package lagrangian

import (
	"cmp"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

const (
	firstInnerTolerance = 1e-4
	wantedShrink        = 0.1  // of the violation in a round; if it shrinks less, ρ grows
	rhoGrowth           = 10   // by this factor
	mostRhoGrowth       = 1e12 // in all; constraints that hold out against it cannot be met
	mostRounds          = 200
)

// A penalty is the augmented Lagrangian of the further constraints. With
// multiplier μ and penalty parameter ρ, a constraint c costs μc + ρc²/2. An inequality
// costs the constant −μ²/2ρ instead where μ + ρc < 0.
type penalty struct {
	equalities  int // how many of the multipliers, which come first
	multipliers []float64
	estimates   []float64 // μ + ρc, the first-order estimate of each multiplier, at the last call of weights
	rho         float64
}

func furtherConstraints(p *constrained.Problem) []constrained.Constraint {
	return slices.Concat(p.Equalities, p.Inequalities)
}

func newPenalty(p *constrained.Problem) *penalty {
	equalities, all := 0, 0
	for i, c := range furtherConstraints(p) {
		if all += constrained.Size(p.Node(c.Node).Shape); i < len(p.Equalities) {
			equalities = all
		}
	}
	return &penalty{equalities: equalities, multipliers: make([]float64, all), estimates: make([]float64, all)}
}

// excess is c, but for an inequality no less than −μ/ρ. It is zero exactly
// when the constraint holds and its multiplier is complementary.
func (p *penalty) excess(i int, c float64) float64 {
	if i < p.equalities || p.rho == 0 {
		return c
	}
	return max(c, -p.multipliers[i]/p.rho)
}

func (p *penalty) estimate(i int, c float64) float64 {
	estimate := p.multipliers[i] + p.rho*c
	if i < p.equalities {
		return estimate
	}
	return max(estimate, 0)
}

func (p *penalty) value(constraints []float64) (sum float64) {
	for i, c := range constraints {
		c = p.excess(i, c)
		sum += c * (p.multipliers[i] + p.rho*c/2)
	}
	return sum
}

// weights sets dst to the derivative of −value.
func (p *penalty) weights(dst, constraints []float64) {
	for i, c := range constraints {
		p.estimates[i] = p.estimate(i, c)
		dst[i] = -p.estimates[i]
	}
}

// curve multiplies changes of the constraints by the second derivative of −value.
func (p *penalty) curve(changes []float64) {
	for i := range changes {
		if changes[i] *= -p.rho; i >= p.equalities && p.estimates[i] == 0 {
			changes[i] = 0
		}
	}
}

// violation returns the largest excess at r.at, relative to θ or a floor.
func (r *run) violation(floor float64) (worst float64) {
	for i, c := range r.at.outputs[r.m+1:] {
		worst = max(worst, math.Abs(r.penalty.excess(i, c)))
	}
	return worst / max(floor, dense.Largest(r.at.z[r.m:]))
}

// methodOfMultipliers is the method of multipliers: it runs a solver on J less the penalty,
// and then sets each multiplier to its first-order estimate.
func (r *run) methodOfMultipliers(solver func() Status) Status {
	p, goal := r.penalty, r.settings.Tolerance
	if len(p.multipliers) == 0 {
		return solver()
	}
	defer func() { r.tolerance = goal }()
	first := r.firstRho()
	p.rho, r.tolerance = first, max(goal, firstInnerTolerance)
	before := math.Inf(1)
	for range mostRounds {
		r.model.forget()
		r.evaluate(r.at, true)
		status, violation := solver(), r.violation(min(1, r.scale))
		if violation <= goal && r.tolerance == goal || status != Converged && status != Stalled {
			return status
		}
		for i, c := range r.at.outputs[r.m+1:] {
			p.multipliers[i] = p.estimate(i, c)
		}
		// At constant steps, a larger ρ would make the iteration unstable.
		if violation > max(goal, wantedShrink*before) && r.settings.Step == 0 {
			if p.rho *= rhoGrowth; p.rho > mostRhoGrowth*max(first, r.firstRho()) {
				return Infeasible
			}
		}
		before, r.tolerance = violation, max(goal, min(r.tolerance, violation)/10)
	}
	return Infeasible
}

// firstRho makes a violation of one cautious step, in every constraint, cost about as much as J.
func (r *run) firstRho() float64 {
	if step := r.settings.Step; step > 0 {
		return 0.1 / step
	}
	return cmp.Or(math.Abs(r.objective()), 1) / (r.scale * r.scale * float64(len(r.penalty.multipliers)))
}
