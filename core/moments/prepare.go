package moments

import (
	"slices"

	"github.com/dustin/go-humanize"

	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/moments/internal/dense"
)

const (
	// MaxDim bounds the length of x. The work on the average step is its cube, and is not spread over cores.
	MaxDim = 1500

	// The Krylov vectors of a model take basisBytes, within these counts. The
	// budget is fixed, so that results do not depend on the machine's memory.
	basisBytes, leastVectors, mostVectors = 500 << 20, 15, 200
	// spareVectors are those in use beside a basis: states, right sides and residuals.
	spareVectors = 8
)

// basisLength returns how many vectors of the given length a Krylov method may keep.
func basisLength(length int) int { return min(max(basisBytes/(8*length), leastVectors), mostVectors) }

// checkSize refuses a system that is too large, before any memory is taken for it.
func checkSize(s *markov.System, settings Settings) error {
	nodes, width, terms := s.Nodes(), s.Width, 0
	if settings.IID {
		nodes = 1
	}
	if s.Centre {
		width = min(width, len(usedVectors(s)))
	}
	for _, e := range s.Edges {
		terms += len(e.Terms)
	}
	dim := s.Blocks * width
	length := (nodes + 1) * dense.Triangle(dim+1)
	vectors := max(basisLength(length), leastOuterVectors+leastInnerVectors) + spareVectors
	need := 8 * (float64(vectors)*float64(length) + 4*float64(terms)*float64(padded(dim+1)) + 2*float64(len(s.Hubs))*float64(dense.Triangle(dim+1)))
	if settings.Memory > 0 && need > float64(settings.Memory) {
		return refuse("the second moments of %d weights at %d states need about %s of memory, and there is %s; use fewer features or states, or iid sampling",
			dim, nodes, humanize.SIWithDigits(need, 1, "B"), humanize.SIWithDigits(float64(settings.Memory), 1, "B"))
	}
	if dim > MaxDim {
		return refuse("%d weights are past the limit of %d; use fewer features", dim, MaxDim)
	}
	if s.Width > maxReported/s.Width {
		return refuse("the covariance of %d weights is past the limit of %d numbers; use fewer features", s.Width, maxReported)
	}
	return nil
}

// reachable returns the part of s that has a chance of being visited.
func reachable(s *markov.System) *markov.System {
	number := numberReached(s)
	r := *s
	r.Start, r.Edges, r.Hubs = nil, make([]markov.Edge, 0, len(s.Edges)), nil
	if s.Target != nil {
		r.Target = &markov.Target{Discount: s.Target.Discount}
	}
	for v, p := range s.Start {
		if number[v] < 0 {
			continue
		}
		if r.Start = append(r.Start, p); s.Target != nil {
			r.Target.Features = append(r.Target.Features, s.Target.Features[v])
		}
	}
	for i, e := range s.Edges {
		if number[e.From] < 0 || e.Probability == 0 {
			continue
		}
		e.From, e.To = number[e.From], number[e.To]
		if r.Edges = append(r.Edges, e); s.Target != nil {
			r.Target.Ratios = append(r.Target.Ratios, s.Target.Ratios[i])
			r.Target.Rewards = append(r.Target.Rewards, s.Target.Rewards[i])
		}
	}
	for h, hub := range s.Hubs {
		if number[s.Nodes()+h] < 0 {
			continue
		}
		var kept markov.Hub
		for i, p := range hub.Probabilities {
			if p > 0 {
				kept.Nodes, kept.Probabilities = append(kept.Nodes, number[hub.Nodes[i]]), append(kept.Probabilities, p)
			}
		}
		r.Hubs = append(r.Hubs, kept)
	}
	return &r
}

// numberReached numbers in order the nodes and hubs that can be reached, and gives the others −1.
func numberReached(s *markov.System) []int {
	number := slices.Repeat([]int{-1}, s.Nodes()+len(s.Hubs))
	var pending []int
	reach := func(v int, probability float64) {
		if probability > 0 && number[v] < 0 {
			number[v], pending = 0, append(pending, v)
		}
	}
	for v, p := range s.Start {
		reach(v, p)
	}
	first := firstEdges(s)
	for i := 0; i < len(pending); i++ {
		if v := pending[i]; v < s.Nodes() {
			for _, e := range s.Edges[first[v]:first[v+1]] {
				reach(e.To, e.Probability)
			}
		} else {
			hub := s.Hubs[v-s.Nodes()]
			for j, node := range hub.Nodes {
				reach(node, hub.Probabilities[j])
			}
		}
	}
	slices.Sort(pending)
	for i, v := range pending {
		number[v] = i
	}
	return number
}

// firstEdges returns where the edges of each node begin, and then their number.
func firstEdges(s *markov.System) []int {
	first := make([]int, s.Nodes()+1)
	for i, e := range s.Edges {
		first[e.From+1] = i + 1
	}
	return first
}

// sample returns s, or under IID sampling one node with a loop for each edge that is taken in the long run.
func (m *Model) sample(s *markov.System) *markov.System {
	if !m.settings.IID {
		return s
	}
	one := *s
	one.Start, one.Edges, one.Hubs, one.Target = []float64{1}, nil, nil, nil
	for _, e := range s.Edges {
		if p := m.givenChain.Pi[e.From] * e.Probability; p > 0 {
			one.Edges = append(one.Edges, markov.Edge{Probability: p, Terms: e.Terms})
		}
	}
	return &one
}
