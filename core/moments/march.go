package moments

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
	"github.com/lurie-toolbox/lurie/core/moments/internal/krylov"
)

const (
	// Up to this many steps are cheapest taken one by one.
	fewSteps = 12
	// A polynomial stretch is no longer than this, since its rounding grows with its length.
	longestPolynomial = 1 << 14
	// A leap, which solves a linear system for each vector, pays from this many steps.
	shortestLeap = 2000
	// A leap is at most this many times the time gone, so that the modes that it leaves out have died.
	leapGrowth = 16
	// A leap spans at most this many time constants of an error that is rising or falling.
	leapFall = 6
	// The march gives up after so many failed leaps in a row or stretches in all, unless the end is near.
	mostFailures, mostStretches = 8, 20_000
	// leastUnit is where a state that keeps falling counts as zero.
	leastUnit = 1e-300
)

// A marcher carries the lifted moments forward in stretches. Before each it
// changes the unit of x to the size that x has now, so that errors stay relative.
type marcher struct {
	op      *operator
	state   []float64
	unit    float64 // state is of (x / unit, 1)
	floor   float64 // the size of one step's noise, in that unit and to the operator's order
	k       int64
	targets []int64
	done    int // targets visited
	visit   visitor

	reach     int64 // of the last polynomial stretch
	ambition  int64 // the longest leap worth trying
	failures  int
	nextTrial int64 // the step before which no leap is tried
}

// march visits the lifted X̄ at each of the targets, which are in order.
func (op *operator) march(ctx context.Context, targets []int64, visit visitor) error {
	m := &marcher{op: op, state: op.start(), unit: 1, targets: targets, visit: visit, ambition: math.MaxInt64, nextTrial: 1}
	defer func() { op.space.Put(m.state) }()
	for stretch := 0; ; stretch++ {
		if targets[m.done] == m.k {
			m.emit(op.bar(m.state))
		}
		if m.done == len(targets) {
			return nil
		}
		if !m.rescale() {
			for m.done < len(targets) {
				m.emit(op.bar(m.state))
			}
			return nil
		}
		op.model.report("trajectory", float64(m.k)/float64(targets[len(targets)-1]))
		if stuck := m.failures >= mostFailures || stretch > mostStretches+len(targets); stuck && m.left() > mostStretches*max(m.reach, 1) {
			return fmt.Errorf("%w: step %d is out of reach from step %d, because fast modes have not died", ErrNoConvergence, targets[len(targets)-1], m.k)
		}
		if err := m.advance(ctx); err != nil {
			return err
		}
	}
}

func (m *marcher) left() int64 { return m.targets[len(m.targets)-1] - m.k }

func (m *marcher) toNext() int64 { return m.targets[m.done] - m.k }

// emit visits the next target with a lifted X̄ in the present unit.
func (m *marcher) emit(bar []float64) {
	bar = slices.Clone(bar)
	m.op.rescaleX(bar, m.unit)
	m.visit(m.done, bar)
	m.done++
}

// rescaleX multiplies the x of a lifted block by scale.
func (op *operator) rescaleX(block []float64, scale float64) {
	floats.Scale(scale, block[:op.width-1])
	if op.order == 2 {
		floats.Scale(scale, block[:op.width-op.dim])
	}
}

// rescale makes x of size 1. It reports false, and leaves in X̄ the answer for all
// later steps, if x has overflowed or is zero for good.
func (m *marcher) rescale() bool {
	op, t := m.op, m.op.steps
	var size float64
	if op.order == 2 {
		size = math.Sqrt(max(0, dense.Trace(m.state, t.dim)))
	} else {
		size = krylov.Norm(m.state[:t.dim])
		for s := range op.nodes {
			size += krylov.Norm(op.rest(m.state, s)[:t.dim]) / op.root
		}
	}
	// Noise that only transient nodes have must still keep the unit from zero.
	noise := max(t.noise, 1e-8*t.maxStep)
	unit := max(m.unit*size, noise)
	if overflowed := !dense.Finite(math.Pow(unit, float64(op.order))); overflowed && op.model.gaps[op.order] <= 0 || !dense.Finite(unit) {
		floats.AddConst(math.NaN(), op.bar(m.state))
		return false
	}
	if math.Pow(unit, float64(op.order)) == 0 || unit < leastUnit {
		clear(op.bar(m.state))
		return false
	}
	for block := range slices.Chunk(m.state, op.width) {
		op.rescaleX(block, m.unit/unit)
	}
	m.unit, m.floor, op.unit = unit, math.Pow(noise/unit, float64(op.order)), unit
	if noise == 0 {
		op.unit = 1 // the constant is not used, and its square might overflow
	}
	return true
}

// advance takes the state forward in the way that should cost least, visiting the targets on the way.
func (m *marcher) advance(ctx context.Context) error {
	if m.left() <= fewSteps {
		return m.step(ctx)
	}
	length, err := m.leapLength(ctx)
	if err != nil {
		return err
	}
	if length >= max(shortestLeap, 4*m.reach) && m.k >= m.nextTrial {
		before := m.k
		if err := m.leap(ctx, length); err != nil && !errors.Is(err, ErrNoConvergence) {
			return err
		}
		if gained := m.k - before; gained > 0 {
			m.failures, m.ambition = 0, leapGrowth*gained
		} else if m.failures, m.ambition = m.failures+1, min(length/8, leapGrowth*m.k); m.ambition < shortestLeap {
			m.nextTrial, m.ambition = 2*m.k, leapGrowth*m.k
		}
		return nil
	}
	return m.polynomial(ctx, min(m.left(), longestPolynomial))
}

// leapLength returns how far a leap can be expected to carry.
func (m *marcher) leapLength(ctx context.Context) (int64, error) {
	op := m.op
	if m.left() < shortestLeap || m.k == 0 {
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
	length := min(float64(m.left()), float64(m.ambition), max(leapGrowth*float64(m.k), leapShift/slowModes/4/fastest))
	steady := m.floor
	if limit := op.model.limit; limit != nil && op.order == 2 {
		steady = dense.Trace(limit.bar, op.steps.dim) / m.unit / m.unit
	}
	if gap < 0 || op.order == 2 && steady < deepestFall {
		length = min(length, leapFall/math.Abs(math.Log1p(-gap)))
	}
	return int64(length), nil
}

func (m *marcher) step(ctx context.Context) error {
	change := m.op.space.Get()
	defer m.op.space.Put(change)
	err := m.op.inContext(ctx)(change, m.state)
	krylov.Axpby(1, change, 1, m.state)
	m.k++
	return err
}

// polynomial advances by up to length steps in the Krylov space of D.
func (m *marcher) polynomial(ctx context.Context, length int64) error {
	s := m.newStretch(m.op.inContext(ctx), m.op.space.Copy(m.state), length, 0)
	defer s.Release()
	if err := s.grow(min(mostPolynomialVectors, basisLength(m.op.space.Length))); err != nil {
		return err
	}
	if m.reach = s.reach; s.reach == 0 {
		return m.step(ctx)
	}
	m.follow(s)
	return nil
}

// follow visits the targets within a stretch, and moves the state to its end.
func (m *marcher) follow(s *stretch) {
	y, at, bar := s.current.start, int64(0), make([]float64, m.op.width)
	for m.toNext() < s.reach {
		y, at = s.current.ladder.Advance(y, m.toNext()-at), m.toNext()
		krylov.Combine(bar, 0, y, s.Vectors)
		m.emit(bar)
	}
	krylov.Combine(m.state, 0, s.current.at(s.reach), s.Vectors)
	m.k += s.reach
}
