package learn

import (
	"math"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/markov"
)

// laws hold an alias table for each node, each hub and then the start.
type laws struct {
	kernel.Chain
	hubs  uint32 // the cell at which their tables begin
	start kernel.Node
}

func newLaws(s *markov.System) *laws {
	first := s.FirstEdges()
	var nodes []kernel.Node
	for v := range s.Nodes() {
		nodes = append(nodes, kernel.Node{First: uint32(first[v]), Count: uint32(first[v+1] - first[v])})
	}
	l := &laws{hubs: uint32(len(s.Edges))}
	next := l.hubs
	for _, hub := range s.Hubs {
		nodes = append(nodes, kernel.Node{First: next, Count: uint32(len(hub.Nodes))})
		next += uint32(len(hub.Nodes))
	}
	l.start = kernel.Node{First: next, Count: uint32(s.Nodes())}

	var chances []float64
	for v := range s.Nodes() {
		chances = chances[:0]
		for _, e := range s.Edges[first[v]:first[v+1]] {
			chances = append(chances, e.Probability)
		}
		l.add(chances, func(i int) kernel.Outcome {
			return kernel.Outcome{To: nodes[s.Edges[first[v]+i].To], Edge: int32(first[v] + i)}
		})
	}
	for _, hub := range s.Hubs {
		l.add(hub.Probabilities, func(i int) kernel.Outcome { return kernel.Outcome{To: nodes[hub.Nodes[i]]} })
	}
	l.add(s.Start, func(i int) kernel.Outcome { return kernel.Outcome{To: nodes[i]} })
	return l
}

func (l *laws) add(chances []float64, of func(int) kernel.Outcome) {
	first, sum := len(l.Chain), 0.0
	for _, p := range chances {
		sum += p
	}
	var short, tall []int
	heights := make([]float64, len(chances))
	for i, p := range chances {
		l.Chain = append(l.Chain, kernel.Cell{Outcomes: [2]kernel.Outcome{of(i), of(i)}})
		if heights[i] = p / sum * float64(len(chances)); heights[i] < 1 {
			short = append(short, i)
		} else {
			tall = append(tall, i)
		}
	}
	for len(short) > 0 && len(tall) > 0 {
		i, donor := short[len(short)-1], tall[len(tall)-1]
		short = short[:len(short)-1]
		c := &l.Chain[first+i]
		c.Threshold, c.Outcomes[0] = uint64(math.Ldexp(heights[i], 63))<<1, of(donor)
		if heights[donor] = heights[donor] + heights[i] - 1; heights[donor] < 1 {
			tall, short = tall[:len(tall)-1], append(short, donor)
		}
	}
}
