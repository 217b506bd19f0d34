package moments

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	// gapTolerance is the estimated relative error at which an eigenvalue is accepted.
	gapTolerance = 1e-9
	// roundingFloor, times the size of a step, is the residual that rounding alone leaves.
	roundingFloor = 16 * dense.Epsilon
	// The search space is cut back to a third when it has this many vectors, or at first half as
	// many: each step reads them all, and the Ritz problem costs their cube.
	davidsonVectors = 24
	davidsonSteps   = 150
)

// A davidson seeks the rightmost eigenvalue of D among the real ones. It works with
// the pencil (E D, E), where E divides the rows of X̄ by unit, so that they weigh as those of R do.
type davidson struct {
	op   *operator
	unit float64

	basis  krylov.Basis
	images [][]float64 // D times each vector
	tests  [][]float64 // sketches of E times each image
}

// An eigenpair is an estimate of the rightmost eigenvalue.
type eigenpair struct {
	value     float64
	bar       []float64 // of its vector
	converged bool
	rivalled  bool // by a complex pair nearby that is further right
}

// unitOfGap returns the size that the gap would have under the average step, kept within reason.
func (op *operator) unitOfGap() float64 {
	return min(1, max(math.Abs(op.edge()), 1e-10*op.steps.size, op.steps.resolution()))
}

// rightmost runs Davidson's method from start, which it takes over.
func (op *operator) rightmost(ctx context.Context, start []float64) (pair eigenpair, err error) {
	d := &davidson{op: op, unit: op.unitOfGap(), basis: krylov.Basis{Space: op.space}}
	defer func() {
		d.basis.Release()
		op.space.Put(d.images...)
	}()
	most, apply := min(davidsonVectors, basisLength(op.space.Length)/2), op.shifted(ctx, 0)
	pair.value = op.edge()
	for step, next := 0, start; step < davidsonSteps; step++ {
		grew, err := d.extend(apply, next)
		if err != nil || !grew {
			return pair, err
		}
		values, vectors, err := d.ritz(pair.value)
		if err != nil {
			return pair, nil //nolint:nilerr // a Ritz problem that breaks down is one way not to converge
		}
		if pair, next, err = d.correct(ctx, real(values[0]), vectors[0]); err != nil {
			return pair, err
		}
		pair.rivalled = slices.ContainsFunc(values, func(z complex128) bool {
			return real(z) > pair.value && math.Abs(imag(z)) < math.Abs(pair.value)
		})
		if pair.converged || step == davidsonSteps-1 {
			op.space.Put(next)
			break
		}
		if room := min(most, max(davidsonVectors/2, step/2)); len(d.images) >= room {
			d.restart(vectors, room/3)
		}
	}
	return pair, nil
}

func (d *davidson) extend(apply krylov.Operator, v []float64) (grew bool, err error) {
	n := len(d.images)
	if d.basis.Add(v); len(d.basis.Vectors) == n {
		return false, nil
	}
	image := d.op.space.Get()
	err = apply(image, d.basis.Vectors[n])
	test := d.op.space.Sketch(image)
	floats.Scale(1/d.unit, d.op.bar(test))
	d.images, d.tests = append(d.images, image), append(d.tests, test)
	return true, err
}

// ritz returns the Ritz values, and the real and imaginary parts of their
// vectors, from the best one down. Inverting near a guess keeps a tiny value accurate.
func (d *davidson) ritz(guess float64) ([]complex128, [][]float64, error) {
	shift := guess + max(math.Abs(guess), d.unit)
	shifted, weight := d.pencil()
	floats.AddScaled(shifted.Data, -shift, weight.Data)
	if err := dense.Solve(shifted, weight.Data); err != nil {
		return nil, nil, err
	}
	eigen, err := krylov.Eigen(weight, mat.EigenRight)
	if err != nil {
		return nil, nil, err
	}
	values, vectors := eigen.Values(nil), &mat.CDense{}
	eigen.VectorsTo(vectors)
	// Complex pairs can tie with the real eigenvalue in their real part. Values
	// that no step could produce come from directions that E all but ignores.
	size := 1 + d.op.steps.maxSize
	merit, order := make([]float64, len(values)), make([]int, len(values))
	for j := range values {
		values[j] = complex(shift, 0) + 1/values[j]
		if merit[j], order[j] = real(values[j])-math.Abs(imag(values[j])), j; !(merit[j] <= size*size) {
			merit[j] = math.Inf(-1)
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(merit[b], merit[a]) })
	var parts [][]float64
	var ranked []complex128
	for _, j := range order {
		re, im := make([]float64, len(values)), make([]float64, len(values))
		for i := range values {
			re[i], im[i] = real(vectors.At(i, j)), imag(vectors.At(i, j))
		}
		ranked, parts = append(ranked, values[j]), append(parts, re, im)
	}
	if math.IsInf(merit[order[0]], 0) {
		return nil, nil, ErrNoConvergence
	}
	return ranked, parts, nil
}

// pencil returns V'E D V and V'E V.
func (d *davidson) pencil() (product, weight blas64.General) {
	n := len(d.images)
	product, weight = dense.New(n, n), dense.New(n, n)
	for i, sketch := range d.basis.Sketches {
		for j, test := range d.tests {
			dense.Row(product, i)[j] = kernel.Dot(sketch, test)
			dense.Row(weight, i)[j] = (1/d.unit - 1) * kernel.Dot(d.op.bar(sketch), d.basis.Sketches[j])
		}
		dense.Row(weight, i)[i]++
	}
	return product, weight
}

// correct judges a Ritz pair, and returns its preconditioned residual as the next direction.
func (d *davidson) correct(ctx context.Context, value float64, y []float64) (eigenpair, []float64, error) {
	op := d.op
	r, err := op.resolvent(ctx, value)
	if err != nil {
		return eigenpair{}, nil, err
	}
	floats.Scale(1/krylov.Norm(y), y)
	pair, t := eigenpair{value: value, bar: make([]float64, op.width)}, op.space.Get()
	krylov.Combine(pair.bar, 0, y, d.basis.Vectors)
	krylov.Combine(t, 0, slices.Concat(y, floats.ScaleTo(make([]float64, len(y)), -value, y)), slices.Concat(d.images, d.basis.Vectors))
	r.preconditionRest(t)

	// An error in R reaches the eigenvalue through a step.
	size := min(1, op.steps.size)
	doubt := krylov.Norm(op.bar(t)) + size*krylov.Norm(t[op.width:])
	pair.converged = doubt <= gapTolerance*max(math.Abs(value), d.unit)+roundingFloor*op.steps.size

	// Olsen's correction: without it, an accurate preconditioner gives the Ritz vector back.
	back := slices.Clone(pair.bar)
	r.preconditionBar(op.bar(t))
	r.preconditionBar(back)
	if along := kernel.Dot(pair.bar, t) / kernel.Dot(pair.bar, back); dense.Finite(along) {
		kernel.Axpy(-along, back, t)
	}
	return pair, t, nil
}

// restart keeps the span of the first count independent vectors among the given combinations.
func (d *davidson) restart(combinations [][]float64, count int) {
	kept := krylov.Basis{Space: krylov.NewSpace(len(d.images), 0)}
	for _, y := range combinations {
		if len(kept.Vectors) < count {
			kept.Add(y)
		}
	}
	count = len(kept.Vectors)
	d.basis.Rotate(kept.Vectors)
	krylov.Rotate(d.images, kept.Vectors)
	krylov.Rotate(d.tests, kept.Vectors)
	d.op.space.Put(d.images[count:]...)
	d.images, d.tests = d.images[:count], d.tests[:count]
}
