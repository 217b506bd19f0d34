package krylov

import (
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

const (
	// What is left of a vector, as a share of it: below the first it is rounding
	// alone, and below the second its rounding has to be orthogonalised in turn.
	exhausted, cancelled = 4 * dense.Epsilon, 1e-6
	mostPasses           = 3
	// A lazy basis subtracts this many vectors, while what it leaves is within this factor of the new part. That costs as many roundings.
	recent, mostLeft = 2, 100
)

// An Operator sets dst to the image of x under a linear map.
type Operator func(dst, x []float64) error

// A Basis is a list of vectors v_j whose sketches are orthonormal.
//
// Making a new vector orthogonal to all the others reads them all. But the next vector of a Krylov
// space lies mostly along the last two, so a lazy basis subtracts only those, and notes what is left
// along the others. It stores w_j = v_j + Σ_{i<j} left_j[i] v_i, and catches up when that grows large.
type Basis struct {
	Space    *Space
	Vectors  [][]float64 // the w_j, which are the v_j unless the basis is lazy
	Sketches [][]float64 // of the v_j
	Lazy     bool

	left [][]float64
}

// Add takes over w and appends what is new in it. It returns the coordinates of w in
// the longer basis. If nothing is new, the last of them is 0 and the basis is as it was.
func (b *Basis) Add(w []float64) []float64 {
	coordinates := make([]float64, len(b.Vectors)+1)
	sketch := w
	if !b.Space.short() {
		sketch = b.Space.Sketch(w)
	}
	var left []float64
	whole, scale := Norm(sketch), 1.0 // the part of w not yet accounted for is scale × w
	for range mostPasses {
		before := Norm(sketch)
		along := Orthogonalise(sketch, b.Sketches)
		floats.AddScaled(coordinates[:len(along)], scale, along)
		after := Norm(sketch)
		if scale *= after; !(scale > exhausted*whole) || len(b.Vectors) == len(w) {
			b.Space.Put(w)
			return coordinates
		}
		if b.Space.short() {
			floats.Scale(1/after, w)
		} else {
			floats.Scale(-1/after, along)
			left = b.subtract(w, sketch, 1/after, along, b.Lazy && after > cancelled*before)
		}
		if after > cancelled*before {
			break
		}
	}
	coordinates[len(b.Vectors)] = scale
	b.Vectors, b.Sketches, b.left = append(b.Vectors, w), append(b.Sketches, sketch), append(b.left, left)
	return coordinates
}

// subtract sets sketch to that of v = scale w + Σ along_i v_i. It overwrites w with v + Σ left_i v_i.
func (b *Basis) subtract(w, sketch []float64, scale float64, along []float64, lazy bool) (left []float64) {
	weights, first := b.Weights(along), max(0, len(along)-recent)
	b.substitute(along, first)
	// Catching up takes two vectors in a row, since the next would take over what is left in either.
	catchingUp := first > 0 && b.left[first] != nil && b.left[len(along)-1] == nil
	if !lazy || catchingUp || max(Norm(along[:first]), Norm(weights[:first])) > mostLeft {
		first = 0
	}
	Combine(w, scale, weights[first:], b.Vectors[first:])
	if b.Space.sketchTo(sketch, w); first == 0 {
		return nil
	}
	Combine(sketch, 1, along[:first], b.Sketches)
	return floats.ScaleTo(along[:first], -1, along[:first])
}

// Weights returns the weights of Vectors that make the vector with the given coordinates.
func (b *Basis) Weights(coordinates []float64) []float64 {
	weights := slices.Clone(coordinates)
	b.substitute(weights, 0)
	return weights
}

// substitute rewrites a combination of the v_j with w_j in their place, from j = first on.
func (b *Basis) substitute(y []float64, first int) {
	for j := len(y) - 1; j >= first; j-- {
		kernel.Axpy(-y[j], b.left[j], y)
	}
}

// Orthogonalise removes from x its parts along orthonormal rows, and returns their sizes.
func Orthogonalise(x []float64, rows [][]float64) []float64 {
	total, along := make([]float64, len(rows)), make([]float64, len(rows))
	for range 2 {
		for j, row := range rows {
			along[j] = -kernel.Dot(row, x)
		}
		Combine(x, 1, along, rows)
		floats.Sub(total, along)
	}
	return total
}

// Rotate replaces a basis that is not lazy by the combinations of it that orthonormal rows of weights give.
func (b *Basis) Rotate(weights [][]float64) {
	Rotate(b.Vectors, weights)
	if !b.Space.short() {
		Rotate(b.Sketches, weights)
	}
	b.Space.Put(b.Vectors[len(weights):]...)
	b.Vectors, b.Sketches, b.left = b.Vectors[:len(weights)], b.Sketches[:len(weights)], b.left[:len(weights)]
}

// Release gives the vectors back to the space.
func (b *Basis) Release() {
	b.Space.Put(b.Vectors...)
	b.Vectors, b.Sketches, b.left = nil, nil, nil
}

// Arnoldi builds a basis V of the Krylov space of an operator A, with A V = V H + (a last vector).
type Arnoldi struct {
	Basis
	Scale float64 // the start is Scale × Vectors[0]

	apply   Operator
	columns [][]float64
}

// NewArnoldi begins at start, which it takes over.
func NewArnoldi(space *Space, apply Operator, start []float64) *Arnoldi {
	a := &Arnoldi{Basis: Basis{Space: space}, apply: apply}
	a.Scale = a.Add(start)[0]
	return a
}

// Steps returns the order of H.
func (a *Arnoldi) Steps() int { return len(a.columns) }

// Invariant reports whether A maps the basis into itself, so that no step remains.
func (a *Arnoldi) Invariant() bool { return len(a.columns) == len(a.Vectors) }

// Extend takes steps until H has the given order or the basis is invariant.
func (a *Arnoldi) Extend(order int) error {
	for a.Steps() < order && !a.Invariant() {
		w := a.Space.Get()
		if err := a.apply(w, a.Vectors[a.Steps()]); err != nil {
			return err
		}
		column := a.Add(w)
		for i, share := range a.left[a.Steps()] {
			kernel.Axpy(-share, a.columns[i], column)
		}
		if !dense.Finite(column...) {
			return ErrNoConvergence
		}
		a.columns = append(a.columns, column)
	}
	return nil
}

// Hessenberg returns H.
func (a *Arnoldi) Hessenberg() blas64.General {
	h := dense.New(a.Steps(), a.Steps())
	for j, column := range a.columns {
		for i, entry := range column[:min(len(column), h.Rows)] {
			dense.Row(h, i)[j] = entry
		}
	}
	return h
}

// Remainder returns the length of the last vector in A V = V H + (a last vector).
func (a *Arnoldi) Remainder() float64 { return a.columns[a.Steps()-1][a.Steps()] }

// A Ritz is an eigenvalue of H.
type Ritz struct {
	Value     complex128
	Residual  float64 // that its vector has under A
	Condition float64 // how far it moves for a change in H; at least 1
}

// errorEstimate is the likely distance to an eigenvalue of A, if products with A are rounded by so much.
func (r Ritz) errorEstimate(rounding float64) float64 { return r.Condition * (r.Residual + rounding) }

// Ritz returns the eigenvalues of H.
func (a *Arnoldi) Ritz() ([]Ritz, error) {
	m := a.Steps()
	eigen, err := Eigen(a.Hessenberg(), mat.EigenBoth)
	if err != nil {
		return nil, err
	}
	var left, right mat.CDense
	eigen.LeftVectorsTo(&left)
	eigen.VectorsTo(&right)
	pairs := make([]Ritz, m)
	for j, value := range eigen.Values(nil) {
		var cosine complex128
		for i := range m {
			cosine += cmplx.Conj(left.At(i, j)) * right.At(i, j)
		}
		pairs[j] = Ritz{value, a.Remainder() * cmplx.Abs(right.At(m-1, j)), 1 / max(cmplx.Abs(cosine), dense.Epsilon)}
	}
	return pairs, nil
}

// Eigen returns the eigenvalues of a small matrix, with eigenvectors of length 1.
func Eigen(a blas64.General, kind mat.EigenKind) (*mat.Eigen, error) {
	var eigen mat.Eigen
	if a.Rows == 0 || !dense.Finite(a.Data...) || !eigen.Factorize(mat.NewDense(a.Rows, a.Cols, a.Data), kind) {
		return nil, ErrNoConvergence
	}
	return &eigen, nil
}
