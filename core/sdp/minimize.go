package sdp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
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
	// Scaled says that the solution is about as large as the data. The iteration then starts
	// close by, and makes the dual solution feasible well before it is optimal. The gap is relative, as under Strict.
	Scaled bool
	// Progress, if set, is told after each step what share of the work is done, judged by the digits gained.
	Progress func(done float64)
}

// A Solution is the outcome of Minimize.
type Solution struct {
	Result
	// X is the best point, or nil if the problem is infeasible or unbounded. Under
	// Strict it is Points[0].X, if there is one; otherwise it may be infeasible by Error.
	X []float64
	// Objective is the cost of X, and Bound is the dual objective.
	Objective, Bound float64
	// DualityGap is in the units of the cost, and so says what is known of a cost near 0.
	DualityGap float64
	// Error is the largest of the relative gap and the two relative infeasibilities.
	Error float64
	// Dual holds each block of Z by rows, at the best iterate. If the problem is infeasible, it is the ray that shows so.
	Dual [][]float64
}

const (
	defaultTolerance = 1e-8
	strictTolerance  = 1e-6
	// acceptable is the error up to which a solve that rounding stopped early is
	// still optimal. Some problems without an interior point get no further.
	acceptable = 1e-4
	// A ray proves that any solution is 1/ray times larger than the data suggest.
	// The iteration stops at a sureRay, and makes do with a fairRay if it stalls.
	sureRay, fairRay = 1e-12, 1e-9
	// startMargin is how far outside the expected solution the iteration starts.
	// If that leads nowhere, the solution may lie further out than the data suggest.
	startMargin, wideMargin = 100, 1e10
	// patience is the number of steps without progress after which a solve stops,
	// or a third of that once the error is acceptable.
	patience = 15
	// maxSteps bounds each phase of a solve. Ten to fifty are usual.
	maxSteps = 300
)

// Minimize minimises the cost over the x at which every block is positive
// semidefinite. An error is returned for a malformed or oversized problem and
// for a cancelled context; "infeasible" is a status.
func Minimize(ctx context.Context, p *Problem, o Objective) (Solution, error) {
	if len(o.Cost) != p.Unknowns || !dense.Finite(o.Gamma) || !dense.Finite(o.Cost...) {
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
	s.degenerate = s.lowRank != nil || !o.Strict
	var solution Solution
	for _, margin := range o.margins() {
		d := descent{solver: s, Objective: o, units: s.equilibrate(o.Gamma), margin: margin}
		if err := d.run(ctx); err != nil {
			return Solution{}, err
		}
		if next := d.conclude(); solution.X == nil || next.Status == Optimal {
			solution = next
			solution.Dual = d.blocksOfDual(next.Status)
		}
		solution.Iterations = s.iterations
		if retry := o.Scaled && solution.Status == Undecided; !retry && (o.Strict && solution.X != nil || !o.Strict && solution.Status != Undecided) {
			break
		}
		o.Scaled = false // the dual problem may have no interior
	}
	return solution, nil
}

// margins lists the starts to try in turn.
func (o Objective) margins() []float64 {
	switch {
	case !o.Scaled:
		return []float64{startMargin, wideMargin}
	case o.Strict:
		return []float64{1, startMargin, wideMargin}
	}
	return []float64{1}
}

// A descent is the state of one call of Minimize.
type descent struct {
	*solver
	Objective
	units
	margin, costSize, constantSize, shiftSize float64

	excess             float64 // size of the load less the cost
	primalRay, dualRay float64 // the best proofs so far that the problem is infeasible, and unbounded
	best               Solution
	bestZ              matrix
	feasible           []Point
}

func (d *descent) run(ctx context.Context) error {
	d.costSize, d.constantSize = cmp.Or(d.vectorSize(d.Cost), 1), cmp.Or(d.matrixSize(d.model, d.constant), 1)
	d.best.Error, d.primalRay, d.dualRay = math.Inf(1), 1, 1
	moved := d.start()
	d.shiftSize = d.matrixSize(d.model, d.shift)

	var progress watch
	var firstError float64
	for steps := 0; moved && steps < maxSteps; steps++ {
		if d.measure(); steps == 0 {
			firstError = d.best.Error
		} else if d.Progress != nil {
			d.Progress(min(1, max(0, math.Log(d.best.Error/firstError)/math.Log(d.Tolerance/firstError))))
		}
		done := d.best.Error <= d.Tolerance && (d.lift == 0 || !d.Strict)
		if done || min(d.primalRay, d.dualRay) < sureRay || progress.stalled(d) {
			break
		}
		if err := d.factor(ctx); err != nil {
			return err
		}
		copy(d.target, d.Cost)
		d.predict(d.residualSize)
		moved = d.correct(d.residualSize, d.lag())
	}
	if !(d.best.Error <= acceptable) && min(d.primalRay, d.dualRay) >= fairRay {
		return d.seekFreeRay(ctx)
	}
	return nil
}

// lag returns the share of its usual pace at which the dual infeasibility is kept. That infeasibility is
// a penalty on the size of x, which is then at most about μ over it.
func (d *descent) lag() float64 {
	const largestX = 1e5
	if !d.Scaled {
		return 1
	}
	return min(1, d.mu/(largestX*d.excess))
}

func (d *descent) start() bool {
	return d.restart(d.coldStart(d.units, d.margin*d.constantSize, d.margin*d.costSize), d.Gamma)
}

// seekFreeRay looks for a direction that lowers the cost and changes no block.
// The iteration cannot follow one, because dependent unknowns sit out its steps;
// but they are the ones whose load never meets their cost.
func (d *descent) seekFreeRay(ctx context.Context) error {
	ray := slices.Clone(d.load)
	for i, unit := range d.unknown {
		ray[i] = (ray[i] - d.Cost[i]) * unit * unit
	}
	if !d.start() {
		return nil
	}
	if err := d.factor(ctx); err != nil {
		return err
	}
	// Take from the ray all that the other unknowns can cancel.
	d.apply(d.two, ray, d.Gamma)
	d.toFrame(d.two)
	d.jordan(d.one, d.two, d.zHat)
	d.fromFrame(d.one, d.one)
	d.adjoint(d.rhs, d.one, d.Gamma)
	d.newton.solve(d.rhs)
	kernel.Axpy(-1, d.rhs, ray)
	d.apply(d.two, ray, d.Gamma)
	if gain := -kernel.Dot(d.Cost, ray); gain > 0 && d.excess > acceptable*d.costSize {
		d.dualRay = d.matrixSize(d.model, d.two) * d.costSize / gain
	}
	return nil
}

// A watch notices when a descent has stopped getting anywhere.
type watch struct {
	marks [5]float64
	idle  int
}

func (w *watch) stalled(d *descent) bool {
	now, limit := [...]float64{d.best.Error, d.mu, d.lift, d.primalRay, d.dualRay}, patience
	watched := now[:]
	if d.best.Error <= acceptable {
		watched, limit = now[:1], patience/3
	}
	if w.marks == [len(now)]float64{} {
		w.marks = now
	}
	w.idle++
	for i, v := range watched {
		if v < 0.8*w.marks[i] {
			w.marks[i], w.idle = v, 0
		}
	}
	return w.idle > limit
}

// residualSize is the residualNorm of a descent.
func (d *descent) residualSize(residual []float64) float64 {
	const harmless = 0.1
	return d.vectorSize(residual) / (harmless * max(d.excess, d.Tolerance*d.costSize/100))
}

// measure rates the iterate, and keeps it if it is feasible or the best so far.
func (d *descent) measure() {
	now := Solution{Objective: kernel.Dot(d.Cost, d.x)}
	if d.constant != nil {
		now.Bound = -kernel.Dot(d.constant, d.z)
	}
	copy(d.rhs, d.load)
	kernel.Axpy(-1, d.Cost, d.rhs)
	d.excess = d.vectorSize(d.rhs)
	size := (math.Abs(now.Objective) + math.Abs(now.Bound)) / 2
	if !d.Strict && !d.Scaled {
		size += min(1, d.costSize*d.constantSize)
	}
	now.DualityGap = max(d.mu*float64(d.order), math.Abs(now.Objective-now.Bound))
	now.Error = max(now.DualityGap/size, d.lift*d.shiftSize/d.constantSize, d.excess/d.costSize)
	if now.Error < d.best.Error {
		d.best, d.best.X, d.bestZ = now, slices.Clone(d.x), append(d.bestZ[:0], d.z...)
	}
	if d.lift == 0 {
		if d.primalRay = 1; d.Strict && d.roundingBound() < 1 {
			d.feasible = append(d.feasible, d.point())
		}
	} else if now.Bound > 0 {
		d.primalRay = min(d.primalRay, d.vectorSize(d.load)*d.constantSize/now.Bound)
	}
	if now.Objective < 0 {
		d.dualRay = min(d.dualRay, (d.constantSize+d.lift*d.shiftSize)*d.costSize/-now.Objective)
	}
}

func (d *descent) blocksOfDual(status Status) (blocks [][]float64) {
	z := d.bestZ
	if status == PrimalInfeasible || z == nil {
		z = slices.Clone(d.z)
	}
	for _, at := range d.spans {
		blocks = append(blocks, at.of(z))
	}
	return blocks
}

func (d *descent) conclude() Solution {
	best := d.best
	if !(best.Error <= acceptable) && min(d.primalRay, d.dualRay) < fairRay {
		best = Solution{Result: Result{Status: PrimalInfeasible}}
		if d.dualRay < d.primalRay {
			best.Status = DualInfeasible
		}
		return best
	}
	if d.Strict {
		best.Points = shortlist(d.feasible, func(p Point) float64 { return -kernel.Dot(d.Cost, p.X) }, 0)
		if len(best.Points) == 0 {
			return Solution{}
		}
		best.X = best.Points[0].X
		if cost := kernel.Dot(d.Cost, best.X); cost > best.Objective {
			best.Error += (cost - best.Objective) / max(math.Abs(cost), math.Abs(best.Objective))
		}
		best.Objective = kernel.Dot(d.Cost, best.X)
	}
	if best.Error <= max(acceptable, d.Tolerance) {
		best.Status = Optimal
	}
	return best
}
