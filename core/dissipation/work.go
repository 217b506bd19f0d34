package dissipation

import (
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// Work is the expected cost of an iteration, or of an epoch: so many gradients
// of single terms, and so many passes over all of them.
type Work struct{ Samples, Passes float64 }

// Gradients returns the number of gradients of single terms, if there are n terms.
func (w Work) Gradients(n float64) float64 { return w.Samples + w.Passes*n }

// WorkOf returns the cost of m's first step, or of its epoch. A full gradient
// is kept for as long as its point stays.
func WorkOf(m *firstorder.Method) (w Work) {
	var perEpoch float64
	for k, in := range m.Inputs {
		var changes float64
		for _, mode := range m.Steps[0].Modes {
			p := mode.Probability.Float64()
			switch {
			case in.Kind == firstorder.Error:
			case in.Kind == firstorder.Full && moves(mode, m.Points[in.Point].At):
				changes += p
			case reads(mode, firstorder.OtherRead, k):
				w.Passes += p
			case in.Kind != firstorder.Full && reads(mode, firstorder.Read, k):
				w.Samples += p
			}
		}
		if w.Passes += changes; in.Kind == firstorder.Full && changes == 0 {
			perEpoch++
		}
	}
	if m.Epoch != nil {
		length := float64(m.Epoch.Length)
		w = Work{w.Samples * length, w.Passes*length + perEpoch}
	}
	return w
}

func reads(mode firstorder.Mode, role firstorder.Role, input int) bool {
	return slices.ContainsFunc(slices.Concat(mode.States, mode.Own, mode.Others), func(l firstorder.Linear) bool {
		return !l.At(role, input).IsZero()
	})
}

func moves(mode firstorder.Mode, point firstorder.Linear) bool {
	return !point.Only(firstorder.State) ||
		!point.Equal(point.Substitute(func(_ firstorder.Role, k int) firstorder.Linear { return mode.States[k] }))
}

// Speed returns −ln(1 − gap): by how much the logarithm of a squared error falls
// in an iteration or an epoch.
func Speed(gap exact.Number) float64 { return -math.Log1p(-gap.Float64()) }
