package jump

import (
	"fmt"

	"github.com/lurie-toolbox/lurie/core/markov"
)

// A Mode is the step x ← x + Delta x + G, after which the next mode is drawn from Next.
type Mode struct {
	Delta []float64 // [n][n]
	G     []float64 // [n]
	Next  []float64 // a probability for each mode
}

// Switch describes a system that starts at x0, in a mode drawn from start.
func (b *Builder) Switch(x0, start []float64, modes []Mode) {
	n := len(x0)
	s := &markov.System{Width: n, X0: x0, Start: start, Vectors: identity(n)}
	b.begin(s)
	for i, mode := range modes {
		if len(mode.Delta) != n*n || len(mode.G) != n || len(mode.Next) != len(modes) || len(start) != len(modes) {
			b.fail(fmt.Errorf("jump: mode %d does not fit %d modes of dimension %d", i, len(start), n))
			return
		}
		// Delta is the sum over its rows of (unit vector) × (row).
		terms := make([]markov.Term, n)
		for row := range terms {
			terms[row] = markov.Term{
				U: keep(&b.parts, markov.Part{Vector: int32(row), Scale: 1}),
				V: keep(&b.parts, markov.Part{Vector: int32((i+1)*n + row), Scale: 1}),
				C: mode.G[row],
			}
		}
		s.Vectors = append(s.Vectors, mode.Delta...)
		s.Edges = append(s.Edges, markov.Edge{From: i, To: len(modes) + i, Probability: 1, Terms: terms})
		s.Hubs = append(s.Hubs, hub(mode.Next))
	}
}

func identity(n int) []float64 {
	m := make([]float64, n*n)
	for i := range n {
		m[i*n+i] = 1
	}
	return m
}
