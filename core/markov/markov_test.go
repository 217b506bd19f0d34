package markov_test

import (
	"fmt"
	"math"
	"testing"

	"github.com/lurie-toolbox/lurie/core/markov"
)

// halving is x ← x − x/2 + 1 at one node, written as the term 1 × (−x/2 + 1).
func halving() *markov.System {
	return &markov.System{
		Blocks: 1, Width: 1, X0: []float64{0}, Vectors: []float64{1}, Start: []float64{1},
		Edges: []markov.Edge{{Probability: 1, Terms: []markov.Term{{U: []markov.Part{{Scale: 1}}, V: []markov.Part{{Scale: -0.5}}, C: 1}}}},
	}
}

func ExampleSystem_Validate() {
	s := halving()
	fmt.Println(s.Validate())
	s.Edges[0].Probability = 0.9
	fmt.Println(s.Validate())
	// Output:
	// <nil>
	// jump system: the probabilities out of node 0 sum to 0.9
}

func TestMalformedSystemsAreRefused(t *testing.T) {
	one := []float64{1}
	for name, spoil := range map[string]func(*markov.System){
		"no width":     func(s *markov.System) { s.Width = 0 },
		"short x0":     func(s *markov.System) { s.Blocks = 2 },
		"shared":       func(s *markov.System) { s.Shared = []float64{1, 2} },
		"NaN vector":   func(s *markov.System) { s.Vectors[0] = math.NaN() },
		"no start":     func(s *markov.System) { s.Start = nil },
		"no edges":     func(s *markov.System) { s.Edges = nil },
		"NaN chance":   func(s *markov.System) { s.Edges[0].Probability = math.NaN() },
		"to nowhere":   func(s *markov.System) { s.Edges[0].To = 1 },
		"from nowhere": func(s *markov.System) { s.Edges[0].From = -1 },
		"block":        func(s *markov.System) { s.Edges[0].Terms[0].U[0].Block = 1 },
		"vector":       func(s *markov.System) { s.Edges[0].Terms[0].V[0].Vector = 1 },
		"empty hub":    func(s *markov.System) { s.Hubs = []markov.Hub{{}} },
		"hub to a hub": func(s *markov.System) { s.Hubs = []markov.Hub{{Nodes: []int{1}, Probabilities: one}} },
		"empty target": func(s *markov.System) { s.Target = &markov.Target{} },
		"ratios": func(s *markov.System) {
			s.Target = &markov.Target{Features: []int{0}, Ratios: []float64{2}, Rewards: one}
		},
	} {
		s := halving()
		if spoil(s); s.Validate() == nil {
			t.Errorf("%s: accepted", name)
		}
	}
}
