package moments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/chain"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
	"github.com/lurie-toolbox/lurie/core/internal/search"
)

// T of order 2 keeps positive semidefinite blocks so. Hence its radius is an eigenvalue
// 1 + λ, and a number σ is above λ exactly when (σ − D) X = (I, ..., I) has a positive
// definite solution. The same holds for order 1 and positive entries, if no H has a negative one.

const (
	// The test is made this share above an eigenvalue that was found, and a bracket this narrow is an answer.
	proofMargin = 1e-6
	// Where rounding leaves a test open, the margin is widened by a factor, up to a share.
	widening, widestMargin = 30, 0.1
	// A lesser eigenvalue's vector is indefinite. This share of its trace is allowed for its error.
	eigenvectorSlack = 1e-6
	// The share of its trace that rounding may take from a block of an iterative solution, and of its diagonal from an eliminated one.
	roundingSlack, diagonalSlack = 1e-13, 1e-9
	// The size of a solution guides the search for a root, which needs three digits of it.
	// A reduced solve measures its error and not its residual, which is larger.
	roughSolve, reducedSolve = 1e-3, 1e-5
	// inverseIterations follow a test by elimination, to tell how far λ is.
	inverseIterations = 4
	// The search ends once GMRES has stalled at so many shifts.
	mostStalls = 4
)

var errElsewhere = fmt.Errorf("%w: no route suits this system", ErrNoConvergence)

// gapByDavidson finds an eigenvalue by Davidson's method, and then shows by the test that it is λ.
// It succeeds unless steps are large beside the chain's gap, or their noise outweighs their average.
func (op *operator) gapByDavidson(ctx context.Context) (float64, error) {
	value, vector, err := op.davidson(ctx)
	if op.estimate = value; err != nil {
		return 0, err
	}
	defer op.space.Put(vector)
	floats.Scale(1/dense.Trace(vector, op.dim), vector)
	if !dense.Definite(slices.Clone(op.bar(vector)), op.dim, eigenvectorSlack) {
		return 0, errElsewhere
	}
	size := max(math.Abs(value), op.unitOfGap())
	for margin := proofMargin*math.Abs(value) + 100*op.steps.resolution(); ; margin *= widening {
		// Beside an eigenvalue the solution is mostly its vector, which GMRES would otherwise have to find again.
		pole, err := op.signedPole(ctx, value+margin, aids{deflate: func(x, b []float64) { kernel.Axpy(dense.Trace(b, op.dim)/margin, vector, x) }})
		if err == nil && pole < 0 {
			return 0, errElsewhere
		}
		if !errors.Is(err, ErrNoConvergence) || margin*widening > widestMargin*size {
			return -value, err
		}
	}
}

// gapByElimination is gapByBracket where the solves are direct.
func (op *operator) gapByElimination(ctx context.Context) (float64, error) {
	unsplit := op.model.operator(shape{order: op.order, unsplit: true})
	if f := unsplit.factors(); f == nil || op.order == 1 && !f.nonnegative {
		return 0, errElsewhere
	}
	gap, err := unsplit.gapByBracket(ctx)
	if err == nil && math.Abs(gap) < slowestEliminated/10 && op.steps.size < 0.01 {
		return 0, errElsewhere // split moments resolve it better
	}
	return gap, err
}

// gapAtAnyCost is gapByElimination however dense D is. Its factors are uncoupled, and serve nothing else.
func (op *operator) gapAtAnyCost(ctx context.Context) (float64, error) {
	m, others := op.model, op.model.factors
	m.insists, m.factors = true, map[shape]*factors{}
	defer func() { m.insists, m.factors = false, others }()
	if f := op.factors(); f != nil {
		chain.Uncouple(&f.matrix)
	}
	return op.gapByElimination(ctx)
}

// gapByBracket finds λ as the root of the signed pole. That needs only the test, so λ may be repeated or ill conditioned.
func (op *operator) gapByBracket(ctx context.Context) (float64, error) {
	const firstStride, growth, narrow = 0.05, 64, proofMargin / 2
	// The search is in asinh(shift / floor), so that its tolerance is a share of the shift, down to what rounding resolves.
	floor := max(op.steps.resolution(), 16*dense.Epsilon*indicator(op.unsplit)) / proofMargin
	shiftAt := func(x float64) float64 { return floor * math.Sinh(x) }
	// The test puts λ between low and high. A solve that stalls proves nothing, but the search stays above it.
	low, high := search.Sample{X: math.Asinh(-1 / floor), Value: -1}, search.Sample{X: math.Inf(1)}
	below, stalls := low, 0
	pole := func(x float64) (float64, error) {
		value, err := op.signedPole(ctx, shiftAt(x), aids{inverseIterations: inverseIterations})
		switch at := (search.Sample{X: x, Value: value}); {
		case value > 0:
			high = at
		case value < 0:
			low, below = at, at
		case errors.Is(err, ErrNoConvergence) && (op.unsplit || stalls < mostStalls):
			below, stalls, err = at, stalls+1, nil
		}
		return value, err
	}
	shift, start, distance := cmp.Or(op.estimate, op.edge()), low, math.Inf(1)
	stride := firstStride * max(math.Abs(shift), op.unitOfGap())
	for shift += stride; shift > -1 && high.X-low.X > narrow; {
		value, err := pole(math.Asinh(shift / floor))
		if err != nil || !dense.Finite(shift) {
			return 0, cmp.Or(err, ErrNoConvergence)
		}
		// Elimination gives the distance to the nearest eigenvalue, which from above is λ. Aim
		// just past that while it converges, and otherwise stride on until λ is passed.
		aim := math.Asinh((shift-value)/floor) - math.Copysign(narrow/3, value)
		if op.unsplit && (value > 0 || dense.Finite(distance)) && math.Abs(value) < distance/4 && aim > below.X && aim < high.X {
			shift, distance = shiftAt(aim), math.Abs(value)
		} else if below != start && high.Value > 0 {
			break
		} else if stride, distance = stride*growth, math.Inf(1); value > 0 {
			shift -= stride
		} else {
			shift += stride
		}
	}
	_, err := search.Root(pole, high, below, narrow)
	if err == nil && high.X-low.X > widening/2*narrow { // solves fail next to λ, so settle for a wider bracket
		_, err = pole(high.X - widening/3*narrow)
	}
	if err == nil && high.X-low.X > widening/2*narrow {
		err = fmt.Errorf("%w: the gap is between %.6g and %.6g", ErrNoConvergence, -shiftAt(high.X), -shiftAt(low.X))
	}
	return -shiftAt(high.X - (high.X-low.X)*high.Value/(high.Value-low.Value)), err
}

// aids are what a caller may add to the test.
type aids struct {
	// deflate adds to x what the preconditioner of GMRES misses of the solution for b.
	deflate func(x, b []float64)
	// inverseIterations are more solves by elimination. They are cheap, and each brings the result nearer to shift − λ.
	inverseIterations int
}

// signedPole makes the test at a shift. It returns 1/|X̄|, negated unless the shift is above λ. That passes through zero at λ, where X has a pole.
func (op *operator) signedPole(ctx context.Context, shift float64, with aids) (float64, error) {
	identity := slices.Repeat([]float64{1}, op.width)
	if op.order == 2 {
		clear(identity)
		dense.AddIdentity(identity, op.dim, 1)
	}
	rhs := op.from(slices.Repeat([]float64{1 / float64(op.nodes)}, op.nodes), identity)
	defer op.space.Put(rhs)
	x, err := op.solveTest(ctx, shift, rhs, with.deflate)
	if err != nil {
		return 0, cmp.Or(ctx.Err(), fmt.Errorf("whether the radius is below %.9g could not be decided: %w", 1+shift, err))
	}
	sign, direct := -1.0, op.eliminates()
	if op.allBlocks(x, func(block []float64) bool { return op.positive(block, direct) }) {
		sign = 1
	}
	for i := 0; direct && i < with.inverseIterations; i++ {
		krylov.Axpby(1/krylov.Norm(op.bar(x)), x, 0, rhs)
		if next, err := op.factors().solve(op, shift, rhs); err == nil {
			op.space.Put(x)
			x = next
		}
	}
	defer op.space.Put(x)
	return sign / krylov.Norm(op.bar(x)), ctx.Err()
}

// solveTest solves (shift − D) X = B, for a B whose every block is near enough to that of rhs to be positive definite too.
func (op *operator) solveTest(ctx context.Context, shift float64, rhs []float64, deflate func(x, b []float64)) ([]float64, error) {
	if op.eliminates() {
		return op.factors().solve(op, shift, rhs)
	}
	r, err := op.resolvent(ctx, shift)
	if err != nil {
		return nil, err
	}
	allowed := 0.5 / op.root // half the least eigenvalue of a block of rhs, as it is held
	x, err := r.solveRoughly(ctx, rhs, allowed, deflate)
	if err != nil {
		return nil, err
	}
	residual := op.space.Get()
	defer op.space.Put(residual)
	for share := 1.0 / 8; err == nil; share /= 8 {
		op.apply(residual, x, -shift)
		krylov.Axpby(1, rhs, 1, residual)
		if op.allBlocks(residual, func(block []float64) bool { return krylov.Norm(block) < allowed }) {
			return x, nil
		} else if share < 1e-4 {
			break
		}
		var step []float64
		if step, err = r.solveRoughly(ctx, residual, share*allowed, deflate); err == nil {
			krylov.Axpby(1, step, 1, x)
			op.space.Put(step)
		}
	}
	op.space.Put(x)
	return nil, ErrNoConvergence
}

// solveRoughly aims at a solution for b that leaves a residual of the given size.
func (r *resolvent) solveRoughly(ctx context.Context, b []float64, residual float64, deflate func(x, b []float64)) ([]float64, error) {
	op, goal := r.op, krylov.Goal{Tolerance: residual / krylov.Norm(b), Restart: r.restart}
	if deflate == nil {
		if system, err := r.reduce(); err != nil {
			return nil, err
		} else if system != nil {
			return system.solve(ctx, b, krylov.Goal{Tolerance: reducedSolve})
		}
		goal.Tolerance = min(goal.Tolerance, roughSolve)
	}
	// The preconditioner is on the right, so that GMRES works on the residual that matters.
	apply, x := op.shifted(ctx, -r.shift), op.space.Get()
	precondition := func(y []float64) []float64 {
		copy(x, y)
		if r.precondition(x); deflate != nil {
			deflate(x, y)
		}
		return x
	}
	y, err := krylov.GMRES(op.space, func(dst, y []float64) error { return apply(dst, precondition(y)) }, b, goal)
	if err != nil {
		op.space.Put(x)
		return nil, err
	}
	defer op.space.Put(y)
	floats.Scale(-1, precondition(y)) // apply is D − shift
	return x, nil
}

// eliminates reports whether the test is made by elimination, which gives each entry its own digits.
func (op *operator) eliminates() bool { return op.unsplit && op.factors() != nil }

// positive reports whether a block is inside the cone.
func (op *operator) positive(block []float64, eliminated bool) bool {
	switch {
	case op.order == 1:
		return floats.Min(block) > 0
	case !eliminated:
		return dense.Definite(block, op.dim, roundingSlack)
	}
	for i := range op.dim {
		block[dense.Triangle(i)+i] *= 1 + diagonalSlack
	}
	return dense.Definite(block, op.dim, 0)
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
