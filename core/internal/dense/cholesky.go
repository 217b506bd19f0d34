package dense

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
)

// A Cholesky is a symmetric matrix by rows, and then the factor U of UᵀU. Only its upper triangle is read.
type Cholesky struct {
	Entries []float64
	N       int
}

// Factor reports whether the matrix is positive definite, with each pivot above
// floor times its diagonal entry.
func (c Cholesky) Factor(floor float64) bool {
	if floor > 0 {
		return c.FactorWith(func(_ int, pivot, diagonal float64) (float64, bool) { return pivot, pivot > floor*math.Abs(diagonal) })
	}
	if c.N <= panel/2 {
		return c.factorSmall()
	}
	return c.FactorWith(func(_ int, pivot, _ float64) (float64, bool) { return pivot, pivot > 0 })
}

func (c Cholesky) factorSmall() bool {
	a, n := c.Entries, c.N
	for j := range n {
		row := a[j*n+j : j*n+n]
		if !(row[0] > 0) {
			return false
		}
		inverse := 1 / row[0]
		for i := 1; i < len(row); i++ {
			factor, source := row[i]*inverse, row[i:]
			below := a[(j+i)*(n+1):][:len(source)]
			for c, v := range source {
				below[c] -= factor * v
			}
		}
		scale := math.Sqrt(inverse)
		for c := range row {
			row[c] *= scale
		}
	}
	return true
}

// FactorWith is the blocked, left-looking factorisation. vet sees each pivot beside the diagonal entry
// that it came from. It may replace the pivot, or stop the work by returning false.
func (c Cholesky) FactorWith(vet func(j int, pivot, diagonal float64) (float64, bool)) bool {
	var weights, diagonal [panel]float64
	var finished [panel][]float64
	a, n := c.Entries, c.N
	for first := 0; first < n; first += panel {
		rows := min(panel, n-first)
		for j := range rows {
			diagonal[j] = a[(first+j)*(n+1)]
		}
		c.updatePanel(first, rows)
		for j := first; j < first+rows; j++ {
			row := a[j*n+j : j*n+n]
			for k := range j - first {
				weights[k] = -finished[k][j]
			}
			kernel.Combine(row, weights[:j-first], finished[:], j)
			finished[j-first] = a[j*n:][:n]
			pivot, ok := vet(j, row[0], diagonal[j-first])
			if !ok {
				return false
			}
			root := math.Sqrt(pivot)
			floats.Scale(1/root, row)
			row[0] = root
		}
	}
	return true
}

// updatePanel takes from some rows what the finished rows above them contribute.
func (c Cholesky) updatePanel(first, rows int) {
	const strip = 512 // columns that are worth a core of their own
	if first == 0 {
		return
	}
	a, n := c.Entries, c.N
	parallel.For(n-first, strip, func(from, to int) {
		kernel.Gemm(blas.Trans, blas.NoTrans, -1, Window(a, n, 0, first, first, rows),
			Window(a, n, 0, first+from, first, to-from), 1, Window(a, n, first, first+from, rows, to-from))
	})
}

// Solve replaces b by A⁻¹b.
func (c Cholesky) Solve(b []float64) {
	Forward(c.Entries, b[:c.N], c.N)
	Backward(c.Entries, b[:c.N], c.N)
}

// Forward eliminates the first pivots unknowns of Uᵀy = x in place, for an upper triangular U
// of order len(x). A zero on the diagonal of U leaves its unknown at 0.
func Forward(u, x []float64, pivots int) {
	n := len(x)
	for j := range pivots {
		x[j] = quotient(x[j], u[j*n+j])
		axpy(-x[j], u[j*n+j+1:(j+1)*n], x[j+1:])
	}
}

// Backward finds the first pivots unknowns of Uy = x in place, given the others.
func Backward(u, x []float64, pivots int) {
	n := len(x)
	for j := pivots - 1; j >= 0; j-- {
		x[j] = quotient(x[j]-dot(u[j*n+j+1:(j+1)*n], x[j+1:]), u[j*n+j])
	}
}

func quotient(v, pivot float64) float64 {
	if pivot == 0 {
		return 0
	}
	return v / pivot
}

// InvertUpper sets w to the inverse of the upper triangular u.
func InvertUpper(w, u []float64, n int) {
	var weights [panel]float64
	var finished [panel][]float64
	clear(w[:n*n])
	for end := n; end > 0; end -= panel {
		first := max(0, end-panel)
		for col := end; col < n; col += panel {
			cols := min(panel, n-col)
			kernel.Gemm(blas.NoTrans, blas.NoTrans, -1, Window(u, n, first, end, end-first, col+cols-end),
				Window(w, n, end, col, col+cols-end, cols), 0, Window(w, n, first, col, end-first, cols))
		}
		for i := end - 1; i >= first; i-- {
			row, done := w[i*n+i:i*n+n], end-1-i
			for k := range done {
				weights[k] = -u[i*n+end-1-k]
			}
			kernel.Combine(row, weights[:done], finished[:], i)
			row[0], finished[done] = 1, w[i*n:][:n]
			floats.Scale(1/u[i*n+i], row)
		}
	}
}

// Window is the part that starts at (row, col) of a matrix whose rows have n entries.
func Window(a []float64, n, row, col, rows, cols int) blas64.General {
	return blas64.General{Rows: rows, Cols: cols, Stride: n, Data: a[row*n+col:]}
}
