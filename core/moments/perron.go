package moments

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
	"github.com/lurie-toolbox/lurie/core/moments/internal/krylov"
)

// T of order 2 keeps positive semidefinite blocks so. Hence its radius is an eigenvalue
// 1 + λ, and a number σ is above λ exactly when (σ − D) X = (I, ..., I) has a positive
// definite solution. Davidson's method finds an eigenvalue; that test shows that it is λ.

const (
	// The test is made this share above the eigenvalue found. Any nearer, the equation is too singular.
	proofMargin = 1e-2
	// A lesser eigenvalue's vector is indefinite. This share of its trace is allowed for its error.
	eigenvectorSlack = 1e-6
	// roundingSlack is the share of its trace that rounding may take from a block of a solution.
	roundingSlack = 1e-13
	// Each failed search is followed by this many halvings of the bracket, which sharpen the next start.
	halvings, mostSearches = 4, 10
)

// A bracket holds λ between low and high, with the solution that proved high.
type bracket struct {
	op        *operator
	low, high float64
	solution  []float64
}

func (op *operator) secondMomentGap(ctx context.Context) (float64, error) {
	guess, unit := op.edge(), op.unitOfGap()
	r, err := op.resolvent(ctx, guess)
	if err != nil {
		return 0, err
	}
	start := op.space.Zero()
	dense.AddIdentity(start, op.dim, 1)
	r.preconditionBar(op.bar(start))

	b := &bracket{op: op, low: math.Inf(-1), high: math.Inf(1)}
	defer b.keep(nil)
	for range mostSearches {
		pair, err := op.rightmost(ctx, start, guess)
		if err != nil {
			return 0, err
		}
		margin := proofMargin*max(math.Abs(pair.value), proofMargin*unit) + 1e3*op.steps.resolution()
		if pair.converged && pair.value >= b.low-margin*gapTolerance/proofMargin && op.semidefinite(pair.bar) {
			if pair.value+margin < b.high {
				if err := b.try(ctx, pair.value+margin); err != nil {
					return 0, err
				}
			}
			if b.high <= pair.value+margin {
				return -pair.value, nil
			}
		}
		if err := b.narrow(ctx, pair.value, margin); err != nil {
			return 0, err
		}
		if b.high-b.low <= 100*gapTolerance*math.Abs(b.high) {
			return -(b.high + b.low) / 2, nil
		}
		start, guess = op.space.Copy(b.solution), b.high
	}
	return 0, fmt.Errorf("%w: it lies between %.6g and %.6g", ErrNoConvergence, 1+b.low, 1+b.high)
}

func (op *operator) semidefinite(bar []float64) bool {
	if dense.Trace(bar, op.dim) < 0 {
		floats.Scale(-1, bar)
	}
	return dense.Definite(bar, op.dim, eigenvectorSlack)
}

// narrow closes the bracket, by ever longer strides from a guess, and then halves it.
func (b *bracket) narrow(ctx context.Context, guess, stride float64) error {
	const mostStrides = 100
	for i := 0; math.IsInf(b.high, 0); i++ {
		// Below λ the equation may be too hard to solve, which is a reason to go on.
		stride *= 4
		if err := b.try(ctx, max(b.low, guess, -1)+stride); err != nil && (i == mostStrides || !errors.Is(err, ErrNoConvergence)) {
			return err
		}
	}
	for ; math.IsInf(b.low, 0); stride *= 2 {
		if b.high-stride <= -1 {
			b.low = -1
		} else if err := b.try(ctx, b.high-stride); err != nil {
			return unlessStalled(err)
		}
	}
	for range halvings {
		if err := b.try(ctx, (b.low+b.high)/2); err != nil {
			return unlessStalled(err)
		}
	}
	return nil
}

// unlessStalled drops the error of a solve that only would have sharpened a start.
func unlessStalled(err error) error {
	if errors.Is(err, ErrNoConvergence) {
		return nil
	}
	return err
}

// try moves one end of the bracket to shift.
func (b *bracket) try(ctx context.Context, shift float64) error {
	op := b.op
	r, err := op.resolvent(ctx, shift)
	if err != nil {
		return err
	}
	identity := make([]float64, op.width)
	dense.AddIdentity(identity, op.dim, 1)
	rhs := op.from(slices.Repeat([]float64{1 / float64(op.nodes)}, op.nodes), identity)
	defer op.space.Put(rhs)

	// Any right side that is positive definite will do, so the solve may be rough.
	var x []float64
	for tolerance := 1e-5; tolerance > dense.Epsilon; tolerance *= 1e-3 {
		if x, err = r.solve(ctx, x, rhs, tolerance); err != nil {
			return err
		}
		if !b.roughlySolves(x, rhs, shift) {
			continue
		}
		if op.allBlocks(x, func(block []float64) bool { return dense.Definite(block, op.dim, roundingSlack) }) {
			b.high = shift
			b.keep(x)
		} else {
			b.low = shift
			op.space.Put(x)
		}
		return nil
	}
	op.space.Put(x)
	return fmt.Errorf("%w: whether it is below %.9g could not be decided", ErrNoConvergence, 1+shift)
}

// roughlySolves reports whether (shift − D) x is so near rhs that its blocks are positive definite too.
func (b *bracket) roughlySolves(x, rhs []float64, shift float64) bool {
	op := b.op
	residual := op.space.Get()
	defer op.space.Put(residual)
	op.apply(residual, x)
	krylov.Combine(residual, 1, []float64{1, -shift}, [][]float64{rhs, x})
	return op.allBlocks(residual, func(block []float64) bool { return krylov.Norm(block) < 0.5/op.root })
}

func (b *bracket) keep(solution []float64) {
	if b.solution != nil {
		b.op.space.Put(b.solution)
	}
	b.solution = solution
}

// allBlocks reports whether √nodes × X_s passes a test at every node. The test may overwrite its block.
func (op *operator) allBlocks(x []float64, test func(block []float64) bool) bool {
	passed := make([]bool, op.nodes)
	op.each(0, op.nodes, func(w *workspace, s int) {
		op.whole(w.block, x, s)
		passed[s] = test(w.block)
	})
	return !slices.Contains(passed, false)
}
