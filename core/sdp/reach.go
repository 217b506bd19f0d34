package sdp

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/lapack/gonum"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A curve is the matrix base + α·slope + α²·quadratic. A nil base is the identity,
// and a nil quadratic term is zero. The root is the upper triangular V of base = VVᵀ.
type curve struct{ base, root, slope, quadratic matrix }

// largeBlock is the order past which an estimate of an eigenvalue is cheaper than bisection with Cholesky's test.
const largeBlock = 64

// shortestStep is the step below which a direction counts as blocked.
const shortestStep = 1e-10

// reach returns a step α ≤ limit, found to the given number of bits, at which
// the curve has used up at most the given fraction of its base.
func (l *layout) reach(c curve, fraction, limit float64, bits int) float64 {
	for i := range l.scalars {
		base, quadratic := fraction, 0.0
		if c.base != nil {
			base *= c.base[i]
		}
		if c.quadratic != nil {
			quadratic = c.quadratic[i]
		}
		// The least positive root of base + α·slope + α²·quadratic is 2·base/d.
		if d := math.Sqrt(c.slope[i]*c.slope[i]-4*base*quadratic) - c.slope[i]; d*limit > 2*base {
			limit = 2 * base / d
		}
	}
	for _, s := range l.dense {
		if s.size > largeBlock && c.quadratic == nil {
			share := math.Ldexp(1, -bits)
			if least := l.leastEigenvalue(s, c, -fraction/limit, share/2); least < -fraction/limit {
				limit = -fraction / least * (1 - share/2)
			}
			if fraction == 1 {
				continue // a step to the very boundary is never taken
			}
		}
		if l.positiveAt(s, c, fraction, limit) {
			continue
		}
		for limit /= 2; !l.positiveAt(s, c, fraction, limit); limit /= 2 {
			if !(limit > shortestStep) {
				return 0
			}
		}
		for width, n := limit/2, 1; n < bits; width, n = width/2, n+1 {
			if l.positiveAt(s, c, fraction, limit+width) {
				limit += width
			}
		}
	}
	return limit
}

func (l *layout) positiveAt(s span, c curve, fraction, step float64) bool {
	trial := l.square[:s.size*s.size]
	clear(trial)
	if c.base != nil {
		kernel.Axpy(fraction, s.of(c.base), trial)
	} else {
		for i := range s.size {
			trial[i*(s.size+1)] = fraction
		}
	}
	kernel.Axpy(step, s.of(c.slope), trial)
	if c.quadratic != nil {
		kernel.Axpy(step*step, s.of(c.quadratic), trial)
	}
	return isDefinite(trial, s.size)
}

// Lanczos's method looks at its estimate after every few steps, and takes at most so many.
const lanczosPause, lanczosSteps = 4, 40

// leastEigenvalue estimates from above, by Lanczos's method, that of a block of the slope against the base.
// It stops when the estimate changes by less than the given share of itself or of floor, which is negative.
func (l *layout) leastEigenvalue(s span, c curve, floor, share float64) float64 {
	n := s.size
	previous, q, next, work := l.square[:n], l.square[n:2*n], l.square[2*n:3*n], l.square[3*n:4*n]
	for i := range q {
		previous[i], q[i] = 0, math.Sin(float64(i*i+1)) // no pattern that a problem would share
	}
	floats.Scale(1/norm(q), q)
	var diagonal, beside [lanczosSteps]float64
	least, length := math.Inf(1), 0.0
	for k := range lanczosSteps {
		if copy(work, q); c.root != nil {
			dense.Forward(s.of(c.root), work, n)
		}
		for i := range next {
			next[i] = kernel.Dot(work, s.of(c.slope)[i*n:])
		}
		if c.root != nil {
			dense.Backward(s.of(c.root), next, n)
		}
		diagonal[k] = kernel.Dot(q, next)
		kernel.Axpy(-diagonal[k], q, next)
		kernel.Axpy(-length, previous, next)
		length = norm(next)
		beside[k] = length
		if spent := !(length > -floor*dense.Epsilon); spent || (k+1)%lanczosPause == 0 {
			ritz, scratch, before := diagonal, beside, least
			gonum.Implementation{}.Dsterf(k+1, ritz[:], scratch[:])
			if least = slices.Min(ritz[:k+1]); spent || !(before-least > -share*min(least, floor)) {
				break
			}
		}
		floats.Scale(1/length, next)
		previous, q, next = q, next, previous
	}
	return least
}
