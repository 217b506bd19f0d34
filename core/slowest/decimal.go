package slowest

import (
	"context"
	"math"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// A decimal numbers, in order, 0 and the numbers of 7 digits from ±1e-300 to ±1e300.
// A search among them takes few steps at any scale, and can end exactly on 0.19 or 0.
type decimal int64

const (
	leastMantissa = 1_000_000
	perDecade     = 9 * leastMantissa
	decades       = 300
	lastDecimal   = decimal(2*decades*perDecade + 1)
)

func decimalNear(x float64) decimal {
	if x < 0 {
		return -decimalNear(-x)
	}
	exponent := math.Floor(math.Log10(x))
	switch {
	case exponent < -decades:
		return 0
	case exponent >= decades:
		return lastDecimal
	}
	return decimal(1 + (exponent+decades)*perDecade + math.Round((x/math.Pow10(int(exponent))-1)*leastMantissa))
}

func (d decimal) value() exact.Number {
	switch {
	case d == 0:
		return exact.Number{}
	case d < 0:
		return (-d).value().Neg()
	}
	return exact.Frac(leastMantissa+int64(d-1)%perDecade, leastMantissa).Mul(exact.PowerOfTen(int((d-1)/perDecade - decades)))
}

// firstFalse returns a decimal at which holds is false, next to one at which it is
// true, or else the first or last decimal. It steps out from start and then bisects.
func firstFalse(ctx context.Context, start decimal, holds func(decimal) bool) (decimal, error) {
	const widening = 8
	low, high := -lastDecimal-1, lastDecimal
	for next, stride := max(start, low+1), decimal(1); high-low > 1; stride = min(widening*stride, lastDecimal) {
		if err := ctx.Err(); err != nil {
			return 0, err
		}
		if holds(next) {
			low, next = next, next+stride
		} else {
			high, next = next, next-stride
		}
		if next <= low || next >= high {
			next = low + (high-low)/2
		}
	}
	return high, nil
}
