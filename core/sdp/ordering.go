package sdp

import (
	"container/heap"
	"slices"
)

// A front is a dense piece of the sparse QR factorisation. It stacks the rows
// of some blocks and what earlier fronts left, and eliminates its first columns.
type front struct {
	columns  []int32 // unknowns
	pivots   int     // how many of them no later front touches
	blocks   []int
	children []int // earlier fronts
	rows     int
	r        []float64 // the triangular factor, by rows, of order len(columns)
}

// An ordering groups the blocks into fronts by the minimum degree rule. A
// clique is a set of unknowns that share rows: first a block's, later a front's.
type ordering struct {
	m       *model
	cliques [][]int32 // the blocks, then what each front left; nil once it is in a front
	within  [][]int32 // the cliques of each unknown
	done    []bool
	mark    []int // mark[i] == stamp says that unknown i is in the set at hand
	stamp   int
	budget  int // visits to members of cliques that are left
	fronts  []front
}

// A sparse pattern is ordered in a few visits for each member of a clique. One
// that needs more than these has filled in.
const visitsEach, spareVisits = 50, 20_000_000

// planFronts orders the elimination. touched lists the unknowns of each block,
// and is nil for a block that needs no rows. It gives up, and returns nil, once
// the factors would pass the limit on memory or plainly are not sparse.
func planFronts(m *model, touched [][]int32) []front {
	o := ordering{
		m: m, budget: spareVisits, cliques: slices.Clone(touched),
		within: make([][]int32, m.unknowns), done: make([]bool, m.unknowns), mark: make([]int, m.unknowns),
	}
	queue := make(degreeQueue, m.unknowns)
	for c, clique := range touched {
		o.budget += visitsEach * len(clique)
		for _, i := range clique {
			o.within[i] = append(o.within[i], int32(c))
			queue[i].degree = max(queue[i].degree, len(clique))
		}
	}
	for i := range queue {
		queue[i].unknown = int32(i)
	}
	heap.Init(&queue)
	var columns []int32
	cells := 0.0
	for len(queue) > 0 {
		// Degrees in the queue are guesses, put right when they come to the top.
		i := queue[0].unknown
		if o.budget < 0 {
			return nil
		}
		if o.done[i] {
			heap.Pop(&queue)
			continue
		}
		if columns = o.neighbours(columns[:0], i); len(columns) > queue[0].degree {
			queue[0].degree = len(columns)
			heap.Fix(&queue, 0)
			continue
		}
		if cells += float64(len(columns)) * float64(len(columns)); cells > maxFactorCells {
			return nil
		}
		left := o.eliminate(columns)
		for _, j := range left {
			heap.Push(&queue, candidate{j, len(left)})
		}
	}
	return o.fronts
}

// neighbours marks and lists the unknowns that share a clique with i.
func (o *ordering) neighbours(set []int32, i int32) []int32 {
	o.stamp++
	o.mark[i], set = o.stamp, append(set, i)
	for _, c := range o.within[i] {
		o.budget -= len(o.cliques[c])
		for _, j := range o.cliques[c] {
			if o.mark[j] != o.stamp {
				o.mark[j], set = o.stamp, append(set, j)
			}
		}
	}
	return set
}

// eliminate makes a front of the marked unknowns and of every clique among them.
func (o *ordering) eliminate(columns []int32) (left []int32) {
	f := front{columns: make([]int32, 0, len(columns))}
	outside := func(j int32) bool { return o.mark[j] != o.stamp }
	for _, i := range columns {
		o.within[i] = slices.DeleteFunc(o.within[i], func(c int32) bool {
			if o.cliques[c] != nil && !slices.ContainsFunc(o.cliques[c], outside) {
				o.assemble(&f, int(c))
			}
			return o.cliques[c] == nil
		})
		if len(o.within[i]) == 0 {
			f.columns, o.done[i] = append(f.columns, i), true
		} else {
			left = append(left, i)
			o.within[i] = append(o.within[i], int32(len(o.cliques)))
		}
	}
	f.pivots, f.columns = len(f.columns), append(f.columns, left...)
	o.cliques, o.fronts = append(o.cliques, left), append(o.fronts, f)
	return left
}

func (o *ordering) assemble(f *front, c int) {
	if blocks := len(o.m.spans); c < blocks {
		f.blocks = append(f.blocks, c)
		f.rows += o.m.spans[c].size * o.m.spans[c].size
	} else {
		f.children = append(f.children, c-blocks)
		f.rows += len(o.cliques[c])
	}
	o.cliques[c] = nil
}

type candidate struct {
	unknown int32
	degree  int
}

type degreeQueue []candidate

func (q degreeQueue) Len() int      { return len(q) }
func (q degreeQueue) Swap(i, j int) { q[i], q[j] = q[j], q[i] }
func (q *degreeQueue) Push(c any)   { *q = append(*q, c.(candidate)) }

func (q degreeQueue) Less(i, j int) bool {
	return q[i].degree < q[j].degree || q[i].degree == q[j].degree && q[i].unknown < q[j].unknown
}

// Pop returns nothing, as the caller has read the first candidate already.
func (q *degreeQueue) Pop() any {
	*q = (*q)[:len(*q)-1]
	return nil
}
