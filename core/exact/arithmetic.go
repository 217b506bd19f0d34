package exact

import (
	"math/big"
	"math/bits"
)

// Each operation is written twice, on words and on big integers. Both divide
// out common factors before they multiply (Knuth, TAOCP 4.5.1).

// Add returns x + y.
func (x Number) Add(y Number) Number {
	switch {
	case x.IsZero():
		return y
	case y.IsZero():
		return x
	case x.exp < y.exp:
		x, y = y, x
	}
	shift := x.exp - y.exp
	if x.wide == nil && y.wide == nil {
		g := gcd(x.den, y.den)
		xd, yd := x.den/g, y.den/g
		if max(length(x.num)+length(yd)+shift, length(y.num)+length(xd), length(xd)+length(y.den)) < wordBits {
			sum := x.num*yd<<shift + y.num*xd
			g = gcd(sum, g)
			return fromWords(sum/g, xd*(y.den/g), y.exp)
		}
	}
	xn, xd := x.odd()
	yn, yd := y.odd()
	g := bigGCD(xd, yd)
	xd = over(xd, g)
	sum := new(big.Int).Lsh(times(xn, over(yd, g)), uint(shift))
	sum.Add(sum, times(yn, xd))
	g = bigGCD(sum, g)
	return fromBig(over(sum, g), times(xd, over(yd, g)), y.exp)
}

// Mul returns x·y.
func (x Number) Mul(y Number) Number {
	switch {
	case x.IsZero() || y.IsZero():
		return Number{}
	case x.num == 1 && x.den == 1:
		return y.Shift(x.exp)
	case y.num == 1 && y.den == 1:
		return x.Shift(y.exp)
	case x.wide == nil && y.wide == nil:
		g, h := gcd(x.num, y.den), gcd(y.num, x.den)
		xn, xd, yn, yd := x.num/g, x.den/h, y.num/h, y.den/g
		if max(length(xn)+length(yn), length(xd)+length(yd)) <= wordBits {
			return Number{num: xn * yn, den: xd * yd, exp: x.exp + y.exp}
		}
	}
	xn, xd := x.odd()
	yn, yd := y.odd()
	g, h := bigGCD(xn, yd), bigGCD(yn, xd)
	return fromBig(times(over(xn, g), over(yn, h)), times(over(xd, h), over(yd, g)), x.exp+y.exp)
}

// Sub returns x − y.
func (x Number) Sub(y Number) Number { return x.Add(y.Neg()) }

// Div returns x/y. It panics if y is 0.
func (x Number) Div(y Number) Number { return x.Mul(y.Inv()) }

// Neg returns −x.
func (x Number) Neg() Number {
	x.num = -x.num
	if x.wide != nil {
		x.wide = &wide{new(big.Int).Neg(x.wide.num), x.wide.den}
	}
	return x
}

// Abs returns |x|.
func (x Number) Abs() Number {
	if x.Sign() < 0 {
		return x.Neg()
	}
	return x
}

// Inv returns 1/x. It panics if x is 0.
func (x Number) Inv() Number {
	switch {
	case x.IsZero():
		panic("exact: division by zero")
	case x.Sign() < 0:
		return x.Neg().Inv().Neg()
	case x.wide != nil:
		return Number{exp: -x.exp, wide: &wide{x.wide.den, x.wide.num}}
	}
	return Number{num: x.den, den: x.num, exp: -x.exp}
}

// Shift returns x·2^k.
func (x Number) Shift(k int) Number {
	if !x.IsZero() {
		x.exp += k
	}
	return x
}

func length(n int64) int { return bits.Len64(uint64(max(n, -n))) }

// gcd needs an odd, positive b.
func gcd(a, b int64) int64 {
	if b == 1 {
		return 1
	}
	for a = max(a, -a); a != 0; {
		a >>= bits.TrailingZeros64(uint64(a))
		a, b = max(a-b, b-a), min(a, b)
	}
	return b
}

func isOne(n *big.Int) bool { return n.IsInt64() && n.Int64() == 1 }

// bigGCD is like gcd. Like times and over, it may return one of its arguments.
func bigGCD(a, b *big.Int) *big.Int {
	if isOne(a) || isOne(b) {
		return bigOne
	}
	if b.BitLen() > wordBits || bits.UintSize < wordBits {
		return new(big.Int).GCD(nil, nil, a, b)
	}
	var rest uint
	for k := len(a.Bits()) - 1; k >= 0; k-- {
		_, rest = bits.Div(rest, uint(a.Bits()[k]), uint(b.Int64()))
	}
	if g := gcd(int64(rest), b.Int64()); g > 1 {
		return big.NewInt(g)
	}
	return bigOne
}

func times(a, b *big.Int) *big.Int {
	switch {
	case isOne(a):
		return b
	case isOne(b):
		return a
	}
	return new(big.Int).Mul(a, b)
}

func over(a, divisor *big.Int) *big.Int {
	if isOne(divisor) {
		return a
	}
	return new(big.Int).Quo(a, divisor)
}
