package input

import (
	"cmp"
	"slices"
)

// Absorbing returns m with edges out of every state: each action in a terminal
// state stays there, with reward 0.
func (m *MDP) Absorbing() *MDP {
	closed := *m
	closed.Edges = slices.Clip(m.Edges)
	for state, terminal := range m.Terminal {
		for action := 0; terminal && action < m.Actions; action++ {
			closed.Edges = append(closed.Edges, Edge{State: state, Action: action, Next: state, Probability: 1})
		}
	}
	if len(closed.Edges) > len(m.Edges) {
		slices.SortStableFunc(closed.Edges, func(a, b Edge) int { return cmp.Compare(a.State, b.State) })
	}
	return &closed
}
