package sdp

import "math"

// A twofold is the unevaluated sum of two floats, and holds about 32 digits.
type twofold struct{ hi, lo float64 }

// plus returns t + factor·v, with an error of about 1e-32 of the larger term.
func (t twofold) plus(factor float64, v twofold) twofold {
	product := float64(factor * v.hi) // the conversion forbids fusing it into the sums below
	sum := t.hi + product
	part := sum - t.hi
	lost := (t.hi - (sum - part)) + (product - part) + t.lo + math.FMA(factor, v.lo, math.FMA(factor, v.hi, -product))
	hi := sum + lost
	return twofold{hi, lost - (hi - sum)}
}

// addTwofolds adds factor·x to y.
func addTwofolds(factor float64, x, y []twofold) {
	if factor == 0 {
		return
	}
	for i, v := range x {
		if v.hi != 0 {
			y[i] = y[i].plus(factor, v)
		}
	}
}

// roughDot is the dot product of the leading parts.
func roughDot(x, y []twofold) (sum float64) {
	for i, v := range x {
		sum += v.hi * y[i].hi
	}
	return sum
}
