// Package chain analyses the Markov chain of a jump system: its classes, periods,
// long-run law and mixing rate, and linear systems in its transition matrix.
//
// The vertices of a chain are its nodes and then its hubs, which take no time to pass.
package chain

import (
	"context"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
	"github.com/lurie-toolbox/lurie/core/markov"
)

// Arcs are weighted links to or from other vertices, in order of those.
type Arcs struct {
	Ends    []int32
	Weights []float64
}

// add links to end, or adds to the last link if that is the same.
func (a *Arcs) add(end int, weight float64) {
	if last := len(a.Ends) - 1; last >= 0 && int(a.Ends[last]) == end {
		a.Weights[last] += weight
		return
	}
	a.Ends, a.Weights = append(a.Ends, int32(end)), append(a.Weights, weight)
}

// Gather adds to dst the weighted sum of rows[end][from:].
func (a Arcs) Gather(dst []float64, rows [][]float64, from int) {
	var batch [8][]float64
	for at := 0; at < len(a.Ends); at += len(batch) {
		ends := a.Ends[at:min(at+len(batch), len(a.Ends))]
		for j, end := range ends {
			batch[j] = rows[end]
		}
		kernel.Combine(dst, a.Weights[at:at+len(ends)], batch[:], from)
	}
}

// From returns the arcs whose other end is first or later.
func (a Arcs) From(first int) Arcs {
	i, _ := slices.BinarySearch(a.Ends, int32(first))
	return Arcs{a.Ends[i:], a.Weights[i:]}
}

func (a Arcs) dot(x []float64) (sum float64) {
	weights := a.Weights[:len(a.Ends)]
	for j, end := range a.Ends {
		sum += weights[j] * x[end]
	}
	return sum
}

// reverse returns, for each vertex, the arcs of a graph that name it.
func reverse(graph []Arcs) []Arcs {
	counts, total := make([]int, len(graph)), 0
	for _, arcs := range graph {
		for _, end := range arcs.Ends {
			counts[end]++
		}
		total += len(arcs.Ends)
	}
	ends, weights, reversed := make([]int32, total), make([]float64, total), make([]Arcs, len(graph))
	for v, count := range counts {
		reversed[v], ends, weights = Arcs{ends[:0:count], weights[:0:count]}, ends[count:], weights[count:]
	}
	for v, arcs := range graph {
		for j, end := range arcs.Ends {
			reversed[end].add(v, arcs.Weights[j])
		}
	}
	return reversed
}

// A Chain is a Markov chain with its structure worked out.
type Chain struct {
	Nodes int
	In    []Arcs    // for each vertex, from the other vertices
	Leave []float64 // the chance of going to another vertex, summed without subtraction
	Pi    []float64 // the long-run share of time at each node

	Closed    int // the number of closed classes
	Transient int // the number of nodes outside them
	Period    int // the least common multiple of their periods
	// The period of a node's class and the node's place in that cycle; 1 and 0 if it is transient.
	Cycle, Phase []int

	out     []Arcs
	loops   []float64 // the chance of an edge from a vertex to itself
	class   []int     // of each vertex
	closed  []bool    // for each class
	arcs    int
	sweeps  int   // that iteration took to find Pi, a measure of how slowly the chain mixes
	order   []int // in which finding Pi eliminated the vertices, if it did
	decay   *float64
	solvers map[int]*Solver
	dense   bool // whether an elimination has already been given up
}

// New returns the chain of a system whose probabilities are positive and whose nodes can all be reached.
func New(ctx context.Context, s *markov.System) (*Chain, error) {
	vertices := s.Nodes() + len(s.Hubs)
	c := &Chain{Nodes: s.Nodes(), Leave: make([]float64, vertices), loops: make([]float64, vertices), solvers: map[int]*Solver{}}
	graph := make([]Arcs, vertices)
	link := func(from, to int, probability float64) {
		if from == to {
			c.loops[from] += probability
			return
		}
		graph[from].add(to, probability)
		c.Leave[from] += probability
		c.arcs++
	}
	for _, e := range s.Edges {
		link(e.From, e.To, e.Probability)
	}
	for h, hub := range s.Hubs {
		for i, node := range hub.Nodes {
			link(c.Nodes+h, node, hub.Probabilities[i])
		}
	}
	c.In = reverse(graph)
	c.out = reverse(c.In)
	c.findClasses()
	c.findPeriods()
	return c, c.findPi(ctx, s.Start)
}

// Episode returns the chain in which hubs pass nothing on. It has no long-run law.
func (c *Chain) Episode() *Chain {
	cut := *c
	cut.out, cut.Pi, cut.solvers = append(slices.Clone(c.out[:c.Nodes]), make([]Arcs, len(c.out)-c.Nodes)...), make([]float64, c.Nodes), map[int]*Solver{}
	cut.In, cut.sweeps = reverse(cut.out), max(c.sweeps, worthFactoring)
	return &cut
}

// Memory returns a rough number of steps for which the chain remembers its state.
func (c *Chain) Memory() float64 {
	if c.Period > 1 || c.sweeps >= slowSweeps {
		return math.Inf(1)
	}
	return float64(c.sweeps) / -math.Log(settled)
}

// Recurrent reports whether a vertex is in a closed class.
func (c *Chain) Recurrent(v int) bool { return c.closed[c.class[v]] }

// classes numbers the communicating classes of a graph, by Kosaraju's two searches.
func classes(in, out []Arcs) (class []int, count int) {
	seen := make([]bool, len(out))
	var order []int
	for v := range out {
		order = search(out, v, seen, order)
	}
	clear(seen)
	class = make([]int, len(out))
	for _, root := range slices.Backward(order) {
		if members := search(in, root, seen, nil); len(members) > 0 {
			for _, v := range members {
				class[v] = count
			}
			count++
		}
	}
	return class, count
}

// Uncouple zeroes the entries of a square matrix that lie on no cycle. That changes no
// eigenvalue, and breaks up the Jordan blocks that a sequence of like classes would make.
func Uncouple(a *sparse.Matrix) {
	out := make([]Arcs, a.Rows())
	for i := range out {
		out[i].Ends, out[i].Weights = a.Row(i)
	}
	class, _ := classes(reverse(out), out)
	for i, arcs := range out {
		for k, j := range arcs.Ends {
			if class[i] != class[j] {
				arcs.Weights[k] = 0
			}
		}
	}
}

func (c *Chain) findClasses() {
	class, count := classes(c.In, c.out)
	c.class, c.closed = class, slices.Repeat([]bool{true}, count)
	for v, arcs := range c.out {
		if slices.ContainsFunc(arcs.Ends, func(end int32) bool { return c.class[end] != c.class[v] }) {
			c.closed[c.class[v]] = false
		}
	}
}

// search appends the unseen vertices that root leads to, each after those that it leads to.
func search(graph []Arcs, root int, seen []bool, order []int) []int {
	if seen[root] {
		return order
	}
	type visit struct{ vertex, next int }
	seen[root] = true
	for stack := []visit{{root, 0}}; len(stack) > 0; {
		top := &stack[len(stack)-1]
		ends := graph[top.vertex].Ends
		if top.next == len(ends) {
			order, stack = append(order, top.vertex), stack[:len(stack)-1]
			continue
		}
		end := int(ends[top.next])
		if top.next++; !seen[end] {
			seen[end], stack = true, append(stack, visit{end, 0})
		}
	}
	return order
}

// findPeriods gives each vertex of a closed class a time at which it can be
// reached. The period divides the difference between any two such times.
func (c *Chain) findPeriods() {
	const longest = 1 << 52 // past any step that can be asked for
	c.Period, c.Cycle, c.Phase = 1, slices.Repeat([]int{1}, c.Nodes), make([]int, c.Nodes)
	time := make([]int, len(c.out)) // 0 until reached
	for root := range c.Nodes {
		if !c.Recurrent(root) {
			c.Transient++
		}
		if !c.Recurrent(root) || time[root] != 0 {
			continue
		}
		members, period := c.timeClass(root, time)
		for _, v := range members {
			if v < c.Nodes {
				c.Cycle[v], c.Phase[v] = period, time[v]%period
			}
		}
		c.Closed++
		c.Period = int(min(longest, float64(c.Period/gcd(c.Period, period))*float64(period)))
	}
}

func (c *Chain) timeClass(root int, time []int) (members []int, period int) {
	members, time[root] = []int{root}, 1
	for i := 0; i < len(members); i++ {
		v := members[i]
		arrival := time[v]
		if v < c.Nodes {
			arrival++
		}
		if c.loops[v] > 0 {
			period = 1
		}
		for _, end := range c.out[v].Ends {
			if time[end] == 0 {
				members, time[end] = append(members, int(end)), arrival
			}
			period = gcd(period, max(arrival-time[end], time[end]-arrival))
		}
	}
	return members, period
}

func gcd(a, b int) int {
	for b != 0 {
		a, b = b, a%b
	}
	return a
}
