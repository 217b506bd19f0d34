package sdp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
)

// An Objective is a linear cost to minimise with the blocks at a fixed γ.
type Objective struct {
	Cost  []float64 // one for each unknown
	Gamma float64
	// Tolerance is the relative duality gap at which to stop. Zero stands for
	// 1e-8, or 1e-6 if Strict.
	Tolerance float64
	// Strict is for certificates. The answer is optimal only if it is strictly
	// feasible, and the gap is relative to the cost however small that is.
	Strict bool
	// Start is the result of a problem of the same shape with nearby
	// coefficients. It may be nil, and only affects the speed.
	Start *Result
}

// A Solution is the outcome of Minimize.
type Solution struct {
	Result
	// X is the best point. Under Strict it is Points[0].X, or nil if there is
	// none; otherwise it may be infeasible by the tolerance.
	X []float64
	// Objective is the cost of X, and Bound is the dual objective.
	Objective, Bound float64
	// Error is the largest of the relative gap and the two relative infeasibilities.
	Error float64
}

const (
	defaultTolerance = 1e-8
	strictTolerance  = 1e-6
	// acceptable is the error up to which a solve that rounding stopped early is
	// still optimal. Problems without an interior point get no further.
	acceptable = 1e-5
	// startMargin is how far outside the expected solution the iteration starts.
	startMargin = 100
	// patience is the number of steps without progress after which a solve stops.
	patience = 12
	// maxSteps bounds each phase of a solve. Ten to fifty are usual.
	maxSteps = 300
)

// Minimize minimises the cost over the x at which every block is positive
// semidefinite. An error is returned for a malformed or oversized problem and
// for a cancelled context; "infeasible" is a status.
func Minimize(ctx context.Context, p *Problem, o Objective) (Solution, error) {
	if len(o.Cost) != p.Unknowns || !finite(o.Gamma) || slices.ContainsFunc(o.Cost, func(c float64) bool { return !finite(c) }) {
		return Solution{}, fmt.Errorf("the objective needs a finite gamma and %d finite costs", p.Unknowns)
	}
	s, err := newSolver(p, o.Gamma)
	if err != nil {
		return Solution{}, err
	}
	if o.Strict {
		o.Tolerance = cmp.Or(o.Tolerance, strictTolerance)
	}
	o.Tolerance = cmp.Or(o.Tolerance, defaultTolerance)
	d := descent{solver: s, Objective: o, units: s.equilibrate(o.Gamma)}
	d.costSize, d.constantSize = cmp.Or(d.vectorSize(o.Cost), 1), cmp.Or(d.matrixSize(s.model, s.constant), 1)
	return d.run(ctx)
}

// A descent is the state of one call of Minimize.
type descent struct {
	*solver
	Objective
	units
	costSize, constantSize float64
}

func (d *descent) run(ctx context.Context) (Solution, error) {
	primal, dual := startMargin*d.constantSize, startMargin*d.costSize
	slack := slices.Clone(d.row)
	scale(slack, primal)
	moved := d.restart(nil, d.Gamma, slack, primal*dual)
	shiftSize := d.matrixSize(d.model, d.shift)

	best := Solution{Error: math.Inf(1)}
	var feasible []Point
	leastMu, idle := d.mu, 0
	for moved && idle < patience && d.iterations < maxSteps {
		now := d.measure(shiftSize)
		if d.lift == 0 {
			feasible = append(feasible, d.point())
		}
		if now.Status != Undecided {
			return Solution{Result: Result{Status: now.Status, Iterations: d.iterations}}, nil
		}
		if idle++; now.Error < 0.9*best.Error || (best.Error > acceptable && d.mu < 0.9*leastMu) {
			idle = 0
		}
		leastMu = min(leastMu, d.mu)
		if now.Error < best.Error {
			best, best.X = now, slices.Clone(d.x)
		}
		if now.Error <= d.Tolerance && (d.lift == 0 || !d.Strict) {
			break
		}
		var err error
		if moved, err = d.step(ctx, d.Cost, pace{tieDual: true}); err != nil {
			return Solution{}, err
		}
	}
	return d.conclude(best, feasible), nil
}

// measure rates the iterate. Its status is one of the infeasible ones if the
// iterate has run so far along a ray that it proves it.
func (d *descent) measure(shiftSize float64) Solution {
	now := Solution{Objective: dot(d.Cost, d.x)}
	if d.constant != nil {
		now.Bound = -dot(d.constant, d.z)
	}
	copy(d.rhs, d.load)
	axpy(-1, d.Cost, d.rhs)
	size := (math.Abs(now.Objective) + math.Abs(now.Bound)) / 2
	ray := 1e-14
	if !d.Strict {
		size += min(1, d.costSize*d.constantSize)
		ray = 1e-9
	}
	gap := max(d.mu*float64(d.order), math.Abs(now.Objective-now.Bound))
	now.Error = max(gap/size, d.lift*shiftSize/d.constantSize, d.vectorSize(d.rhs)/d.costSize)
	switch {
	case d.lift > 0 && d.vectorSize(d.load)*d.constantSize < ray*now.Bound:
		now.Status = PrimalInfeasible
	case (d.constantSize+d.lift*shiftSize)*d.costSize < -ray*now.Objective:
		now.Status = DualInfeasible
	}
	return now
}

func (d *descent) conclude(best Solution, feasible []Point) Solution {
	best.Iterations = d.iterations
	best.Points = d.shortlist(feasible, func(p Point) float64 { return -dot(d.Cost, p.X) }, 0)
	if d.Strict {
		if len(best.Points) == 0 {
			return Solution{Result: best.Result}
		}
		best.X = best.Points[0].X
		cost := dot(d.Cost, best.X)
		best.Error, best.Objective = best.Error+max(0, (cost-best.Objective)/math.Abs(cost)), cost
	}
	if best.Error <= max(acceptable, d.Tolerance) {
		best.Status = Optimal
	}
	return best
}
