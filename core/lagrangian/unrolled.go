package lagrangian

import (
	"cmp"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
)

const (
	firstUnroll, lastUnroll = 32, 16384
	// A truncated problem may have no optimum, so T is reviewed this often.
	truncatedIterations = 100
)

// unrolling is the function θ ↦ (J, e, c) at (x_T, θ), where x_T is T sweeps from
// the problem's x. It has no state left, and an inner run ascends it.
type unrolling struct {
	outer, inner *run
	path         [][]float64         // x_t, for t from 0 to T
	answers      []constrained.Value // of the callbacks, along the path
	adjoint      []float64
	none         sparse.Matrix
}

func (r *run) newUnrolling() *unrolling {
	u := &unrolling{outer: r, path: [][]float64{slices.Clone(r.at.z[:r.m])}, adjoint: r.vector(r.m + r.n)}
	u.none.Reset(0, 0)
	u.inner = &run{shared: r.shared, problem: r.problem, function: u, penalty: r.penalty, n: r.n}
	u.inner.allocate()
	u.inner.model = u.inner.newReduced()
	r.unroll = cmp.Or(r.settings.Unroll, r.problem.Stages, firstUnroll) // a sweep for each stage is exact
	return u
}

// solve doubles T until the optimum of the truncated problem is that of the problem itself.
func (u *unrolling) solve() Status {
	r, inner := u.outer, u.inner
	copy(inner.at.z, r.at.z[r.m:])
	for enough := r.problem.Stages > 0; ; {
		last := enough || r.settings.Unroll > 0 || r.unroll >= lastUnroll || 2*r.unroll > maxStored/max(r.m, 1)
		from := slices.Clone(inner.at.z)
		status := u.ascend(last)
		switch failed := r.linearise(); {
		case failed == running:
			if status = u.judge(status, last); status != running {
				return status
			}
			enough = r.within(r.at, solvedResidual)
		case last || r.spent():
			return failed
		default: // the truncated problem has no maximum, which more sweeps may cure
			copy(inner.at.z, from)
		}
		if !enough {
			r.unroll *= 2
		}
	}
}

// ascend runs the inner solver, and leaves the outer run evaluated at (x_T, θ).
func (u *unrolling) ascend(last bool) Status {
	r, inner, budget := u.outer, u.inner, u.outer.budget
	if !last {
		r.budget = min(budget, r.iterations+truncatedIterations)
	}
	inner.model.forget()
	inner.evaluate(inner.at, true)
	status := inner.methodOfMultipliers(inner.ascend)
	r.budget = budget
	r.route.Metric = LBFGS
	inner.evaluate(inner.at, true)
	r.evaluate(r.at, true)
	return status
}

// judge returns how the problem itself stands, once the truncated one has ended with this status.
func (u *unrolling) judge(status Status, last bool) Status {
	r := u.outer
	feasible := r.within(r.at, r.tolerance)
	switch {
	case r.stage != nil || r.bounded() && feasible && status == Stalled:
		return status
	case feasible && r.optimal() && (last || status == Converged) && r.violation(min(1, r.scale)) <= r.tolerance:
		if !r.attracts() {
			return WrongRoot
		}
		return Converged
	case r.spent():
		return IterationLimit
	case !last:
		return running
	case !feasible || status == Converged && !r.within(r.at, solvedResidual):
		return Truncated
	case status == Converged: // the sweeps are enough, so the two gradients differ by rounding
		return Stalled
	}
	return status
}

// sweep returns x_t.
func (u *unrolling) sweep(t int) []float64 {
	for len(u.path) <= t {
		u.path = append(u.path, slices.Clone(u.path[len(u.path)-1]))
	}
	return u.path[t]
}

// evaluate leaves (x_T, θ) in the outer run's point.
func (u *unrolling) evaluate(out, theta []float64, _ bool) {
	r := u.outer
	z := r.at.z
	copy(z[r.m:], theta)
	if callbacks, ok := r.function.(*remote); ok {
		u.sweepTogether(callbacks, theta)
	} else {
		for t := 0; t < r.unroll && r.ctx.Err() == nil; t++ {
			copy(z, u.sweep(t))
			r.function.evaluate(u.sweep(t+1), z, false)
		}
	}
	copy(z, u.sweep(r.unroll))
	r.evaluate(r.at, true)
	copy(out, r.at.outputs[r.m:])
}

// sweepTogether finds the path in a few calls instead of T, by Newton's method on
// all sweeps at once, from the last path. Each pass makes one more sweep exact.
func (u *unrolling) sweepTogether(callbacks *remote, theta []float64) {
	r, points := u.outer, make([][]float64, u.outer.unroll)
	shift, carried := make([]float64, r.m+r.n), make([]float64, r.m)
	if !dense.Finite(dense.Largest(u.sweep(r.unroll))) {
		u.path = u.path[:1]
	}
	for exact := 0; ; exact++ {
		for t := range points {
			points[t] = slices.Concat(u.sweep(t), theta)
		}
		u.answers = callbacks.call(points, true)
		clear(shift)
		worst := 0.0
		for t := range u.answers {
			callbacks.last = u.answers[t]
			callbacks.push(carried, shift)
			image, next := callbacks.last.F, u.sweep(t+1)
			move(shift[:r.m], image, -1, next)
			worst = max(worst, dense.Largest(shift))
			kernel.Axpy(1, carried, shift)
			if dense.Finite(shift...) {
				move(next, image, 1, carried)
				continue
			}
			if t <= exact { // not a poor guess: f is undefined on the path itself
				u.path = u.path[:1]
				u.sweep(r.unroll)[0] = math.NaN()
				return
			}
			clear(shift)
			copy(next, u.sweep(t))
		}
		if worst <= solvedResidual/10*dense.Largest(u.sweep(r.unroll)) || exact == r.unroll {
			return
		}
	}
}

func (u *unrolling) pull(dst, weights []float64) {
	r := u.outer
	z, carried := r.trial.z, r.weights[:r.m]
	clear(carried)
	copy(r.weights[r.m:], weights)
	r.function.pull(u.adjoint, r.weights)
	copy(dst, u.adjoint[r.m:])
	copy(z, r.at.z)
	for t := r.unroll - 1; t >= 0 && r.ctx.Err() == nil; t-- {
		copy(carried, u.adjoint)
		if callbacks, ok := r.function.(*remote); ok {
			callbacks.last = u.answers[t]
		} else {
			copy(z, u.path[t])
			r.function.evaluate(r.trial.outputs[:r.m], z, true)
		}
		r.function.pull(u.adjoint, carried)
		kernel.Axpy(1, u.adjoint[r.m:], dst)
	}
}

func (u *unrolling) residual() float64 { return u.outer.current().Residual }

func (*unrolling) push(_, _ []float64) {}

func (u *unrolling) jacobian(int) *sparse.Matrix { return &u.none }

func (u *unrolling) failure() error { return u.outer.function.failure() }
