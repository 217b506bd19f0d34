package lqr

import (
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

const (
	unreached = 1e-11 // a new direction this much shorter than A or B is rounding error
	marginal  = 1e-11 // an eigenvalue this near the unit circle is on it
)

// stabilisable reports whether every mode that the inputs cannot reach is stable.
// With the orthonormal columns of V spanning B, AB, A²B, ..., those modes are the
// eigenvalues of (I − VVᵀ)A, apart from zeros.
func (s *system) stabilisable(units []float64) bool {
	var a, b mat.Dense
	a.Apply(func(i, j int, v float64) float64 { return v * units[j] / units[i] }, s.a)
	b.Apply(func(i, _ int, v float64) float64 { return v / units[i] }, s.b)
	var reached basis
	for j := range s.k {
		column := mat.Col(nil, j, &b)
		reached.extend(column, floats.Norm(column, 2))
	}
	for i := 0; i < len(reached); i++ {
		image := mat.NewVecDense(s.n, nil)
		image.MulVec(&a, mat.NewVecDense(s.n, reached[i]))
		reached.extend(image.RawVector().Data, mat.Norm(&a, 2))
	}
	for j := range s.n {
		a.SetCol(j, reached.remove(mat.Col(nil, j, &a)))
	}
	var eigen mat.Eigen
	return len(reached) == s.n || eigen.Factorize(&a, mat.EigenNone) &&
		!slices.ContainsFunc(eigen.Values(nil), func(v complex128) bool { return cmplx.Abs(v) > 1-marginal })
}

// A basis is a list of orthonormal vectors.
type basis [][]float64

// remove takes from v its part in the span, twice over for accuracy.
func (b basis) remove(v []float64) []float64 {
	for _, u := range slices.Concat(b, b) {
		floats.AddScaled(v, -floats.Dot(u, v), u)
	}
	return v
}

func (b *basis) extend(v []float64, size float64) {
	if length := floats.Norm(b.remove(v), 2); length > unreached*size {
		floats.Scale(1/length, v)
		*b = append(*b, v)
	}
}
