package sdp

import (
	"math"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A matrix is block diagonal, and stored flat as its layout says.
type matrix = []float64

// A layout puts the 1×1 blocks first, so that they are handled as one vector,
// and then each larger block by rows.
type layout struct {
	scalars int
	dense   []span
	cells   int       // length of a matrix
	order   int       // sum of the block sizes, ν
	square  []float64 // scratch for the largest block
}

// A span is the place of one block in a matrix.
type span struct{ offset, size int }

func (s span) of(a matrix) []float64 { return a[s.offset : s.offset+s.size*s.size] }

// newLayout also returns the place of each block.
func newLayout(blocks []Block) (layout, []span) {
	var l layout
	spans := make([]span, len(blocks))
	for k, block := range blocks {
		if block.Size == 1 {
			spans[k] = span{l.scalars, 1}
			l.scalars++
		}
	}
	l.cells, l.order = l.scalars, l.scalars
	largest := 1
	for k, block := range blocks {
		if n := block.Size; n > 1 {
			spans[k] = span{l.cells, n}
			l.dense = append(l.dense, spans[k])
			l.cells += n * n
			l.order += n
			largest = max(largest, n)
		}
	}
	l.square = make([]float64, largest*largest)
	return l, spans
}

// allocate points each target at a new zero matrix.
func (l *layout) allocate(targets ...*matrix) { carve(l.cells, targets...) }

func carve(length int, targets ...*[]float64) {
	all := make([]float64, length*len(targets))
	for i, target := range targets {
		*target = all[i*length : (i+1)*length : (i+1)*length]
	}
}

// product sets dst = ab.
func (l *layout) product(dst, a, b matrix) { l.shapedProduct(dst, a, b, full, full) }

func (l *layout) shapedProduct(dst, a, b matrix, left, right shape) {
	for i, v := range a[:l.scalars] {
		dst[i] = v * b[i]
	}
	for _, s := range l.dense {
		mulSquare(s.of(dst), s.of(a), s.of(b), s.size, left, right)
	}
}

// sandwich sets dst = left·a·right, where left has the given triangular shape and
// right is its transpose. dst may be a.
func (l *layout) sandwich(dst, left, a, right matrix, first shape) {
	for i, v := range a[:l.scalars] {
		dst[i] = left[i] * v * right[i]
	}
	for _, s := range l.dense {
		mulSquare(l.square, s.of(left), s.of(a), s.size, first, full)
		mulSquare(s.of(dst), l.square, s.of(right), s.size, full, upper+lower-first)
	}
}

func (l *layout) transpose(dst, a matrix) {
	copy(dst, a[:l.scalars])
	for _, s := range l.dense {
		transpose(s.of(dst), s.of(a), s.size)
	}
}

func (l *layout) symmetrize(a matrix) {
	for _, s := range l.dense {
		symmetrize(s.of(a), s.size)
	}
}

func (l *layout) addIdentity(a matrix, factor float64) {
	for i := range l.scalars {
		a[i] += factor
	}
	for _, s := range l.dense {
		for i := range s.size {
			a[s.offset+i*(s.size+1)] += factor
		}
	}
}

// cholesky overwrites a with the upper triangular U of a = UᵀU, and reports
// whether a is positive definite.
func (l *layout) cholesky(a matrix) bool {
	for i, v := range a[:l.scalars] {
		if !(v > 0) {
			return false
		}
		a[i] = math.Sqrt(v)
	}
	for _, s := range l.dense {
		block := s.of(a)
		if !cholesky(block, s.size) {
			return false
		}
		for i := range s.size {
			clear(block[i*s.size:][:i])
		}
	}
	return true
}

func (l *layout) invertUpper(dst, u matrix) {
	for i, v := range u[:l.scalars] {
		dst[i] = 1 / v
	}
	for _, s := range l.dense {
		invertUpper(s.of(dst), s.of(u), s.size)
	}
}

// A curve is the matrix base + α·slope + α²·bend. A nil base is the identity,
// and a nil bend is zero.
type curve struct{ base, slope, bend matrix }

// shortestStep is the step below which a direction counts as blocked.
const shortestStep = 1e-10

// reach returns a step α ≤ limit, found to the given number of bits, at which
// the curve has used up at most the given fraction of its base.
func (l *layout) reach(c curve, fraction, limit float64, bits int) float64 {
	for i := range l.scalars {
		base, bend := fraction, 0.0
		if c.base != nil {
			base *= c.base[i]
		}
		if c.bend != nil {
			bend = c.bend[i]
		}
		// The least positive root of base + α·slope + α²·bend is 2·base/d.
		if d := math.Sqrt(c.slope[i]*c.slope[i]-4*base*bend) - c.slope[i]; d*limit > 2*base {
			limit = 2 * base / d
		}
	}
	for _, s := range l.dense {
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
	if c.bend != nil {
		kernel.Axpy(step*step, s.of(c.bend), trial)
	}
	return cholesky(trial, s.size)
}
