package moments

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	// A shift-and-invert step of length k has the shift invertedShift/k, and keeps the modes whose eigenvalue
	// under that inverse is above slowModes: those that move by less than about 1000/k in a step.
	invertedShift, slowModes = 10, 0.01
	invertedTolerance        = carriedTolerance / 4
	// droppedTolerance is the share of the state that it may leave out as dead.
	droppedTolerance = 2e-8
	// It keeps a basis of its own, and beside it that of the linear solve in progress.
	leastOuterVectors, mostOuterVectors, leastInnerVectors = 22, 48, 14
)

// invert is a shift-and-invert step. It advances by up to length steps on the slow modes alone. If the fast ones
// have not died, it leaves the state as it is.
func (p *propagator) invert(ctx context.Context, length int64) error {
	if p.op.chain.Period > 1 {
		return p.invertPeriodic(ctx, min(length, p.toNext()))
	}
	s, err := p.slowSegment(ctx, p.state, length)
	if err != nil {
		return err
	}
	defer s.Release()
	if s.reach == 0 {
		return nil
	}
	dropped := slices.Clone(s.current.start)
	if dropped[0] -= s.Scale; krylov.Norm(dropped) <= (droppedTolerance+s.rounding)*s.Scale {
		p.follow(s, [][][]float64{s.Vectors})
	}
	return nil
}

func (p *propagator) slowSegment(ctx context.Context, start []float64, length int64) (*segment, error) {
	op, shift := p.op, invertedShift/float64(length)
	outer := min(max(basisLength(op.space.Length)/2, leastOuterVectors), mostOuterVectors)
	inverse, rounding, err := op.inverse(ctx, shift, shift, invertedTolerance, outer)
	if err != nil {
		return nil, err
	}
	s := p.newSegment(inverse, op.space.Copy(start), length)
	s.shift, s.rounding = shift, rounding/4
	if err := s.grow(outer); err != nil {
		s.Release()
		return nil, err
	}
	return s, nil
}

// invertPeriodic is invert for a chain whose modes at the other roots of unity never die. What starts
// in one phase of a cycle of p is in one phase ever after, and there it is p times its slow part.
func (p *propagator) invertPeriodic(ctx context.Context, length int64) error {
	if length < shortestInverted {
		return p.polynomial(ctx, length)
	}
	op := p.op
	sum, part, slow := op.space.Zero(), op.space.Get(), op.space.Get()
	defer op.space.Put(sum, part, slow)
	negligible := carriedTolerance * krylov.Norm(p.state)
	first := true // the first phase sets the length for all
	for phase := range int64(slices.Max(op.chain.Cycle)) {
		copy(part, p.state)
		op.weigh(part, func(_, own int64) float64 { return indicator(own == phase) })
		if krylov.Norm(part) <= negligible {
			continue
		}
		s, err := p.slowSegment(ctx, part, length)
		if err != nil {
			return err
		}
		if first && s.reach > 0 {
			length, first = s.reach, false
		}
		restore := func(k int64) []float64 {
			krylov.Combine(slow, 0, s.at(s.current, k), s.Vectors)
			op.weigh(slow, func(cycle, own int64) float64 { return float64(cycle) * indicator((phase+k)%cycle == own) })
			return slow
		}
		trusted := s.reach >= length && floats.Distance(restore(0), part, 2) <= (droppedTolerance+s.rounding)*krylov.Norm(p.state)
		if trusted {
			floats.Add(sum, restore(length))
		}
		if s.Release(); !trusted {
			return nil
		}
	}
	copy(p.state, sum)
	p.k += length
	return nil
}

// weigh multiplies the moments at each node by a weight that depends on its cycle and its phase in it.
func (op *operator) weigh(x []float64, weight func(cycle, phase int64) float64) {
	op.join(x)
	for s := range op.nodes {
		floats.Scale(weight(int64(op.chain.Cycle[s]), int64(op.chain.Phase[s])), op.rest(x, s))
	}
	op.split(x)
}

func indicator(yes bool) float64 {
	if yes {
		return 1
	}
	return 0
}
