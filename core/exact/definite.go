package exact

import (
	"context"
	"errors"
	"math"
	"math/big"
)

// A Scale is what it takes to write some numbers as integers. The zero value
// has seen none.
type Scale struct {
	den       *big.Int // least common multiple of the odd denominators
	low, high int      // least exponent of 2, and largest Log2
}

// Include makes room for x.
func (s *Scale) Include(x Number) {
	if x.IsZero() {
		return
	}
	if s.den == nil {
		s.den, s.low, s.high = bigOne, math.MaxInt, math.MinInt
	}
	if x.den != 1 {
		_, den := x.odd()
		s.den = times(s.den, over(den, bigGCD(s.den, den)))
	}
	s.low, s.high = min(s.low, x.exp), max(s.high, x.Log2())
}

// Bits returns about how long the longest of those integers is.
func (s *Scale) Bits() int {
	if s.den == nil {
		return 0
	}
	return s.den.BitLen() + s.high - s.low + 1
}

func (s *Scale) integer(dst *big.Int, x Number) {
	if !x.IsZero() {
		num, den := x.odd()
		dst.Lsh(times(num, over(s.den, den)), uint(x.exp-s.low))
	}
}

// ScaleOf returns the scale of a matrix.
func ScaleOf(a Matrix) (scale Scale) {
	for _, row := range a {
		for _, x := range row {
			scale.Include(x)
		}
	}
	return scale
}

// ErrTooLong says that an elimination would take more than some ten seconds.
var ErrTooLong = errors.New("a matrix has too many rows and digits to check")

const maxElimination = 2e15

// EliminationWork returns size³·(size·bits)², which is in proportion to the time that [PositiveDefinite] takes.
func EliminationWork(size, bits int) float64 {
	return math.Pow(float64(size), 5) * math.Pow(float64(bits), 2)
}

// PositiveDefinite reports whether the symmetric matrix with the lower triangle
// a is positive definite, which is to say that its leading minors are positive.
func PositiveDefinite(ctx context.Context, a Matrix) (bool, error) {
	if len(a) == 1 {
		return a[0].At(0).Sign() > 0, nil
	}
	scale := ScaleOf(a)
	if EliminationWork(len(a), scale.Bits()) > maxElimination {
		return false, ErrTooLong
	}
	minors, err := leadingMinors(ctx, a, scale)
	return err == nil && minors[len(minors)-1].Sign() > 0, err
}

// leadingMinors returns those of a, written as integers, up to the first that
// is not positive. They are the pivots of fraction-free elimination (Bareiss).
func leadingMinors(ctx context.Context, a Matrix, scale Scale) (minors []*big.Int, err error) {
	n := len(a)
	cells := make([]big.Int, n*n)
	for i, row := range a {
		for j := range i + 1 {
			scale.integer(&cells[i*n+j], row.At(j))
		}
	}
	var left, right, rest big.Int
	previous := bigOne
	for k := range n {
		pivot := &cells[k*n+k]
		if minors = append(minors, pivot); pivot.Sign() <= 0 {
			break
		}
		for i := k + 1; i < n && ctx.Err() == nil; i++ {
			for j := k + 1; j <= i; j++ {
				left.Sub(left.Mul(&cells[i*n+j], pivot), right.Mul(&cells[i*n+k], &cells[j*n+k]))
				cells[i*n+j].QuoRem(&left, previous, &rest)
			}
		}
		previous = pivot
	}
	return minors, ctx.Err()
}
