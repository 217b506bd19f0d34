package dense

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// panel is how many rows or columns a factorisation finishes before one matrix product updates the rest.
const panel = 32

// A triangular solve reads what it has just written, which stalls wide loads. Up
// to this length, plain loops are faster than the kernels.
const short = 24

func dot(x, y []float64) (sum float64) {
	if len(x) > short {
		return kernel.Dot(x, y)
	}
	for i, v := range x {
		sum += v * y[i]
	}
	return sum
}

func axpy(alpha float64, x, y []float64) {
	if len(x) > short {
		kernel.Axpy(alpha, x, y)
		return
	}
	for i, v := range x {
		y[i] += alpha * v
	}
}

// An LU is a square matrix and then its LU factors, with partial pivoting.
// Most are tiny, where LAPACK's checks would cost more than the arithmetic.
type LU struct {
	Entries   []float64 // by rows; Factor overwrites them
	Unpivoted bool      // whether to keep every pivot on the diagonal
	n         int
	swaps     []int
}

// NewLU returns an n × n zero matrix.
func NewLU(n int) *LU {
	return &LU{Entries: make([]float64, n*n), n: n, swaps: make([]int, n)}
}

// Row returns row i, not a copy.
func (d *LU) Row(i int) []float64 { return d.Entries[i*d.n : (i+1)*d.n] }

func (d *LU) block(top, bottom, left, right int) blas64.General {
	return blas64.General{Rows: bottom - top, Cols: right - left, Stride: d.n, Data: d.Entries[top*d.n+left:]}
}

// Factor reports whether the matrix is invertible.
func (d *LU) Factor() bool {
	a, n := d.Entries, d.n
	for lo := 0; lo < n; lo += panel {
		hi := min(lo+panel, n)
		for k := lo; k < hi; k++ {
			if !d.eliminate(k, hi) {
				return false
			}
		}
		if hi == n {
			break
		}
		for i := lo + 1; i < hi; i++ {
			for k := lo; k < i; k++ {
				axpy(-a[i*n+k], d.Row(k)[hi:], d.Row(i)[hi:])
			}
		}
		kernel.Gemm(blas.NoTrans, blas.NoTrans, -1, d.block(hi, n, lo, hi), d.block(lo, hi, hi, n), 1, d.block(hi, n, hi, n))
	}
	return true
}

// eliminate clears column k below the diagonal, and updates the columns before hi.
func (d *LU) eliminate(k, hi int) bool {
	a, n := d.Entries, d.n
	best := k
	for i := k + 1; i < n && !d.Unpivoted; i++ {
		if math.Abs(a[i*n+k]) > math.Abs(a[best*n+k]) {
			best = i
		}
	}
	d.swaps[k] = best
	swap(d.Row(k), d.Row(best))
	inverse := 1 / a[k*n+k]
	if inverse == 0 || !Finite(inverse) {
		return false
	}
	pivotRow := d.Row(k)[k+1 : hi]
	for i := k + 1; i < n; i++ {
		if a[i*n+k] != 0 {
			a[i*n+k] *= inverse
			axpy(-a[i*n+k], pivotRow, a[i*n+k+1:i*n+hi])
		}
	}
	return true
}

func swap(a, b []float64) {
	if &a[0] == &b[0] {
		return
	}
	for i := range a {
		a[i], b[i] = b[i], a[i]
	}
}

// Solve replaces b by A⁻¹b.
func (d *LU) Solve(b []float64) {
	for i, j := range d.swaps {
		b[i], b[j] = b[j], b[i]
		b[i] -= dot(d.Row(i)[:i], b[:i])
	}
	for i := d.n - 1; i >= 0; i-- {
		row := d.Row(i)
		b[i] = (b[i] - dot(row[i+1:], b[i+1:])) / row[i]
	}
}

// SolveT replaces b by A⁻ᵀb.
func (d *LU) SolveT(b []float64) {
	for i := range d.n {
		row := d.Row(i)
		b[i] /= row[i]
		axpy(-b[i], row[i+1:], b[i+1:])
	}
	for i := d.n - 1; i >= 0; i-- {
		axpy(-b[i], d.Row(i)[:i], b[:i])
		b[i], b[d.swaps[i]] = b[d.swaps[i]], b[i]
	}
}

// Solve overwrites B, a vector or a matrix by rows, with A⁻¹ B. The rows of A are
// first brought to one size, since some are as small as a step size and others are not.
func Solve(a blas64.General, b []float64) error {
	n := a.Rows
	lu, scales := NewLU(n), make([]float64, n)
	for i := range n {
		scales[i] = 1 / Largest(Row(a, i))
		floats.ScaleTo(lu.Row(i), scales[i], Row(a, i))
	}
	if !Finite(lu.Entries...) || !lu.Factor() {
		return ErrSingular
	}
	column, cols := make([]float64, n), len(b)/n
	for j := range cols {
		for i, scale := range scales {
			column[i] = scale * b[i*cols+j]
		}
		lu.Solve(column)
		for i, entry := range column {
			b[i*cols+j] = entry
		}
	}
	return nil
}
