package slowest

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// highestFloor adds the method's noise to each instance, all of which converge. An
// error is either relative or constant, as their sum would pass the limit.
func highestFloor(m *model[float], ranked []estimate) (floor float64, noisiest *Instance) {
	pushed := slices.ContainsFunc(m.Inputs, func(in firstorder.Input) bool { return !in.Absolute.IsZero() })
	for _, e := range ranked {
		in := e.instance
		// Half of each group has each sign, which needs a free number of terms.
		in.Spread = m.Class.Sigma2 != nil && !m.Class.Sigma2.IsZero() && m.Has(firstorder.Sample) && in.N.IsZero()
		choices := []Instance{in}
		if pushed && in.Plane == nil && in.ErrorSign <= 0 {
			in.Push, in.ErrorSign = true, 0
			choices = append(choices, in)
		}
		for _, choice := range choices {
			if value := stationary(m.at(choice, 1)); value > floor && !math.IsInf(value, 0) {
				floor, noisiest = value, &choice
			}
		}
	}
	return floor, noisiest
}

// stationary returns the limit of E|x − x*|², from the second moments of (ξ, 1).
func stationary(s *system[float]) float64 {
	sigma := float(0)
	if s.instance.Spread {
		sigma = toFloat(s.Class.Sigma2.Sqrt())
	}
	var terms []term[float]
	for group, share := range s.draws() {
		for _, spread := range []float{-sigma, sigma} {
			d := s.draw(group, spread)
			for _, mode := range s.steps[0] {
				terms = append(terms, s.growth(0, share*mode.probability/2, s.move(mode, d)))
			}
		}
	}
	change, finite := toDense(assemble([]int{s.size}, terms))
	last := change.RawMatrix().Rows - 1
	change.Set(last, last, 1) // the constant's square is 1
	moments := mat.NewVecDense(last+1, nil)
	moments.SetVec(last, 1)
	var lu mat.LU
	if lu.Factorize(change); !finite || lu.Det() == 0 && math.IsInf(lu.Cond(), 0) {
		return 0
	}
	_ = lu.SolveVecTo(moments, false, moments) // warns of a condition number that units alone can cause
	return meanSquare(s, moments.RawVector().Data)
}

// meanSquare returns E|output|² from the packed Σ.
func meanSquare(s *system[float], moments []float64) (total float64) {
	for _, row := range s.vector(s.output, draw[float]{}, 0) {
		for a, left := range row {
			for b, right := range row {
				total += float64(left*right) * moments[packed(a, b)]
			}
		}
	}
	return total
}
