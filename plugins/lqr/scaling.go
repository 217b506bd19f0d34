package lqr

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/lurie-toolbox/lurie/plugins/internal/inverse"
)

// units are what the states and the loss are divided by.
type units struct {
	states []float64
	loss   float64
	gain   *mat.Dense // by least squares, in these units; nil if they are the user's
	lead   float64    // the size of the scaled misses at K = 0, which the distance to gain is given too
}

// givenUnits are the user's, with the loss divided by mean ‖s‖².
func (s *system) givenUnits(d *demos) units {
	return units{states: slices.Repeat([]float64{1}, s.n), loss: d.stateSquare}
}

// ordinarySpread is the ratio between the balanced units of two states that the solver takes in its stride.
const ordinarySpread = 32

// chooseUnits keeps the given units unless the system is badly scaled. Then Q = I
// would be a start where the gain hardly depends on Q. So the states get units that
// balance the closed loop, and in which the least-squares gain is at most about 1.
// If the inputs dwarf the states, the loss is divided by mean ‖u‖², or rounding
// alone would keep its gradient above the tolerance.
func (s *system) chooseUnits(d *demos, gain *mat.Dense) units {
	plain := s.givenUnits(d)
	var pushes mat.Dense
	_ = pushes.Solve(s.r, s.b.T()) // R is positive definite
	// What a unit of each state draws from the inputs, and they give it, at a cost of 1.
	draws, gives := make([]float64, s.n), make([]float64, s.n)
	for i := range s.n {
		draws[i] = math.Sqrt(max(0, mat.Inner(gain.ColView(i), s.r, gain.ColView(i))))
		gives[i] = math.Sqrt(max(0, mat.Dot(s.b.RowView(i), pushes.ColView(i))))
	}
	states := s.balance(draws, gives)
	top := slices.Max(floats.MulTo(draws, draws, states))
	if !(top > 0 && top < math.Inf(1)) {
		return plain
	}
	for i := range states {
		states[i] = math.Exp2(math.Round(math.Log2(states[i] / top)))
	}
	low, high, ratio := slices.Min(states), slices.Max(states), inverse.Unit(math.Sqrt(d.inputSquare/d.stateSquare))
	if high <= ordinarySpread*low && inverse.Unit(low) == 1 && inverse.Unit(high) == 1 && ratio == 1 {
		return plain
	}
	scaled := units{states: states, loss: d.stateSquare, gain: new(mat.Dense)}
	if ratio > 1 {
		scaled.loss = d.inputSquare
	}
	scaled.lead = math.Sqrt(d.inputSquare / scaled.loss)
	scaled.gain.Apply(func(_, i int, v float64) float64 { return v * states[i] }, gain)
	return scaled
}

// balance returns units in which as much flows into each state as out of it, by
// Osborne's iteration. A state with no way in, or none out, gets a typical flow on its other side.
func (s *system) balance(draws, gives []float64) []float64 {
	const sweeps = 100
	states, typical := slices.Repeat([]float64{1}, s.n), 1.0
	for range sweeps {
		var flows []float64
		for i := range states {
			in, out := gives[i], draws[i]
			for j, unit := range states {
				if j != i {
					in, out = in+math.Abs(s.a.At(i, j))*unit, out+math.Abs(s.a.At(j, i))/unit
				}
			}
			switch {
			case in > 0 && out > 0:
				states[i], flows = math.Sqrt(in/out), append(flows, math.Sqrt(in*out))
			case in > 0:
				states[i] = in / typical
			case out > 0:
				states[i] = typical / out
			}
		}
		if flows != nil {
			typical = stat.GeometricMean(flows, nil)
		}
	}
	return states
}

// regress returns the gain that fits the demonstrations best, whether or not any cost gives it.
func (d *demos) regress() *mat.Dense {
	const (
		ridge    = 1e-14 // in case the states do not span their space
		rounding = 1e-9  // the share of the inputs below which a state has no say in them
	)
	_, n := d.states.Dims()
	sizes := make([]float64, n)
	for i := range sizes {
		sizes[i] = cmp.Or(mat.Norm(d.states.ColView(i), 2), 1)
	}
	var states, gram, moments, fit, gain mat.Dense
	states.Apply(func(_, i int, v float64) float64 { return v / sizes[i] }, d.states)
	gram.Mul(states.T(), &states)
	for i := range n {
		gram.Set(i, i, gram.At(i, i)+ridge)
	}
	moments.Mul(states.T(), d.inputs)
	_ = fit.Solve(&gram, &moments) // the ridge keeps it invertible
	gain.Apply(func(_, i int, v float64) float64 {
		if math.Abs(v) < rounding*math.Sqrt(d.inputSquare) {
			return 0
		}
		return -v / sizes[i]
	}, fit.T())
	return &gain
}
