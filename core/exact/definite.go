package exact

import (
	"context"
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

// PositiveDefinite reports whether the symmetric matrix with the lower triangle
// a is positive definite. It is exactly when its leading minors are positive,
// and fraction-free elimination (Bareiss) yields them as its pivots.
func PositiveDefinite(ctx context.Context, a Matrix) (bool, error) {
	var scale Scale
	for i, row := range a {
		for j := range i + 1 {
			scale.Include(row.At(j))
		}
	}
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
		if err := ctx.Err(); err != nil || pivot.Sign() <= 0 {
			return false, err
		}
		for i := k + 1; i < n; i++ {
			for j := k + 1; j <= i; j++ {
				left.Sub(left.Mul(&cells[i*n+j], pivot), right.Mul(&cells[i*n+k], &cells[j*n+k]))
				cells[i*n+j].QuoRem(&left, previous, &rest)
			}
		}
		previous = pivot
	}
	return true, nil
}
