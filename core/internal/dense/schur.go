package dense

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A Schur is A = Z T Z', with Z orthogonal and T upper triangular but for 2×2 blocks.
type Schur struct {
	Values []complex128

	t, z, zTransposed blas64.General
	x, y              blas64.General // workspace
	edges             []int          // where each diagonal block begins, and then the order
}

// NewSchur returns the Schur form of a square matrix.
func NewSchur(a blas64.General) (*Schur, error) {
	const blockSize = 64 // of workspace for each row, as LAPACK advises
	var impl gonum.Implementation
	n := a.Rows
	t, tau, work := Affine(0, 1, a), make([]float64, n-1), make([]float64, blockSize*n)
	impl.Dgehrd(n, 0, n-1, t.Data, n, tau, work, len(work))
	z := Affine(0, 1, t)
	impl.Dorghr(n, 0, n-1, z.Data, n, tau, work, len(work))
	re, im := make([]float64, n), make([]float64, n)
	if impl.Dhseqr(lapack.EigenvaluesAndSchur, lapack.SchurOrig, n, 0, n-1, t.Data, n, re, im, z.Data, n, work, len(work)) != 0 {
		return nil, errors.New("the QR iteration did not converge")
	}
	s := &Schur{t: t, z: z, zTransposed: transpose(z)}
	for i := range n {
		s.Values = append(s.Values, complex(re[i], im[i]))
		if im[i] >= 0 {
			s.edges = append(s.edges, i)
		}
	}
	s.edges = append(s.edges, n)
	return s, nil
}

// Dominant returns orthonormal rows Q that span the modes of largest modulus, at
// least count of them, and Q A Q'. It uses s up.
func (s *Schur) Dominant(count int) (q, reduced blas64.General) {
	n, top := s.t.Rows, 0
	work := make([]float64, n)
	for top < count {
		best, largest := top, -1.0
		for i := top; i < n; i += s.blockSize(i) {
			if size := s.blockModulus(i); size > largest {
				best, largest = i, size
			}
		}
		// A swap is refused only between modes too close to tell apart, and then either will do.
		gonum.Implementation{}.Dtrexc(lapack.UpdateSchur, n, s.t.Data, n, s.z.Data, n, best, top, work)
		top += s.blockSize(top)
	}
	return Rows(transpose(s.z), 0, top, n), Rows(s.t, 0, top, top)
}

func (s *Schur) blockSize(i int) int {
	if i+1 < s.t.Rows && Row(s.t, i+1)[i] != 0 {
		return 2
	}
	return 1
}

func (s *Schur) blockModulus(i int) float64 {
	square := Row(s.t, i)[i] * Row(s.t, i)[i]
	if s.blockSize(i) == 2 {
		square -= Row(s.t, i)[i+1] * Row(s.t, i+1)[i]
	}
	return math.Sqrt(square)
}

func transpose(a blas64.General) blas64.General {
	return Product(blas.Trans, blas.NoTrans, a, Affine(1, 0, a))
}

// Resolve overwrites c with the solution of shift x − A x = c.
func (s *Schur) Resolve(shift float64, c []float64) {
	n := s.t.Rows
	x := Product(blas.NoTrans, blas.NoTrans, kernel.Matrix(1, n, c), s.z).Data
	for b := len(s.edges) - 2; b >= 0; b-- {
		from, to := s.edges[b], s.edges[b+1]
		var block system
		for i := from; i < to; i++ {
			for k := from; k < to; k++ {
				block.a[i-from][k-from] = -Row(s.t, i)[k]
			}
			block.a[i-from][i-from] += shift
			block.b[i-from] = x[i] + kernel.Dot(Row(s.t, i)[to:], x[to:])
		}
		copy(x[from:to], block.solve(to-from))
	}
	kernel.Mul(kernel.Matrix(1, n, c), kernel.Matrix(1, n, x), s.zTransposed)
}

// Stein overwrites the packed matrix C with the solution of
// shift X − A X − X A' − A X A' = C, which is (1 + shift) X − (I + A) X (I + A)' = C.
func (s *Schur) Stein(shift float64, packed []float64) { s.sylvester(shift, 1, packed) }

// Lyapunov overwrites the packed matrix C with the solution of A X + X A' + C = 0.
func (s *Schur) Lyapunov(packed []float64) { s.sylvester(0, 0, packed) }

// sylvester solves shift X − A X − X A' − cross A X A' = C.
func (s *Schur) sylvester(shift, cross float64, packed []float64) {
	n := s.t.Rows
	if s.x.Rows == 0 {
		s.x, s.y = New(n, n), New(n, n)
	}
	x, y := s.x, s.y
	Unpack(x, packed)
	kernel.Mul(y, x, s.z)
	kernel.Mul(x, s.zTransposed, y)

	// From the last block of rows upward, with Y = X + cross X T' on the rows done.
	for b := len(s.edges) - 2; b >= 0; b-- {
		from, to := s.edges[b], s.edges[b+1]
		right := blas64.General{Rows: to - from, Cols: n - to, Stride: n, Data: s.t.Data[from*n+to:]}
		kernel.Gemm(blas.NoTrans, blas.NoTrans, 1, right, Rows(y, to, n, n), 1, Rows(x, from, to, n))
		for c := len(s.edges) - 2; c >= 0; c-- {
			s.steinBlock(shift, cross, x, from, to, s.edges[c], s.edges[c+1])
		}
		for i := from; i < to; i++ {
			for j := range n {
				first := max(0, j-1)
				Row(y, i)[j] = Row(x, i)[j] + cross*kernel.Dot(Row(x, i)[first:], Row(s.t, j)[first:])
			}
		}
	}

	kernel.Mul(y, x, s.zTransposed)
	kernel.Gemm(blas.NoTrans, blas.NoTrans, 0.5, s.z, y, 0, x)
	PackSum(packed, x)
}

// steinBlock solves for X[top:bottom][left:right], given the entries to the right of it.
func (s *Schur) steinBlock(shift, cross float64, x blas64.General, top, bottom, left, right int) {
	rows, cols := bottom-top, right-left
	var block system
	for p := range rows * cols {
		i, j := top+p/cols, left+p%cols
		block.b[p] += Row(x, i)[j]
		known := kernel.Dot(Row(x, i)[right:], Row(s.t, j)[right:])
		block.b[p] += known
		block.a[p][p] += shift
		for q := range rows * cols {
			k, l := top+q/cols, left+q%cols
			down, across := Row(s.t, i)[k], Row(s.t, j)[l]
			block.a[p][q] -= cross * down * across
			if i == k {
				block.a[p][q] -= across
			}
			if j == l {
				block.a[p][q] -= down
				block.b[q] += cross * Row(s.t, k)[i] * known
			}
		}
	}
	for p, value := range block.solve(rows * cols) {
		Row(x, top+p/cols)[left+p%cols] = value
	}
}

// A system is at most four linear equations.
type system struct {
	a [4][4]float64
	b [4]float64
}

func (s *system) solve(n int) []float64 {
	for k := range n {
		for i := k + 1; i < n; i++ {
			if math.Abs(s.a[i][k]) > math.Abs(s.a[k][k]) {
				s.a[i], s.a[k], s.b[i], s.b[k] = s.a[k], s.a[i], s.b[k], s.b[i]
			}
		}
		for i := k + 1; i < n; i++ {
			factor := s.a[i][k] / s.a[k][k]
			for j := k; j < n; j++ {
				s.a[i][j] -= factor * s.a[k][j]
			}
			s.b[i] -= factor * s.b[k]
		}
	}
	for k := range slices.Backward(s.b[:n]) {
		for j := k + 1; j < n; j++ {
			s.b[k] -= s.a[k][j] * s.b[j]
		}
		s.b[k] /= s.a[k][k]
	}
	return s.b[:n]
}
