package moments

import (
	"cmp"
	"context"
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/chain"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	// solveTolerance is the preconditioned residual of a linear solve, and so about its relative error.
	solveTolerance = 1e-10
	// No residual above this share of the solution is put down to rounding.
	mostRounding = 1e-5
	// The chain's solver leaks this share of |trace Ā| for each order, in place of the steps that it does not see.
	leakPerTrace = 0.1
	// The averaged equation is shifted at least this share past its last eigenvalue, so that it is regular.
	edgeMargin = 1e-3
)

// edge returns the rightmost eigenvalue that D would have if every step were the average one.
func (op *operator) edge() float64 {
	edge := math.Inf(-1)
	for _, value := range op.model.average.Values {
		if op.order == 1 {
			edge = max(edge, real(value))
		} else {
			edge = max(edge, growthOfSquare(value))
		}
	}
	return edge
}

// growthOfSquare returns |1 + λ|² − 1, with all its digits.
func growthOfSquare(lambda complex128) float64 {
	return 2*real(lambda) + real(lambda)*real(lambda) + imag(lambda)*imag(lambda)
}

// A resolvent solves (shift − D) x = b. Its preconditioner solves
// for X̄ under the average step alone, and for R under the chain alone.
type resolvent struct {
	op                  *operator
	shift, averageShift float64
	average             *dense.Schur
	rest, mass          *chain.Solver // the second is for the constant of a lifted vector, which takes no steps
	restart             int
}

// inverse returns scale × (shift − D)⁻¹, by elimination if that pays and otherwise by GMRES, and the share of
// a solution that rounding may spoil. The caller keeps some vectors of its own, which GMRES must leave room for.
func (op *operator) inverse(ctx context.Context, shift, scale, tolerance float64, kept int) (inverse krylov.Operator, rounding float64, err error) {
	var solve func(b []float64) ([]float64, error)
	if f := op.factorsAt(shift); f != nil {
		solve, rounding = func(b []float64) ([]float64, error) { return f.solve(op, shift, b) }, min(mostRounding, dense.Epsilon/math.Abs(shift))
	} else {
		r, err := op.resolvent(ctx, shift)
		if err != nil {
			return nil, 0, err
		}
		r.restart = max(r.restart-kept, leastInnerVectors)
		solve, rounding = func(b []float64) ([]float64, error) { return r.solve(ctx, b, tolerance) }, r.goal(0).Rounding
	}
	return func(dst, b []float64) error {
		x, err := solve(b)
		if err == nil {
			krylov.Axpby(scale, x, 0, dst)
			op.space.Put(x)
		}
		return cmp.Or(err, ctx.Err())
	}, rounding, nil
}

func (op *operator) resolvent(ctx context.Context, shift float64) (r *resolvent, err error) {
	r = &resolvent{op: op, shift: shift, average: op.model.average, restart: basisLength(op.space.Length)}
	if op.episode { // every path ends, so the chain alone is a regular preconditioner
		r.rest, err = op.chain.Solver(ctx, 0)
		return r, err
	}
	edge, trace := op.edge(), 0.0
	r.averageShift = max(shift, edge+edgeMargin*math.Abs(edge)+op.steps.resolution())
	for _, value := range r.average.Values {
		trace += real(value)
	}
	if r.rest, err = op.chain.Solver(ctx, max(shift, 0)+min(1, leakPerTrace*float64(op.order)*math.Abs(trace))); err != nil || !op.lifted {
		return r, err
	}
	if r.mass, err = op.chain.Solver(ctx, shift); err != nil {
		return nil, err
	}
	lifted := dense.Affine(0, 1, op.steps.average)
	for i := range op.dim {
		dense.Row(lifted, i)[op.dim-1] /= op.unit
	}
	r.average, err = dense.NewSchur(lifted)
	return r, err
}

func (r *resolvent) preconditionBar(bar []float64) {
	if r.op.order == 1 {
		r.average.Resolve(r.averageShift, bar)
	} else {
		r.average.Stein(r.averageShift, bar)
	}
}

// preconditionRest leaves the sum of R as it is, which is right for the term of D that damps it.
func (r *resolvent) preconditionRest(x []float64) {
	op := r.op
	if r.rest.Idle() {
		return
	}
	sum := op.sumOfRest(x)
	op.spread(x, -1, sum) // a small leak would magnify it
	op.setRows(x)
	if op.lifted {
		r.rest.Solve(op.rows, 0, op.width-1)
		r.mass.Solve(op.rows, op.width-1, op.width)
	} else {
		r.rest.Solve(op.rows, 0, op.width)
	}
	floats.Sub(sum, op.sumOfRest(x))
	op.spread(x, 1, sum)
}

func (r *resolvent) precondition(x []float64) {
	if op := r.op; op.episode {
		op.setRows(x)
		r.rest.Solve(op.rows, 0, op.width)
		op.total(x)
		return
	}
	r.preconditionBar(r.op.bar(x))
	r.preconditionRest(x)
}

// goal allows for what the preconditioner leaves out: an error in R reaches X̄ through
// a step, and is magnified there as rounding is.
func (r *resolvent) goal(tolerance float64) krylov.Goal {
	if r.op.episode {
		return krylov.Goal{Tolerance: tolerance, Restart: r.restart, Rounding: roundingFloor}
	}
	size, distance := r.op.steps.size, r.averageShift-r.op.edge()
	if r.op.lifted {
		size += r.op.steps.noise / r.op.unit
	}
	if r.op.chain.Closed > 1 {
		size++ // R is then as large as X̄, and so is its rounding
	}
	return krylov.Goal{
		Tolerance: tolerance, Restart: r.restart, Weight: min(size, 1) / distance,
		Rounding: min(mostRounding, roundingFloor*(1+size/distance)),
	}
}

// solve returns the solution for b.
func (r *resolvent) solve(ctx context.Context, b []float64, tolerance float64) ([]float64, error) {
	if system, err := r.reduce(); err != nil {
		return nil, err
	} else if system != nil {
		return system.solve(ctx, b, r.goal(tolerance))
	}
	// Both sides are negated, which spares a pass over each product.
	space, apply := r.op.space, r.op.shifted(ctx, -r.shift)
	rhs := space.Get()
	defer space.Put(rhs)
	krylov.Axpby(-1, b, 0, rhs)
	r.precondition(rhs)
	return krylov.GMRES(space, func(dst, x []float64) error {
		err := apply(dst, x)
		r.precondition(dst)
		return err
	}, rhs, r.goal(tolerance))
}
