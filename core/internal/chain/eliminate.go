package chain

import (
	"container/heap"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

const (
	// Elimination is given up past this many stored or touched arcs: about 400 MB, or some seconds.
	mostFill, mostWork = 10_000_000, 3_000_000_000
	// leastRate keeps an arc from vanishing by underflow, which would split a class.
	leastRate = 1e-290
)

var errTooDense = errors.New("eliminating the chain's states makes too many links")

// Factors solve the balance equations of a flow along arcs that leaks at vertices:
//
//	(leak_t + Σ_u rate_tu) x_t − Σ_s rate_st x_s = b_t
//
// Each pivot is a sum of what leaves its vertex, as in the method of Grassmann, Taksar and
// Heyman. Nothing is subtracted, so a rate of 1e-15 beside one of 1 keeps its digits.
type factors struct {
	order   []int
	pivots  []float64 // 0 at the last vertex of a class that does not leak
	earlier []Arcs    // the shares of eliminated vertices that pass to each vertex
	later   []Arcs    // the rates into each vertex from those still there at its turn
}

// An elimination removes vertices one by one, the one that makes fewest new arcs first.
type elimination struct {
	factors
	out        []Arcs
	in         [][]int32 // may list vertices that are gone
	inCount    []int
	leak       []float64
	gone       []bool
	position   []int // in the row being updated, counted from 1
	given      []int // the order, or nil to choose it from the queue
	queue      queue
	fill, work int
}

// eliminate factors a graph without loops or parallel arcs, and takes over leak. Finding the order is
// half of the work, so it may be given that of a like graph, if every vertex leads to a leak.
func eliminate(ctx context.Context, graph []Arcs, leak []float64, order []int, fillLimit, workLimit int) (*factors, error) {
	n := len(graph)
	e := &elimination{
		factors: factors{pivots: make([]float64, n), earlier: make([]Arcs, n), later: make([]Arcs, n)},
		out:     make([]Arcs, n), in: make([][]int32, n), inCount: make([]int, n),
		given: order, leak: leak, gone: make([]bool, n), position: make([]int, n),
	}
	for v, arcs := range reverse(graph) {
		e.out[v] = Arcs{slices.Clone(graph[v].Ends), slices.Clone(graph[v].Weights)}
		e.in[v], e.inCount[v] = arcs.Ends, len(arcs.Ends)
		e.enqueue(v)
	}
	for len(e.order) < n {
		if e.remove(e.next()); e.fill > min(fillLimit, mostFill) || e.work > workLimit {
			return nil, errTooDense
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return &e.factors, nil
}

func (e *elimination) next() int {
	if e.given != nil {
		return e.given[len(e.order)]
	}
	for {
		if c := heap.Pop(&e.queue).(candidate); !e.gone[c.vertex] && c.cost == e.cost(c.vertex) {
			return c.vertex
		}
	}
}

func (e *elimination) cost(v int) int {
	if len(e.out[v].Ends) == 0 && e.leak[v] == 0 {
		return math.MaxInt // nothing can pass through it, so it has to wait for all that leads to it
	}
	return len(e.out[v].Ends) * e.inCount[v]
}

func (e *elimination) enqueue(v int) {
	if e.given == nil {
		heap.Push(&e.queue, candidate{e.cost(v), v})
	}
}

func (e *elimination) remove(k int) {
	shares := e.out[k]
	pivot := e.leak[k] + floats.Sum(shares.Weights)
	for j := range shares.Weights {
		shares.Weights[j] /= pivot
	}
	e.order, e.pivots[k], e.gone[k] = append(e.order, k), pivot, true
	for _, i := range e.in[k] {
		if !e.gone[i] {
			rate := e.bypass(int(i), k)
			e.later[k].add(int(i), rate)
			e.leak[i] += rate * (e.leak[k] / pivot)
		}
	}
	for j, end := range shares.Ends {
		e.earlier[end].add(k, shares.Weights[j])
		e.inCount[end]--
		e.enqueue(int(end))
	}
	for _, i := range e.later[k].Ends {
		e.enqueue(int(i))
	}
	e.out[k], e.in[k] = Arcs{}, nil
}

// bypass replaces the arc from i to k by arcs to where k leads, and returns its rate.
func (e *elimination) bypass(i, k int) float64 {
	row, shares := &e.out[i], e.out[k]
	at, last := slices.Index(row.Ends, int32(k)), len(row.Ends)-1
	rate := row.Weights[at]
	row.Ends[at], row.Weights[at] = row.Ends[last], row.Weights[last]
	row.Ends, row.Weights = row.Ends[:last], row.Weights[:last]
	for j, end := range row.Ends {
		e.position[end] = j + 1
	}
	for j, end := range shares.Ends {
		if at := e.position[end]; at > 0 {
			row.Weights[at-1] += rate * shares.Weights[j]
		} else if int(end) != i {
			row.add(int(end), max(rate*shares.Weights[j], leastRate))
			e.in[end] = append(e.in[end], int32(i))
			e.inCount[end]++
			e.fill++
		}
	}
	for _, end := range row.Ends {
		e.position[end] = 0
	}
	e.work += len(row.Ends) + len(shares.Ends)
	return rate
}

// solve overwrites columns [from, to) of b, which has a row for each vertex, with x.
func (f *factors) solve(b [][]float64, from, to int) {
	for _, k := range f.order {
		f.earlier[k].Gather(b[k][from:to], b, from)
	}
	for _, k := range slices.Backward(f.order) {
		f.later[k].Gather(b[k][from:to], b, from)
		floats.Scale(1/f.pivots[k], b[k][from:to])
	}
}

// solveTransposed does the same with the solution of (leak_s + Σ_t rate_st) x_s − Σ_t rate_st x_t = b_s.
func (f *factors) solveTransposed(b [][]float64, from, to int) {
	scatter := func(arcs Arcs, amount []float64) {
		for j, end := range arcs.Ends {
			kernel.Axpy(arcs.Weights[j], amount, b[end][from:to])
		}
	}
	for _, k := range f.order {
		floats.Scale(1/f.pivots[k], b[k][from:to])
		scatter(f.later[k], b[k][from:to])
	}
	for _, k := range slices.Backward(f.order) {
		scatter(f.earlier[k], b[k][from:to])
	}
}

type candidate struct{ cost, vertex int }

// A queue is a heap of candidates. An entry whose cost is out of date is skipped when it comes up.
type queue []candidate

func (q queue) Len() int      { return len(q) }
func (q queue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *queue) Push(x any)   { *q = append(*q, x.(candidate)) }

func (q queue) Less(i, j int) bool {
	return q[i].cost < q[j].cost || q[i].cost == q[j].cost && q[i].vertex < q[j].vertex
}

func (q *queue) Pop() any {
	last := (*q)[len(*q)-1]
	*q = (*q)[:len(*q)-1]
	return last
}
