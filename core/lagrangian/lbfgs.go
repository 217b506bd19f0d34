package lagrangian

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

const (
	lbfgsMemory    = 20
	unrolledMemory = 200   // nothing else tells Unrolled the curvature, and its sweeps cost more than the pairs
	leastCurvature = 1e-10 // the cosine between s and y below which a pair says nothing
)

// lbfgs is the L-BFGS metric. It corrects a multiple of I or, where J fits a few
// parameters to data, the inverse of the information matrix.
type lbfgs struct {
	*reduced
	fit     *scoring // nil unless it does
	pairs   []pair   // oldest first; those past the length keep their vectors for reuse
	next    pair     // holds the last step, and the gradient before it
	pending bool     // whether next awaits the gradient after its step
	gamma   float64  // the initial metric is this multiple of I
	started bool
}

type pair struct {
	s, y           []float64 // Δθ and r_old − r_new
	inverse, share float64   // 1/sᵀy, and the two-loop recursion's coefficient
}

func (b *lbfgs) direction(d []float64, limit float64) bool {
	copy(d, b.gradient)
	if b.bounded() {
		// The gap falls exponentially in a logit. Its logarithm is nearly linear there,
		// so the metric of the logarithm takes whole steps to the end.
		rescale(d, 1/b.shortfall())
	}
	if b.pending {
		b.remember(d)
	}
	if b.next.s == nil {
		b.next = pair{s: b.vector(b.n), y: b.vector(b.n)}
	}
	if !b.started {
		b.started, b.fit = true, b.newScoring()
	}
	copy(b.next.y, d)
	if b.gamma == 0 {
		b.gamma = b.scale / cmp.Or(dense.Largest(d[b.scored():]), 1)
	}
	if b.fit != nil && (len(b.pairs) == 0 || b.fit.stale()) {
		if b.pairs = b.pairs[:0]; !b.fit.refresh(limit) {
			b.fit, b.gamma = nil, b.scale/cmp.Or(dense.Largest(d), 1)
		}
	}
	for i := range slices.Backward(b.pairs) {
		p := &b.pairs[i]
		p.share = p.inverse * kernel.Dot(p.s, d)
		kernel.Axpy(-p.share, p.y, d)
	}
	if b.fit != nil {
		b.fit.damped.Solve(d)
	}
	rescale(d[b.scored():], b.gamma)
	for i := range b.pairs {
		p := &b.pairs[i]
		kernel.Axpy(p.share-p.inverse*kernel.Dot(p.y, d), p.s, d)
	}
	return true
}

// memory returns how many pairs to keep.
func (b *lbfgs) memory() int {
	if b.settings.Solver == Unrolled {
		return min(max(maxStored/(8*b.n), lbfgsMemory), unrolledMemory)
	}
	return lbfgsMemory
}

// scored returns how many parameters the information covers. γI serves for the rest.
func (b *lbfgs) scored() int {
	if b.fit == nil {
		return 0
	}
	return b.fit.n
}

func (b *lbfgs) remember(gradient []float64) {
	p := b.next
	b.pending = false
	kernel.Axpy(-1, gradient, p.y)
	sy, yy := kernel.Dot(p.s, p.y), kernel.Dot(p.y, p.y)
	if !(sy > leastCurvature*math.Sqrt(kernel.Dot(p.s, p.s))*math.Sqrt(yy)) || yy == 0 {
		b.pairs, b.gamma = b.pairs[:0], min(2*b.gamma, 2*b.stepLimit()/dense.Largest(gradient))
		return
	}
	p.inverse = 1 / sy
	if k := b.scored(); k > 0 {
		sy, yy = kernel.Dot(p.s[k:], p.y[k:]), kernel.Dot(p.y[k:], p.y[k:])
	}
	if sy > 0 && yy > 0 {
		b.gamma = sy / yy
	}
	if b.pairs == nil {
		b.pairs = make([]pair, 0, b.memory())
	}
	if last := len(b.pairs); last < b.memory() {
		b.pairs = b.pairs[:last+1]
		b.next, b.pairs[last] = b.pairs[last], p
	} else {
		b.next = b.pairs[0]
		b.pairs = append(b.pairs[:copy(b.pairs, b.pairs[1:])], p)
	}
}

func (b *lbfgs) learn(d []float64, share float64) {
	floats.ScaleTo(b.next.s, share, d)
	b.pending = true
	if b.fit != nil {
		b.fit.radius.adapt(d, share)
	}
}

func (b *lbfgs) name() Metric {
	if b.fit != nil {
		return GaussNewton
	}
	return LBFGS
}

func (b *lbfgs) forget() { b.pairs, b.pending, b.gamma = b.pairs[:0], false, 0 }
