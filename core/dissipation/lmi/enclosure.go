package lmi

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
)

const (
	// roundoff is twice the unit roundoff of float64. The spare half covers terms of second
	// order, the rounding of the bounds themselves, and all that underflow can lose.
	roundoff = 0x1p-52
	// Within these sizes nothing overflows. What underflows is multiplied by three inputs
	// at most, so it is below 2⁻¹⁰⁷⁴⁺⁶⁰⁰, and less than 2⁻¹⁰⁰ of a diagonal entry.
	largestInput, leastDiagonal = 0x1p200, 0x1p-350
)

// surelyDefinite is a shortcut past exact elimination, whose cost grows as the fifth power
// of the size. If it says yes, so would that.
//
// It forms the matrix in floats, with a bound E on the error of each entry. For any positive w,
// xᵀEx ≤ Σ x_i²·(Ew)_i/w_i, so it takes that much from the diagonal. Cholesky's factorisation
// in floats is the exact one of a matrix within (n + 1)·u·√(a_ii·a_jj) (Higham, Accuracy and Stability of
// Numerical Algorithms, theorem 10.5), so it takes n times that too. If the factorisation
// then succeeds, the true matrix is a sum of squares plus a positive diagonal.
func (b *Basis) surelyDefinite(products []Product, block int, symbols []int) bool {
	n, count := len(symbols), len(products)
	vectors := b.Approximate(symbols)
	left, right := newEnclosures(count, n), newEnclosures(count, n)
	for k, p := range products {
		weight := b.Weight(p, block).Float64()
		if !left.set(k, weight, p.Left, vectors) || !right.set(k, 1, p.Right, vectors) {
			return false
		}
	}
	twice := blas64.Symmetric{Uplo: blas.Upper, N: n, Stride: n, Data: make([]float64, n*n)}
	blas64.Syr2k(blas.Trans, 1, left.centre, right.centre, 0, twice)

	w := make([]float64, n)
	for i := range w {
		if w[i] = 1 / math.Sqrt(twice.Data[i*(n+1)]); !(twice.Data[i*(n+1)] >= leastDiagonal) {
			return false
		}
	}
	spill := make([]float64, n) // Ew
	summing := float64(2*count+2) * roundoff
	for k := range count {
		left.addError(spill, k, right, w, summing)
		right.addError(spill, k, left, w, summing)
	}
	factorising := float64(n*(n+4)) * roundoff
	for i := range w {
		twice.Data[i*(n+1)] = twice.Data[i*(n+1)]*(1-factorising) - spill[i]/w[i]
	}
	_, ok := lapack64.Potrf(twice)
	return ok
}

// Approximate returns the vectors' entries at some symbols, each with a relative error below 2⁻⁵⁰.
func (b *Basis) Approximate(symbols []int) [][]float64 {
	rows, all := make([][]float64, len(b.Vectors)), make([]float64, len(b.Vectors)*len(symbols))
	for k, v := range b.Vectors {
		rows[k], all = all[:len(symbols)], all[len(symbols):]
		for at, symbol := range symbols {
			rows[k][at] = v.Approximate(symbol)
		}
	}
	return rows
}

// enclosures holds one vector a row, with a bound on the error of each entry.
type enclosures struct{ centre, radius blas64.General }

func newEnclosures(rows, n int) enclosures {
	matrix := func() blas64.General {
		return blas64.General{Rows: rows, Cols: n, Stride: n, Data: make([]float64, rows*n)}
	}
	return enclosures{matrix(), matrix()}
}

func (e enclosures) row(k int) (centre, radius []float64) {
	n := e.centre.Cols
	return e.centre.Data[k*n:][:n], e.radius.Data[k*n:][:n]
}

// set encloses weight·sum, and reports whether its inputs are within range.
func (e enclosures) set(k int, weight float64, sum Sum, vectors [][]float64) bool {
	const conversions = 7 // an entry, the weight, the coefficient, and the two products
	centre, radius := e.row(k)
	relative, largest := float64(len(sum)+conversions)*roundoff, math.Abs(weight)
	for _, p := range sum {
		coefficient := p.Coefficient.Float64()
		c := weight * coefficient
		largest = max(largest, math.Abs(coefficient), math.Abs(c))
		for i, x := range vectors[p.Index] {
			centre[i] += c * x
			radius[i] += relative * math.Abs(c*x)
			largest = max(largest, math.Abs(x), math.Abs(c*x))
		}
	}
	return largest <= largestInput
}

// addError adds Ew, where E bounds the error of the outer product of row k of e with row k of f.
func (e enclosures) addError(spill []float64, k int, f enclosures, w []float64, summing float64) {
	var size, uncertain float64
	centre, radius := f.row(k)
	for j := range w {
		size, uncertain = size+math.Abs(centre[j])*w[j], uncertain+radius[j]*w[j]
	}
	centre, radius = e.row(k)
	for i := range spill {
		spill[i] += math.Abs(centre[i])*(summing*size+uncertain) + radius[i]*(size+uncertain)
	}
}
