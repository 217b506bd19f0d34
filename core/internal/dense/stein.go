package dense

import (
	"math"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A Stein solves X − MᵀXM = C for a stable M, by Smith's doubling. The solution is
// Σ (Mᵀ)ᵏ C Mᵏ, and X ← X + PᵀXP with P = M, M², M⁴, ... doubles the number of its terms
// each time. That is all matrix products, which for one right side beat a Schur form.
// [Schur.Stein] is for an M that may be unstable, or that differs from I only by rounding.
type Stein struct {
	n      int
	powers []blas64.General // past the length, room from earlier matrices
	work   blas64.General
}

// NewStein returns a solver for n × n matrices.
func NewStein(n int) *Stein {
	return &Stein{n: n, work: New(n, n)}
}

// Factor takes M by rows, and reports whether its powers vanish.
func (s *Stein) Factor(m []float64) bool {
	const negligible = 1e-17 // for |P|², which bounds the share of the terms left out
	room := s.powers[:cap(s.powers)]
	for k := range squarings {
		if k == len(room) {
			room = append(room[:k:k], New(s.n, s.n))
			room = room[: k+1 : k+1]
		}
		if k == 0 {
			copy(room[0].Data, m)
		} else {
			kernel.Mul(room[k], room[k-1], room[k-1])
		}
		s.powers = room[:k]
		if size := kernel.Dot(room[k].Data, room[k].Data); size <= negligible || !Finite(size) {
			return Finite(size)
		}
	}
	return false
}

// Solve replaces C by X or, if transposed, by the solution of X − MXMᵀ = C.
func (s *Stein) Solve(c []float64, transposed bool) {
	left, right, x := blas.Trans, blas.NoTrans, kernel.Matrix(s.n, s.n, c)
	if transposed {
		left, right = right, left
	}
	for _, p := range s.powers {
		kernel.Gemm(blas.NoTrans, right, 1, x, p, 0, s.work)
		kernel.Gemm(left, blas.NoTrans, 1, p, s.work, 1, x)
	}
}

// squarings lets Contracts tell a spectral radius of 1 − 1e-11 from 1.
const squarings = 42

// Contracts reports whether the spectral radius of the n × n matrix m is below 1,
// which is so exactly when some power has a norm below 1. It overwrites m and work.
func Contracts(m, work []float64, n int) bool {
	for range squarings {
		var norm, trace float64
		for i := range n {
			var sum float64
			for _, v := range m[i*n : (i+1)*n] {
				sum += math.Abs(v)
			}
			norm, trace = max(norm, sum), trace+m[i*n+i]
		}
		if norm < 1 || !(math.Abs(trace) < float64(n)) {
			return norm < 1
		}
		kernel.Mul(kernel.Matrix(n, n, work), kernel.Matrix(n, n, m), kernel.Matrix(n, n, m))
		m, work = work, m
	}
	return false
}
