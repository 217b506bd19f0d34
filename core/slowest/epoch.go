package slowest

import (
	"math/bits"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// epochChange returns the map of Σ over one epoch, less I.
//
// The average is taken as a random pick a, which by convexity is the slower of its two
// forms. Σ gets a last row for it: Σ_k θ^(k−now) times E[(hξᵏ)ξᵀ] and E[(hξᵏ)(hξᵏ)ᵀ].
func (m *model[T]) epochChange(in Instance) matrix[T] {
	extra := 0
	if m.Epoch.Average != nil {
		extra = in.dimension()
	}
	s := m.at(in, extra)
	sizes := []int{s.size}
	inner := power(assemble(sizes, s.epochStep(extra)), m.Epoch.Length, m.one)

	totalWeight := m.number(exact.Int(m.Epoch.Length))
	if last := len(inner) - 1; extra > 0 && !m.fading().IsZero() {
		totalWeight = inner[last][last].Mul(m.number(m.fading().Inv())) // (θ⁻ᴺ − 1)/(θ⁻¹ − 1)
	}
	end := assemble(sizes, s.restart(extra, totalWeight.Inv()))
	unknowns := m.unknowns(in)
	change := end[:unknowns].times(inner).add(m.one, end[:unknowns])
	for i := range change {
		change[i] = change[i][:unknowns]
	}
	return change.add(m.number(exact.Int(-1)), diagonal(unknowns, 0, unknowns, m.one))
}

// fading returns 1/θ − 1.
func (m *model[T]) fading() exact.Number { return m.Epoch.Average.Theta.Inv().Sub(exact.Int(1)) }

func (s *system[T]) epochStep(extra int) (terms []term[T]) {
	if extra == 0 {
		return s.terms(s.steps[0])
	}
	var noSpread T
	first, fading := s.size-extra, s.number(s.fading())
	square := func() matrix[T] { return diagonal(s.size, 0, first, s.one) }
	pick, averaged := diagonal(s.size, first, s.size, s.one), newMatrix[T](s.size, s.size)
	averaged[first:].add(s.one, s.vector(s.sum(s.Epoch.Average.Of), draw[T]{}, 0))
	for group, share := range s.draws() {
		d := s.draw(group, noSpread)
		for _, mode := range s.steps[0] {
			weight, move, read := share.Mul(mode.probability), s.move(mode, d), averaged
			next := square().add(s.one, move)
			if s.Epoch.Average.After {
				read = averaged.times(next)
			}
			terms = append(terms, s.growth(0, weight, move),
				term[T]{weight: weight.Mul(fading), left: next, right: pick},
				term[T]{weight: weight, left: next, right: read},
				s.congruence(0, 0, weight, read))
		}
	}
	return append(terms, s.congruence(0, 0, fading, pick))
}

// restart returns the map from the moments at the end of an epoch to those at the next one's start.
func (s *system[T]) restart(extra int, normalize T) []term[T] {
	kept, picked := newMatrix[T](s.size, s.size), newMatrix[T](s.size, s.size)
	ends := s.Epoch.Ends()
	for k, state := range s.states {
		kept[k*s.dimension:].add(s.one, s.vector(s.sum(ends[state]), draw[T]{}, 0))
		for axis := range extra {
			picked[k*s.dimension+axis][s.size-extra+axis] = s.number(ends[state].At(firstorder.Averaged, 0))
		}
	}
	return []term[T]{s.congruence(0, 0, s.one, kept), {weight: normalize, left: kept, right: picked}, s.congruence(0, 0, normalize, picked)}
}

// power returns (I + change)ⁿ − I, for n ≥ 1.
func power[T number[T]](change matrix[T], n int64, one T) matrix[T] {
	compose := func(a, b matrix[T]) matrix[T] { return a.times(b).add(one, a).add(one, b) }
	result := change
	for bit := bits.Len64(uint64(n)) - 2; bit >= 0; bit-- {
		if result = compose(result, result); n>>bit&1 == 1 {
			result = compose(result, change)
		}
	}
	return result
}
