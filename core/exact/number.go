// Package exact provides the rational numbers in which first-order methods are
// described and their certificates are checked.
package exact

import (
	"math"
	"math/big"
)

// A Number is an immutable rational. The zero value is 0.
type Number struct{ r *big.Rat }

var zero = new(big.Rat)

// Int returns n.
func Int(n int64) Number { return Number{new(big.Rat).SetInt64(n)} }

// Frac returns a/b. It panics if b is 0.
func Frac(a, b int64) Number { return Number{big.NewRat(a, b)} }

// Float returns the rational that x is. It panics if x is not finite.
func Float(x float64) Number {
	r := new(big.Rat).SetFloat64(x)
	if r == nil {
		panic("exact: number is not finite")
	}
	return Number{r}
}

// FromRat returns a copy of r.
func FromRat(r *big.Rat) Number { return Number{new(big.Rat).Set(r)} }

// Rat returns a copy of x.
func (x Number) Rat() *big.Rat { return new(big.Rat).Set(x.rat()) }

func (x Number) rat() *big.Rat {
	if x.r == nil {
		return zero
	}
	return x.r
}

// Add returns x + y.
func (x Number) Add(y Number) Number { return Number{new(big.Rat).Add(x.rat(), y.rat())} }

// Sub returns x − y.
func (x Number) Sub(y Number) Number { return Number{new(big.Rat).Sub(x.rat(), y.rat())} }

// Mul returns x·y.
func (x Number) Mul(y Number) Number { return Number{new(big.Rat).Mul(x.rat(), y.rat())} }

// Div returns x/y. It panics if y is 0.
func (x Number) Div(y Number) Number { return Number{new(big.Rat).Quo(x.rat(), y.rat())} }

// Neg returns −x.
func (x Number) Neg() Number { return Number{new(big.Rat).Neg(x.rat())} }

// Inv returns 1/x. It panics if x is 0.
func (x Number) Inv() Number { return Number{new(big.Rat).Inv(x.rat())} }

// Sqrt returns the square root of x: exact if that is rational, and otherwise
// its float64 value. It panics if x is negative.
func (x Number) Sqrt() Number {
	r := x.rat()
	root := Number{new(big.Rat).SetFrac(new(big.Int).Sqrt(r.Num()), new(big.Int).Sqrt(r.Denom()))}
	if root.Mul(root).Equal(x) {
		return root
	}
	const float64Bits = 53
	rounded, _ := new(big.Float).SetPrec(float64Bits).Sqrt(new(big.Float).SetRat(r)).Rat(nil)
	return Number{rounded}
}

// Sign returns −1, 0 or 1.
func (x Number) Sign() int { return x.rat().Sign() }

// IsZero reports whether x is 0.
func (x Number) IsZero() bool { return x.Sign() == 0 }

// Cmp returns the sign of x − y.
func (x Number) Cmp(y Number) int { return x.rat().Cmp(y.rat()) }

// Equal reports whether x and y are the same number.
func (x Number) Equal(y Number) bool { return x.Cmp(y) == 0 }

// IsInt reports whether x is whole.
func (x Number) IsInt() bool { return x.rat().IsInt() }

// Floor returns the largest whole number that is at most x.
func (x Number) Floor() Number {
	return Number{new(big.Rat).SetInt(new(big.Int).Div(x.rat().Num(), x.rat().Denom()))}
}

// Ceil returns the smallest whole number that is at least x.
func (x Number) Ceil() Number { return x.Neg().Floor().Neg() }

// Int64 returns x rounded down, or the nearest int64 if that is out of range.
func (x Number) Int64() int64 {
	switch n := x.Floor().rat().Num(); {
	case n.IsInt64():
		return n.Int64()
	case n.Sign() > 0:
		return math.MaxInt64
	default:
		return math.MinInt64
	}
}

// Float64 returns the float nearest to x.
func (x Number) Float64() float64 {
	f, _ := x.rat().Float64()
	return f
}

// Bits returns the length of the longer of x's numerator and denominator.
func (x Number) Bits() int { return max(x.rat().Num().BitLen(), x.rat().Denom().BitLen()) }

// String returns x as "a/b", or as "a" if it is whole.
func (x Number) String() string { return x.rat().RatString() }

// Abs returns |x|.
func (x Number) Abs() Number { return Number{new(big.Rat).Abs(x.rat())} }
