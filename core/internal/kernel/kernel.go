// Package kernel holds the dense inner loops that the engines share.
//
// Each has a plain Go twin, and on amd64 generated AVX2 and AVX-512 versions
// chosen at run time. The build tag purego selects the twins. Kernels run on the
// calling goroutine, and their outputs must not overlap their inputs.
package kernel

//go:generate go run -C generate . -pkg kernel -out ../vector_amd64.s -stubs ../vector_amd64.go

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
)

// depth is how many rows of B one pass takes: a strip of them then fills the first-level cache.
const depth = 128

// Dot returns x·y[:len(x)].
func Dot(x, y []float64) float64 { return dot(x, y[:len(x)]) }

// Axpy adds alpha x to y[:len(x)].
func Axpy(alpha float64, x, y []float64) { axpy(alpha, x, y[:len(x)]) }

// Combine adds Σ_j weights[j] rows[j][from:from+len(dst)] to dst, in one pass over dst.
func Combine(dst, weights []float64, rows [][]float64, from int) {
	for _, row := range rows[:len(weights)] {
		_ = row[from : from+len(dst)]
	}
	combine(dst, weights, rows, from)
}

// Shrink moves each entry of x towards 0 by a threshold, and no further. It keeps a NaN.
func Shrink(threshold float64, x []float64) { shrink(threshold, x) }

// Matrix views data as a matrix whose rows follow one another.
func Matrix(rows, cols int, data []float64) blas64.General {
	return blas64.General{Rows: rows, Cols: cols, Stride: cols, Data: data[:rows*cols]}
}

// Mul sets C = A B.
func Mul(c, a, b blas64.General) { Gemm(blas.NoTrans, blas.NoTrans, 1, a, b, 0, c) }

// MulVec sets dst = A x.
func MulVec(dst []float64, a blas64.General, x []float64) {
	if a.Cols <= shortRow() {
		Mul(Matrix(a.Rows, 1, dst), a, Matrix(a.Cols, 1, x))
		return
	}
	for i := range a.Rows {
		dst[i] = dot(a.Data[i*a.Stride:][:a.Cols], x[:a.Cols])
	}
}

// Gemm sets C = alpha op(A) op(B) + beta C, as [blas64.Gemm] does, but allows empty
// matrices. A transposed A is free; a transposed B costs a copy.
func Gemm(tA, tB blas.Transpose, alpha float64, a, b blas64.General, beta float64, c blas64.General) {
	m, k, aRow, aCol := a.Rows, a.Cols, a.Stride, 1
	if tA != blas.NoTrans {
		m, k, aRow, aCol = k, m, aCol, aRow
	}
	if tB != blas.NoTrans {
		b = transposed(b)
	}
	if m != c.Rows || k != b.Rows || b.Cols != c.Cols || !fits(a) || !fits(b) || !fits(c) {
		panic("kernel: the shapes of a product do not agree")
	}
	if m == 0 || c.Cols == 0 {
		return
	}
	if k == 0 {
		multiply(m, c.Cols, 0, 0, nil, 0, 0, nil, 0, beta, c.Data, c.Stride)
	}
	for from := 0; from < k; from += depth {
		multiply(m, c.Cols, min(depth, k-from), alpha, a.Data[from*aCol:], aRow, aCol, b.Data[from*b.Stride:], b.Stride, beta, c.Data, c.Stride)
		beta = 1
	}
}

func fits(a blas64.General) bool {
	return a.Rows == 0 || a.Cols == 0 || a.Rows > 0 && a.Cols > 0 && a.Stride >= a.Cols && len(a.Data) >= (a.Rows-1)*a.Stride+a.Cols
}

func transposed(a blas64.General) blas64.General {
	t := Matrix(a.Cols, a.Rows, make([]float64, a.Rows*a.Cols))
	for i := range a.Rows {
		for j := range a.Cols {
			t.Data[j*t.Stride+i] = a.Data[i*a.Stride+j]
		}
	}
	return t
}
