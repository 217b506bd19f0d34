package moments

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/chain"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
)

// The dense route forms D. It leaves out the one block that the others determine, so that D
// has no eigenvalue but its own: the R of the likeliest node, or the X̄ of unsplit moments.

// Below this size of step, rounding near the roots of unity would show in the gap of a periodic chain.
const tinyStep = 1e-4

func (op *operator) omitted() (from, to int) {
	if !op.unsplit {
		from = (floats.MaxIdx(op.pi) + 1) * op.width
	}
	return from, from + op.width
}

func (op *operator) shorten(x []float64) []float64 {
	from, to := op.omitted()
	return slices.Concat(x[:from], x[to:])
}

func (op *operator) lengthen(x, short []float64) {
	from, to := op.omitted()
	copy(x[:from], short)
	clear(x[from:to])
	copy(x[to:], short[from:])
	if op.unsplit {
		op.total(x)
	} else {
		floats.Sub(x[from:to], op.sumOfRest(x))
	}
}

func (op *operator) matrix() blas64.General {
	x, image := op.space.Get(), op.space.Get()
	defer op.space.Put(x, image)
	return dense.Form(op.nodes*op.width, func(dst, short []float64) {
		op.lengthen(x, short)
		op.apply(image, x, 0)
		copy(dst, op.shorten(image))
	})
}

// denseGap prefers unsplit moments where they have the digits, since they keep the
// zeros of a sparse T, on which a repeated eigenvalue hangs.
func (op *operator) denseGap(ctx context.Context) (float64, error) {
	if op.steps.size > tinyStep && op.nodes > 1 {
		unsplit := op.model.operator(shape{order: op.order, unsplit: true})
		if gap, err := dense.Gap(ctx, uncoupled(unsplit.matrix()), 1.0/longestUnsplit, false); gap != 0 || err != nil {
			return gap, err
		}
	}
	return dense.Gap(ctx, uncoupled(op.matrix()), op.steps.resolution(), op.chain.Period > 1 && op.steps.maxSize < tinyStep)
}

func uncoupled(a blas64.General) blas64.General {
	var entries sparse.Matrix
	compress(&entries, a)
	chain.Uncouple(&entries)
	entries.Expand(a.Data)
	return a
}

// denseFixedPoint solves x = T x + source.
func (op *operator) denseFixedPoint(source []float64) ([]float64, error) {
	short := op.shorten(source)
	if err := dense.Solve(dense.Affine(0, -1, op.matrix()), short); err != nil {
		return nil, err
	}
	x := op.space.Get()
	op.lengthen(x, short)
	return x, nil
}

// denseEvolve visits the lifted X̄ at each of the steps, which are in order.
func (op *operator) denseEvolve(ctx context.Context, steps []int64, visit visitor) error {
	op.unit = 1
	long := op.start()
	defer op.space.Put(long)
	d, x := op.matrix(), op.shorten(long)
	silenceUnexcited(d, x)
	ladder, k := dense.NewLadder(d), int64(0)
	for i, step := range steps {
		if err := ctx.Err(); err != nil {
			return err
		}
		x, k = ladder.Advance(x, step-k), step
		op.lengthen(long, x)
		visit(i, op.bar(long))
	}
	return nil
}

// silenceUnexcited clears the columns of D for entries of x that stay zero for ever.
// If those were unstable, their powers would overflow and turn 0 × ∞ into NaN.
func silenceUnexcited(d blas64.General, x []float64) {
	excited := make([]bool, len(x))
	var excite func(j int)
	excite = func(j int) {
		if !excited[j] {
			excited[j] = true
			for i := range x {
				if dense.Row(d, i)[j] != 0 {
					excite(i)
				}
			}
		}
	}
	for j, entry := range x {
		if entry != 0 {
			excite(j)
		}
	}
	for i := range d.Data {
		if !excited[i%d.Stride] {
			d.Data[i] = 0
		}
	}
}
