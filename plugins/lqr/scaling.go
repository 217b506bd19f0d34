package lqr

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/plugins/internal/inverse"
)

// units are what the states and the loss are divided by.
type units struct {
	states []float64
	loss   float64
}

// chooseUnits keeps the user's units, and divides the loss by mean ‖s‖², unless
// the system is badly scaled. Then Q = I would be a start where the gain hardly
// depends on Q. The unit of each state becomes the amount of it that draws an input
// of cost 1, going by the least-squares gain, and the loss is divided by mean ‖u‖².
func (s *system) chooseUnits(d *demos) units {
	const leastShare = 1e-4 // of the input's cost, for a state on which the gain hardly depends
	plain := units{slices.Repeat([]float64{1}, s.n), d.stateSquare}
	var weighted, costs mat.Dense
	weighted.Mul(d.inputs, s.r)
	costs.Mul(d.inputs.T(), &weighted)
	inputCost := mat.Trace(&costs)
	if inputCost == 0 {
		return plain
	}
	sizes := make([]float64, s.n)
	for i := range sizes {
		if sizes[i] = mat.Norm(d.states.(*mat.Dense).ColView(i), 2); sizes[i] == 0 {
			sizes[i] = math.Sqrt(d.stateSquare)
		}
	}
	gain := d.regress(sizes)
	scaled, ordinary := units{make([]float64, s.n), d.inputSquare}, inverse.Unit(math.Sqrt(d.inputSquare/d.stateSquare)) == 1
	for i, size := range sizes {
		drawn := max(mat.Inner(gain.RowView(i), s.r, gain.RowView(i)), leastShare*inputCost)
		unit := size / math.Sqrt(drawn)
		scaled.states[i], ordinary = math.Exp2(math.Round(math.Log2(unit))), ordinary && inverse.Unit(unit) == 1
	}
	if ordinary {
		return plain
	}
	return scaled
}

// regress returns the least-squares map from states over their sizes to inputs, a row for each state.
func (d *demos) regress(sizes []float64) *mat.Dense {
	const ridge = 1e-12 // in case the states do not span their space
	var states, gram, moments, gain mat.Dense
	states.Apply(func(_, j int, v float64) float64 { return v / sizes[j] }, d.states)
	gram.Mul(states.T(), &states)
	for i := range sizes {
		gram.Set(i, i, gram.At(i, i)+ridge)
	}
	moments.Mul(states.T(), d.inputs)
	_ = gain.Solve(&gram, &moments) // the ridge keeps it invertible
	return &gain
}

// stabilisable runs the doubling algorithm for the Riccati equation with Q = I, in
// the given units. Its A_k is a multiple of the optimal closed loop to the power
// 2^k, and so vanishes exactly when some gain stabilises the system.
func (s *system) stabilisable(units []float64) bool {
	const (
		doublings = 40    // enough for a closed loop within 1e-10 of the unit circle
		vanished  = 1e-30 // far below what an unstable mode can pass through
		// Rounding makes every mode faintly controllable, at a cost of about 1e32.
		largestCost = 1e24
	)
	var a, b, g, w, wa, wg, term mat.Dense
	a.Apply(func(i, j int, v float64) float64 { return v * units[j] / units[i] }, s.a)
	b.Apply(func(i, _ int, v float64) float64 { return v / units[i] }, s.b)
	var weighted mat.Dense
	_ = weighted.Solve(s.r, b.T()) // R is positive definite
	g.Mul(&b, &weighted)
	h, one := identity(s.n), identity(s.n)
	for range doublings {
		if size := mat.Norm(&a, 1); !(size > vanished && mat.Norm(h, 1) < largestCost) {
			return size <= vanished
		}
		w.Mul(&g, h)
		w.Add(&w, one)
		var lu mat.LU
		lu.Factorize(&w)
		// I + GH is invertible, though often ill conditioned, which is all that the errors say.
		_, _ = lu.SolveTo(&wa, false, &a), lu.SolveTo(&wg, false, &g)
		if wa.IsEmpty() {
			return false
		}
		term.Product(a.T(), h, &wa)
		h.Add(h, &term)
		term.Product(&a, &wg, a.T())
		g.Add(&g, &term)
		a.Mul(&a, &wa)
	}
	return false
}
