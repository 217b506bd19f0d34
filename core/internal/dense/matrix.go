// Package dense holds the engines' algorithms on dense matrices: LU, Cholesky and Schur
// factors, Stein equations, and powers. Matrices are gonum's, and products the kernel's.
package dense

import (
	"errors"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// Epsilon is the distance from 1 to the next float64.
const Epsilon = 0x1p-52

// ErrSingular reports a matrix that cannot be factored.
var ErrSingular = errors.New("a matrix is singular")

// New returns a zero matrix.
func New(rows, cols int) blas64.General { return kernel.Matrix(rows, cols, make([]float64, rows*cols)) }

// Row returns row i of a, not a copy.
func Row(a blas64.General, i int) []float64 { return a.Data[i*a.Stride:][:a.Cols] }

// Rows returns rows [from, to) of a, cut to their first cols entries, not a copy.
func Rows(a blas64.General, from, to, cols int) blas64.General {
	return blas64.General{Rows: to - from, Cols: cols, Stride: a.Stride, Data: a.Data[from*a.Stride:]}
}

// Affine returns shift I + scale A, for a square A.
func Affine(shift, scale float64, a blas64.General) blas64.General {
	b := New(a.Rows, a.Cols)
	for i := range a.Rows {
		floats.ScaleTo(Row(b, i), scale, Row(a, i))[i] += shift
	}
	return b
}

// Product returns op(A) op(B).
func Product(tA, tB blas.Transpose, a, b blas64.General) blas64.General {
	rows, cols := a.Rows, b.Cols
	if tA == blas.Trans {
		rows = a.Cols
	}
	if tB == blas.Trans {
		cols = b.Rows
	}
	c := New(rows, cols)
	kernel.Gemm(tA, tB, 1, a, b, 0, c)
	return c
}

// Form returns the matrix of a linear map on vectors of length n.
func Form(n int, apply func(dst, x []float64)) blas64.General {
	a, unit, column := New(n, n), make([]float64, n), make([]float64, n)
	for j := range n {
		unit[j] = 1
		apply(column, unit)
		unit[j] = 0
		for i, entry := range column {
			Row(a, i)[j] = entry
		}
	}
	return a
}

// Largest returns the largest magnitude in v, or NaN if v holds one.
func Largest(v []float64) float64 {
	// Magnitudes are ordered as their bits are, and a NaN's are above infinity's.
	var top uint64
	for _, x := range v {
		top = max(top, math.Float64bits(x)&^(1<<63))
	}
	return math.Float64frombits(top)
}

// Finite reports whether x holds no infinity and no NaN.
func Finite(x ...float64) bool { return Largest(x) <= math.MaxFloat64 }

// Inverse returns the inverse of a.
func Inverse(a blas64.General) (blas64.General, error) {
	inverse := Affine(1, 0, New(a.Rows, a.Rows))
	return inverse, Solve(a, inverse.Data)
}

// Outer returns the projector onto the modes of A whose eigenvalues lie outside a
// circle about 0, along the others. It is (I + sign C)/2 for C = (A − r)⁻¹(A + r),
// by Newton's iteration, so it needs no eigenvectors.
func Outer(a blas64.General, radius float64) (blas64.General, error) {
	const (
		iterations = 60
		converged  = 1e-9 // the step after this one would be below rounding
	)
	inverse, err := Inverse(Affine(-radius, 1, a))
	sign := Affine(1, 2*radius, inverse)
	for i := 0; i < iterations && err == nil; i++ {
		inverse, err = Inverse(sign)
		change := floats.Distance(sign.Data, inverse.Data, 1)
		floats.Add(sign.Data, inverse.Data)
		floats.Scale(0.5, sign.Data)
		if err == nil && change <= converged*floats.Norm(sign.Data, 1) {
			return Affine(0.5, 0.5, sign), nil
		}
	}
	return sign, ErrSingular
}
