package moments

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	// gapTolerance is the estimated relative error at which an eigenvalue is accepted.
	gapTolerance = 1e-8
	// roundingFloor, times the size of a step, is the residual that rounding alone leaves.
	roundingFloor = 16 * dense.Epsilon
	// The search space is cut back to a third when it is full. Each step reads all of it, so it
	// starts small, and grows with the square of the steps taken, as step² / growthSteps.
	leastDavidsonVectors, mostDavidsonVectors, growthSteps, davidsonSteps = 6, 24, 400, 150
)

// A searchSpace is a basis in which Davidson's method looks for an eigenvector of D.
type searchSpace struct {
	krylov.Basis
	op               *operator
	images, sketched [][]float64 // D times each vector, and the sketches of those
}

// unitOfGap returns the size that the gap would have under the average step, kept within reason.
func (op *operator) unitOfGap() float64 {
	return min(1, max(math.Abs(op.edge()), 1e-10*op.steps.size, op.steps.resolution()))
}

// davidson returns the rightmost real eigenvalue that it can find of D of order 2, and its
// vector. If it fails, it still returns its last estimate of the eigenvalue.
func (op *operator) davidson(ctx context.Context) (value float64, vector []float64, err error) {
	value = op.edge()
	r, err := op.resolvent(ctx, value)
	if err != nil {
		return value, nil, err
	}
	s, next := &searchSpace{Basis: krylov.Basis{Space: op.space}, op: op}, op.space.Zero()
	defer func() {
		s.Release()
		op.space.Put(s.images...)
	}()
	dense.AddIdentity(next, op.dim, 1)
	r.preconditionBar(op.bar(next))
	most := min(mostDavidsonVectors, basisLength(op.space.Length)/2)
	for step := range davidsonSteps {
		if err := s.extend(ctx, next); err != nil {
			return value, nil, err
		}
		best, vectors, err := s.ritz(value)
		if err != nil {
			return value, nil, errElsewhere
		}
		if r, err = op.resolvent(ctx, best); err != nil {
			return value, nil, err
		}
		value, next = best, op.space.Get()
		if s.correct(next, r, vectors[0]) <= gapTolerance*math.Abs(value)+roundingFloor*op.steps.size {
			krylov.Combine(next, 0, vectors[0], s.Vectors)
			return value, next, nil
		}
		if room := min(most, max(leastDavidsonVectors, step*step/growthSteps)); len(s.images) >= room {
			s.restart(vectors, room/3)
		}
	}
	op.space.Put(next)
	return value, nil, errElsewhere
}

// extend adds v, which it takes over, to the space.
func (s *searchSpace) extend(ctx context.Context, v []float64) error {
	n := len(s.images)
	if s.Add(v); len(s.Vectors) == n {
		return errElsewhere
	}
	image := s.Space.Get()
	err := s.op.shifted(ctx, 0)(image, s.Vectors[n])
	s.images, s.sketched = append(s.images, image), append(s.sketched, s.Space.Sketch(image))
	return err
}

// ritz returns the best Ritz value, and the real and imaginary parts of the
// Ritz vectors from its own down. Inverting near a guess keeps a tiny value accurate.
func (s *searchSpace) ritz(guess float64) (best float64, parts [][]float64, err error) {
	n, shift := len(s.images), guess+max(math.Abs(guess), s.op.unitOfGap())
	projected := dense.New(n, n)
	for i, sketch := range s.Sketches {
		for j, image := range s.sketched {
			dense.Row(projected, i)[j] = kernel.Dot(sketch, image)
		}
	}
	inverse, err := dense.Inverse(dense.Affine(-shift, 1, projected))
	if err != nil {
		return 0, nil, err
	}
	eigen, err := krylov.Eigen(inverse, mat.EigenRight)
	if err != nil {
		return 0, nil, err
	}
	values, vectors, order := eigen.Values(nil), &mat.CDense{}, make([]int, n)
	eigen.VectorsTo(vectors)
	for j := range values {
		values[j], order[j] = complex(shift, 0)+1/values[j], j
	}
	// Complex pairs can tie with the real eigenvalue in their real part.
	merit := func(j int) float64 { return real(values[j]) - math.Abs(imag(values[j])) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(merit(b), merit(a)) })
	for _, j := range order {
		re, im := make([]float64, n), make([]float64, n)
		for i := range n {
			re[i], im[i] = real(vectors.At(i, j)), imag(vectors.At(i, j))
		}
		parts = append(parts, re, im)
	}
	if best = real(values[order[0]]); !dense.Finite(best) {
		return 0, nil, ErrNoConvergence
	}
	return best, parts, nil
}

// correct sets t to the next direction: the preconditioned residual of the Ritz vector with coordinates y, whose
// Ritz value is the shift of r. It returns an estimate of that value's error.
func (s *searchSpace) correct(t []float64, r *resolvent, y []float64) (estimate float64) {
	op, bar := s.op, make([]float64, s.op.width)
	floats.Scale(1/krylov.Norm(y), y)
	krylov.Combine(bar, 0, y, s.Vectors)
	krylov.Combine(t, 0, slices.Concat(y, floats.ScaleTo(make([]float64, len(y)), -r.shift, y)), slices.Concat(s.images, s.Vectors))
	r.preconditionRest(t)
	// An error in R reaches the eigenvalue through a step.
	estimate = krylov.Norm(op.bar(t)) + min(1, op.steps.size)*krylov.Norm(t[op.width:])

	// Olsen's correction: without it, an accurate preconditioner gives the Ritz vector back.
	back := slices.Clone(bar)
	r.preconditionBar(op.bar(t))
	r.preconditionBar(back)
	if along := kernel.Dot(bar, t) / kernel.Dot(bar, back); dense.Finite(along) {
		kernel.Axpy(-along, back, t)
	}
	return estimate
}

// restart keeps the span of the first count independent vectors among the given combinations.
func (s *searchSpace) restart(combinations [][]float64, count int) {
	kept := krylov.Basis{Space: krylov.NewSpace(len(s.images), 0)}
	for _, y := range combinations {
		if len(kept.Vectors) < count {
			kept.Add(y)
		}
	}
	count = len(kept.Vectors)
	s.Rotate(kept.Vectors)
	krylov.Rotate(s.images, kept.Vectors)
	krylov.Rotate(s.sketched, kept.Vectors)
	s.Space.Put(s.images[count:]...)
	s.images, s.sketched = s.images[:count], s.sketched[:count]
}
