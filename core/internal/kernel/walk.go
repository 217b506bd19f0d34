package kernel

import "math/bits"

// A SplitMix is the generator SplitMix64, which has no chain of dependence from one word to the next.
type SplitMix uint64

// Next returns a random word.
func (s *SplitMix) Next() uint64 {
	*s += 0x9e3779b97f4a7c15
	z := uint64(*s)
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// A Chain holds an alias table (Walker 1977) for each node of a Markov chain. A draw
// picks a cell, and one of its two outcomes, with one random word and no branch.
type Chain []Cell

// A Node is the place of its table in the chain, which saves each step a look-up.
type Node struct{ First, Count uint32 }

// A Cell is one of the equally likely parts of a table.
type Cell struct {
	Threshold uint64 // below which the second outcome is taken
	Outcomes  [2]Outcome
}

// An Outcome is an edge, and where it leads.
type Outcome struct {
	To   Node
	Edge int32
}

// Draw returns a random step from a node.
func (c Chain) Draw(from Node, random *SplitMix) Outcome {
	i, rest := bits.Mul64(random.Next(), uint64(from.Count))
	cell := &c[uint64(from.First)+i]
	_, below := bits.Sub64(rest, cell.Threshold, 0)
	return cell.Outcomes[below&1]
}

// MostWalkers is as many as a set of [Walkers] has bits.
const MostWalkers = 64

// Walkers are a set of them, with the first in the highest bit. A list would be slower,
// as the place of each entry would wait for the draws before it.
type Walkers uint64

// All yields the index of each walker, in order.
func (w Walkers) All(yield func(int) bool) {
	for w != 0 {
		r := bits.LeadingZeros64(uint64(w))
		if w &^= 1 << 63 >> r; !yield(r) {
			return
		}
	}
}

// Walk moves each of 1 to MostWalkers walkers by one draw, and records its edge. It returns
// those that are now at or beyond a given cell. It does not check that the nodes lie in the chain.
func (c Chain) Walk(at []Node, edges []int32, from uint32, random *SplitMix) Walkers {
	return walk(c, at, edges[:len(at)], from, random) << (MostWalkers - len(at))
}

func walkGo(c Chain, at []Node, edges []int32, from uint32, random *SplitMix) (beyond Walkers) {
	words := *random
	for r, node := range at {
		o := c.Draw(node, &words)
		_, within := bits.Sub64(uint64(o.To.First), uint64(from), 0)
		at[r], edges[r], beyond = o.To, o.Edge, beyond<<1|Walkers(1-within)
	}
	*random = words
	return beyond
}
