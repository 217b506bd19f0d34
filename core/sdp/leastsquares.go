package sdp

import (
	"context"
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// LeastSquares returns the x that makes |Ax − b|² + damping·Σ|A_j|²x_j² least, over the columns A_j.
// It overwrites A. It is what moves a solution of low rank back onto its constraints.
func LeastSquares(a blas64.General, b []float64, damping float64) []float64 {
	lengths := make([]float64, a.Cols)
	for k, v := range a.Data {
		lengths[k%a.Cols] += v * v
	}
	for j, square := range lengths {
		if square > 0 {
			lengths[j] = 1 / math.Sqrt(square)
		}
	}
	for k := range a.Data {
		a.Data[k] *= lengths[k%a.Cols]
	}
	// The normal equations are formed on the shorter side.
	x, size := make([]float64, a.Cols), min(a.Rows, a.Cols)
	normal, right := dense.New(size, size), append([]float64(nil), b...)
	transposed := func(y []float64) {
		kernel.Gemm(blas.Trans, blas.NoTrans, 1, a, kernel.Matrix(a.Rows, 1, y), 0, kernel.Matrix(a.Cols, 1, x))
	}
	if size == a.Cols {
		kernel.Gemm(blas.Trans, blas.NoTrans, 1, a, a, 0, normal)
		transposed(b)
		right = x
	} else {
		kernel.Gemm(blas.NoTrans, blas.Trans, 1, a, a, 0, normal)
	}
	for i := range size {
		normal.Data[i*(size+1)] += damping
	}
	factor := dense.Cholesky{Entries: normal.Data, N: size}
	factorNormal(context.Background(), factor)
	if factor.Solve(right); size != a.Cols {
		transposed(right)
	}
	for j := range x {
		x[j] *= lengths[j]
	}
	return x
}
