package moments

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	// Up to this many steps are cheapest taken one by one.
	fewSteps = 12
	// A polynomial segment is no longer than this, since its rounding grows with its length.
	longestPolynomial = 1 << 14
	// shortStride is the power of T that a polynomial segment works with, or half of it when memory is short.
	shortStride = 4
	// A shift-and-invert step solves a linear system for each vector. It pays from this
	// length on, and when it goes as far as this many polynomial segments.
	shortestInverted, invertedCost = 2000, 4
	// It is at most this many times the time gone, so that the modes that it leaves out have died.
	invertedGrowth = 16
	// After one fails, the next is this many times shorter.
	invertedRetreat = 6
	// It spans at most this many time constants of an error that is rising or falling.
	invertedFall = 6
	// After so many of them have failed in a row, or so many segments in all, the
	// propagation gives up unless its pace will reach the end within mostSegments more.
	patientFailures, patientSegments, mostSegments = 12, 1000, 2000
	// mostError bounds an estimate of the relative error that is far on the safe side.
	mostError = 1e-5
	// leastUnit is where a state that keeps falling counts as zero.
	leastUnit = 1e-300
)

// A propagator carries the lifted moments forward in Krylov segments. Before each it
// changes the unit of x to the size that x has now, so that errors stay relative.
type propagator struct {
	op      *operator
	state   []float64
	unit    float64 // state is of (x / unit, 1)
	floor   float64 // the size of one step's noise, in that unit and to the operator's order
	k       int64
	targets []int64
	done    int // targets visited
	visit   visitor

	errorEstimate float64 // the share of the state that errors so far may have grown to

	reach    int64 // of the last polynomial segment
	longest  int64 // the longest shift-and-invert step worth trying
	failures int
}

// errAmplified reports that a mode which the state held too little of to resolve has outgrown the rest.
var errAmplified = fmt.Errorf("%w: the result hangs on a mode that is all but absent at the start", ErrNoConvergence)

// krylovEvolve visits the lifted X̄ at each of the targets, which are in order.
func (op *operator) krylovEvolve(ctx context.Context, targets []int64, visit visitor) error {
	p := &propagator{op: op, state: op.start(), unit: 1, targets: targets, visit: visit, longest: MaxStep}
	model, last := op.model, targets[len(targets)-1]
	defer func() { op.space.Put(p.state) }()
	for segments := 0; ; segments++ {
		if p.done < len(targets) && targets[p.done] == p.k {
			p.emit(op.bar(p.state))
		}
		if alive := p.rescale(); p.errorEstimate > mostError {
			return errAmplified
		} else if !alive || p.done == len(targets) {
			for p.done < len(targets) {
				p.emit(op.bar(p.state))
			}
			return nil
		}
		model.report("trajectory", float64(p.k)/float64(last))
		pace := max(p.reach, p.longest/invertedGrowth, 1)
		if (p.failures >= patientFailures || segments > patientSegments+p.done) && model.beforeOverflow(op.order, p.left())/pace > mostSegments {
			return fmt.Errorf("%w: step %d is out of reach from step %d, because fast modes have not died", ErrNoConvergence, last, p.k)
		}
		before := p.k
		if err := p.advance(ctx); err != nil {
			return err
		}
		// An error may lie in the slowest mode. If that is not known, the error is not followed.
		if gap, known := model.gaps[op.order]; known && p.k > before {
			p.errorEstimate = (p.errorEstimate + carriedTolerance) * math.Exp(float64(p.k-before)*math.Log1p(-gap))
		}
	}
}

func (p *propagator) left() int64 { return p.targets[len(p.targets)-1] - p.k }

func (p *propagator) toNext() int64 { return p.targets[p.done] - p.k }

// emit visits the next target with a lifted X̄ in the present unit.
func (p *propagator) emit(bar []float64) {
	bar = slices.Clone(bar)
	p.op.rescaleX(bar, p.unit)
	p.visit(p.done, bar)
	p.done++
}

// rescaleX multiplies the x of a lifted block by scale.
func (op *operator) rescaleX(block []float64, scale float64) {
	floats.Scale(scale, block[:op.width-1])
	if op.order == 2 {
		floats.Scale(scale, block[:op.width-op.dim])
	}
}

// rescale makes x of size 1. It reports false, and leaves in X̄ the answer for all
// later steps, if x has overflowed, is zero for good, or has fallen to where rounding hides it.
func (p *propagator) rescale() bool {
	op, t := p.op, p.op.steps
	var size float64
	if op.order == 2 {
		size = math.Sqrt(max(0, dense.Trace(p.state, t.dim)))
	} else {
		size = krylov.Norm(p.state[:t.dim])
		for s := range op.nodes {
			size += krylov.Norm(op.rest(p.state, s)[:t.dim]) / op.root
		}
	}
	// Noise that only transient nodes have must still keep the unit from zero.
	noise := max(t.noise, 1e-8*t.maxStep)
	unit := max(p.unit*size, noise)
	if unit > 0 {
		p.errorEstimate *= math.Pow(p.unit/unit, float64(op.order))
	}
	if overflowed := !dense.Finite(math.Pow(unit, float64(op.order))); overflowed && op.model.gaps[op.order] <= 0 || !dense.Finite(unit) {
		floats.AddConst(math.NaN(), op.bar(p.state))
		return false
	}
	if math.Pow(unit, float64(op.order)) == 0 || unit < leastUnit {
		clear(op.bar(p.state))
		return false
	}
	if op.order == 2 && op.model.cancels(p.k, p.unit*size*p.unit*size) {
		return false
	}
	for block := range slices.Chunk(p.state, op.width) {
		op.rescaleX(block, p.unit/unit)
	}
	p.unit, p.floor, op.unit = unit, math.Pow(noise/unit, float64(op.order)), unit
	if noise == 0 {
		op.unit = 1 // the constant is not used, and its square might overflow
	}
	return true
}

// advance takes the state forward in the way that should cost least, visiting the targets on the way.
func (p *propagator) advance(ctx context.Context) error {
	if p.left() <= fewSteps {
		return p.step(ctx)
	}
	length, err := p.invertedLength(ctx)
	if err != nil {
		return err
	}
	if length < max(shortestInverted, invertedCost*p.reach) {
		p.longest = min(p.longest+p.longest/2+1, MaxStep)
		return p.polynomial(ctx, min(p.left(), longestPolynomial))
	}
	before := p.k
	if err := p.invert(ctx, length); err != nil && !errors.Is(err, ErrNoConvergence) {
		return err
	}
	if gained := p.k - before; gained > 0 {
		p.failures, p.longest = 0, min(invertedGrowth*gained, MaxStep)
	} else {
		p.failures, p.longest = p.failures+1, min(length/invertedRetreat, invertedGrowth*p.k)
	}
	return nil
}

// invertedLength returns how far a shift-and-invert step can be expected to carry.
func (p *propagator) invertedLength(ctx context.Context) (int64, error) {
	op := p.op
	// The radius and the solves can cost far more than a short way by polynomials, and seldom much less.
	if p.left() <= longestPolynomial || p.k == 0 {
		return 0, nil
	}
	gap, err := op.model.gap(ctx, op.order)
	if err != nil {
		return 0, err
	}
	fastest := 0.0
	for _, value := range op.model.average.Values {
		fastest = max(fastest, float64(op.order)*cmplx.Abs(value))
	}
	length := min(float64(p.left()), float64(p.longest), max(invertedGrowth*float64(p.k), invertedShift/slowModes/4/fastest))
	steady := p.floor
	if limit := op.model.limit; limit != nil && op.order == 2 {
		steady = limit.size / p.unit / p.unit
	}
	if gap < 0 || op.order == 2 && steady < deepestFall {
		length = min(length, invertedFall/math.Abs(math.Log1p(-gap)))
	}
	return int64(length), nil
}

func (p *propagator) step(ctx context.Context) error {
	next := p.op.space.Get()
	err := p.op.shifted(ctx, 1)(next, p.state)
	p.op.space.Put(p.state)
	p.state, p.k = next, p.k+1
	return err
}

// polynomial advances by about length steps, or fewer, in the Krylov space of a power of T.
// The power damps the chain's modes without a vector to keep and orthogonalise for each step.
func (p *propagator) polynomial(ctx context.Context, length int64) error {
	op, most := p.op, basisLength(p.op.space.Length)
	stride := int64(shortStride)
	if op.nodes == 1 {
		stride = 1
	} else if most < mostPolynomialVectors/2 {
		stride *= 2
	}
	step, spare, bars := op.shifted(ctx, 1), op.space.Get(), make([][][]float64, stride)
	defer op.space.Put(spare)
	var taken int64
	s := p.newSegment(func(dst, x []float64) error {
		return krylov.Power(func(dst, x []float64) error {
			bars[taken%stride] = append(bars[taken%stride], slices.Clone(op.bar(x)))
			taken++
			return step(dst, x)
		}, int(stride), dst, x, spare)
	}, op.space.Copy(p.state), (length+stride-1)/stride*stride)
	defer s.Release()
	s.stride, s.Lazy = stride, true
	if err := s.grow(min(mostPolynomialVectors, most)); err != nil {
		return err
	}
	if p.reach = s.reach; s.reach == 0 {
		return p.step(ctx)
	}
	p.follow(s, bars)
	return nil
}

// follow visits the targets within a segment, and moves the state to its end.
// bars[r] begins with X̄ of T^r times each vector of the basis, for r below the stride.
func (p *propagator) follow(s *segment, bars [][][]float64) {
	y, at, bar := s.current.start, int64(0), make([]float64, p.op.width)
	for p.done < len(p.targets) && p.toNext() < s.reach {
		y, at = s.current.ladder.Advance(y, p.toNext()/s.stride-at), p.toNext()/s.stride
		krylov.Combine(bar, 0, s.Weights(y), bars[p.toNext()%s.stride])
		p.emit(bar)
	}
	krylov.Combine(p.state, 0, s.Weights(s.at(s.current, s.reach)), s.Vectors)
	p.k += s.reach
}
