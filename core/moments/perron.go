package moments

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
	"github.com/lurie-toolbox/lurie/core/moments/internal/krylov"
)

// T of order 2 keeps positive semidefinite blocks so. Hence its radius is an eigenvalue
// 1 + λ, and a number σ is above λ exactly when (σ − D) X = (I, ..., I) has a positive
// definite solution. Davidson's method finds an eigenvalue; that test shows that it is λ.

const (
	// The test is made this share above the eigenvalue found, and a search for a bracket begins with the second.
	proofMargin, firstStride = 1e-6, 0.05
	widening, widestMargin   = 30, 0.1
	// A lesser eigenvalue's vector is indefinite. This share of its trace is allowed for its error.
	eigenvectorSlack = 1e-6
	// roundingSlack is the share of its trace that rounding may take from a block of a solution.
	roundingSlack = 1e-13
	// After this many solves at one shift, it is better to move the shift.
	inverseVectors = 14
	// From this gap on, powers of T separate the eigenvalues within a budget of applications.
	plainGap, plainBudget, plainTolerance = 3e-4, 4000, 1e-11
)

// A bracket holds λ between low and high, with the solution that proved high.
type bracket struct {
	op        *operator
	low, high float64
	solution  []float64
	size      float64 // of the last solution
}

func newBracket(op *operator) *bracket { return &bracket{op: op, low: math.Inf(-1), high: math.Inf(1)} }

// secondMomentGap tries four ways in turn. The first is enough unless steps are large
// beside the chain's gap, or their noise outweighs their average.
func (op *operator) secondMomentGap(ctx context.Context) (float64, error) {
	b := newBracket(op)
	defer b.keep(nil)
	value, proved, err := b.byDavidson(ctx)
	if proved || unlessStalled(err) != nil {
		return -value, err
	}
	wide := max(math.Abs(value), op.unitOfGap()) >= plainGap
	if wide {
		if gap, err := op.gapByPowers(ctx, 0, plainBudget); !errors.Is(err, ErrNoConvergence) {
			return gap, err
		}
	}
	if op.hasFallback() {
		return 0, ErrNoConvergence // which is faster than what follows
	}
	if wide && op.work()*deadAfter/plainGap <= briefGrowth {
		if gap, err := op.gapByGrowth(ctx, briefGrowth); !errors.Is(err, ErrNoConvergence) {
			return gap, err
		}
	}
	if value, err = b.byInversion(ctx, value); errors.Is(err, ErrNoConvergence) {
		return op.gapByGrowth(ctx, longGrowth)
	}
	return -value, err
}

// byDavidson returns the eigenvalue that Davidson's method finds, and whether that is proved to be λ.
func (b *bracket) byDavidson(ctx context.Context) (value float64, proved bool, err error) {
	op := b.op
	r, err := op.resolvent(ctx, op.edge())
	if err != nil {
		return 0, false, err
	}
	start := op.space.Zero()
	dense.AddIdentity(start, op.dim, 1)
	r.preconditionBar(op.bar(start))
	pair, err := op.rightmost(ctx, start)
	margin := proofMargin*max(math.Abs(pair.value), op.unitOfGap()) + 100*op.steps.resolution()
	if err == nil && pair.converged && op.semidefinite(pair.bar) {
		proved, err = b.prove(ctx, pair.value, margin)
	}
	return pair.value, proved, err
}

// byInversion finds λ as the eigenvalue nearest to a shift that is proved to be above it.
func (b *bracket) byInversion(ctx context.Context, estimate float64) (float64, error) {
	stride := firstStride * max(math.Abs(estimate), b.op.unitOfGap())
	for range mostShifts {
		// Below λ the equation may be too hard to solve, which says nothing and is no reason to stop.
		for high := b.high; b.high == high && max(b.low, estimate)+stride < min(high, extreme); stride *= 4 {
			if err := unlessStalled(b.try(ctx, max(b.low, estimate)+stride)); err != nil {
				return 0, err
			}
		}
		if b.solution == nil {
			break
		}
		var doubt float64
		var err error
		if estimate, doubt, err = b.nearest(ctx); err != nil || b.op.accurate(estimate, doubt) {
			return estimate, err
		}
		stride = firstStride * (b.high - estimate)
	}
	return 0, fmt.Errorf("%w: the gap is between %.6g and %.6g", ErrNoConvergence, -b.high, -b.low)
}

// nearest runs Arnoldi's method on (high − D)⁻¹, and returns the eigenvalue of D that dominates there and its error.
func (b *bracket) nearest(ctx context.Context) (value, doubt float64, err error) {
	r, err := b.op.resolvent(ctx, b.high)
	if err != nil {
		return 0, 0, err
	}
	r.restart = max(r.restart-inverseVectors, leastInnerVectors)
	a := krylov.NewArnoldi(b.op.space, r.inverse(ctx, 1, gapTolerance), b.op.space.Copy(b.solution))
	defer a.Release()
	for doubt = math.Inf(1); a.Steps() < inverseVectors && !b.op.accurate(value, doubt); {
		top, err := a.Top(a.Steps() + 1)
		if err != nil {
			return 0, 0, err
		}
		size := cmplx.Abs(top.Value)
		value, doubt = b.high-1/size, (top.Doubt(gapTolerance*size)+math.Abs(imag(top.Value)))/(size*size)
		if a.Invariant() {
			break
		}
	}
	return value, doubt, nil
}

// accurate reports whether an eigenvalue from an inverse, with an estimate of its error, is good enough.
func (op *operator) accurate(value, doubt float64) bool {
	return doubt <= 100*gapTolerance*max(math.Abs(value), shiftMargin*op.unitOfGap())+roundingFloor*op.steps.size
}

func (op *operator) semidefinite(bar []float64) bool {
	if dense.Trace(bar, op.dim) < 0 {
		floats.Scale(-1, bar)
	}
	return dense.Definite(bar, op.dim, eigenvectorSlack)
}

// prove reports whether λ is no more than a margin above value. If rounding
// leaves that open, it tries wider ones, as long as they stay a small share of value.
func (b *bracket) prove(ctx context.Context, value, margin float64) (bool, error) {
	for ; value+margin < b.high; margin *= widening {
		err := b.try(ctx, value+margin)
		if !errors.Is(err, ErrNoConvergence) || margin*widening > widestMargin*max(math.Abs(value), b.op.unitOfGap()) {
			return b.high <= value+margin, err
		}
	}
	return true, nil
}

// stability returns a number with the sign of the gap, from one solve where that will
// do. It passes through zero where the gap does, for the solution has a pole there.
func (op *operator) stability(ctx context.Context) (float64, error) {
	gap := func(ctx context.Context) (float64, error) { return op.model.gap(ctx, 2) }
	return choose(ctx, op, denseOrder, gap, func(ctx context.Context) (float64, error) {
		b := newBracket(op)
		defer b.keep(nil)
		if err := b.try(ctx, 0); errors.Is(err, ErrNoConvergence) {
			return gap(ctx)
		} else if err != nil || b.high == 0 {
			return 1 / b.size, err
		}
		return -1 / b.size, nil
	})
}

// unlessStalled drops the error of an iteration for which there is another to try.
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
	for tolerance := 1e-3; tolerance > dense.Epsilon; tolerance *= 1e-3 {
		if x, err = r.solve(ctx, x, rhs, tolerance); err != nil {
			return err
		}
		if !b.roughlySolves(x, rhs, shift) {
			continue
		}
		b.size = krylov.Norm(op.bar(x))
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
	op.apply(residual, x, -shift)
	krylov.Axpby(1, rhs, 1, residual)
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
