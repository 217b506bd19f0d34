// Package search minimises a function of one variable.
package search

import "math"

// A Function is expensive, may fail, and is +Inf where it has no value.
type Function func(x float64) (float64, error)

// A Sample is a function's value at a point.
type Sample struct{ X, Value float64 }

// golden is the smaller part of the golden section.
const golden = 0.3819660112501051

// Inside finds the least value of an f that falls and then rises between low
// and high, to within tolerance in x. It never evaluates f at the ends, and
// moves towards low on a plateau.
func Inside(f Function, low, high, tolerance float64) (Sample, error) {
	x := low + golden*(high-low)
	value, err := f(x)
	if err != nil {
		return Sample{}, err
	}
	return Around(f, low, high, Sample{x, value}, tolerance)
}

// Around is like Inside, but starts from a known sample. It is Brent's method:
// a parabola through the three best samples while that converges, and otherwise
// a golden section, which also finds a kink.
func Around(f Function, low, high float64, best Sample, tolerance float64) (Sample, error) {
	second, third := best, best
	var step, previous float64
	for max(best.X-low, high-best.X) > tolerance {
		far := high - best.X
		if best.X-low > far {
			far = low - best.X
		}
		switch jump := vertex(best, second, third); {
		case !(math.Abs(jump) < math.Abs(previous)/2 && best.X+jump > low && best.X+jump < high):
			step, previous = golden*far, far
		case math.Abs(jump) < tolerance/2 || min(best.X+jump-low, high-best.X-jump) < tolerance/2:
			step, previous = math.Copysign(tolerance*0.9, far), step
		default:
			step, previous = jump, step
		}
		value, err := f(best.X + step)
		if err != nil {
			return best, err
		}
		next := Sample{best.X + step, value}
		if value < best.Value || value == best.Value && step < 0 {
			best, next = next, best
		}
		if next.X < best.X {
			low = next.X
		} else {
			high = next.X
		}
		if next.Value <= second.Value || second == best || second == next {
			second, third = next, second
		} else if next.Value <= third.Value || third == best || third == second {
			third = next
		}
	}
	return best, nil
}

// vertex returns the step from a to the vertex of the parabola through a, b and
// c, or NaN if there is none.
func vertex(a, b, c Sample) float64 {
	r, q := (a.X-b.X)*(a.Value-c.Value), (a.X-c.X)*(a.Value-b.Value)
	return ((a.X-b.X)*r - (a.X-c.X)*q) / (2 * (q - r))
}
