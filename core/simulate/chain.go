package simulate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
	"github.com/lurie-toolbox/lurie/core/markov"
)

// ChainSettings say how a Markov jump system is sampled.
type ChainSettings struct {
	Steps []int64 // at which to measure, increasing
	Runs  int
	Seed  uint64
	// Observe, if set, is told the share of the work done, from any goroutine.
	Observe func(done float64)
}

// An Estimate is the mean over the runs of |θ − θ*|² at one step. It is not finite if a run overflowed.
type Estimate struct {
	Step          int64
	MSE           float64
	StandardError float64 // NaN for a single run
}

// batches is how many partial sums the runs are cut into, whatever the number of cores.
const batches = 64

// OnChain samples a system by Monte Carlo, and measures θ against target.
func OnChain(ctx context.Context, system *markov.System, target []float64, s ChainSettings) ([]Estimate, error) {
	c, size := newChain(system), (s.Runs-1)/batches+1
	parts := make([][]tally, (s.Runs-1)/size+1)
	var done atomic.Int64
	parallel.For(s.Runs, size, func(from, to int) {
		part := make([]tally, len(s.Steps))
		for run := from; run < to && ctx.Err() == nil; run++ {
			c.walk(ctx, stream(s.Seed, run), s.Steps, func(k int, theta []float64) {
				distance := floats.Distance(theta, target, 2)
				part[k].merge(tally{count: 1, mean: distance * distance})
			})
			if s.Observe != nil {
				s.Observe(float64(done.Add(1)) / float64(s.Runs))
			}
		}
		parts[from/size] = part
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	estimates := make([]Estimate, len(s.Steps))
	for k, step := range s.Steps {
		var all tally
		for _, part := range parts {
			all.merge(part[k])
		}
		estimates[k] = Estimate{step, all.mean, math.Sqrt(all.scatter / (all.count * (all.count - 1)))}
	}
	return estimates, nil
}

// A tally is a mean with the sum of squared deviations from it.
type tally struct{ count, mean, scatter float64 }

func (t *tally) merge(other tally) {
	total, difference := t.count+other.count, other.mean-t.mean
	t.scatter += other.scatter + t.count*other.count/total*difference*difference
	t.count, t.mean = total, t.mean+difference*(other.count/total)
}

// A chain is a system with its laws ready to draw from.
type chain struct {
	*markov.System
	start     law
	out, hubs []law
	edges     [][]markov.Edge // out of each node
}

func newChain(s *markov.System) *chain {
	c := &chain{System: s, start: newLaw(s.Start), edges: make([][]markov.Edge, s.Nodes())}
	probabilities := make([][]float64, s.Nodes())
	for _, e := range s.Edges {
		c.edges[e.From], probabilities[e.From] = append(c.edges[e.From], e), append(probabilities[e.From], e.Probability)
	}
	for _, p := range probabilities {
		c.out = append(c.out, newLaw(p))
	}
	for _, hub := range s.Hubs {
		c.hubs = append(c.hubs, newLaw(hub.Probabilities))
	}
	return c
}

// walk follows one run, and calls measure at each of the steps.
func (c *chain) walk(ctx context.Context, random *rand.Rand, steps []int64, measure func(k int, theta []float64)) {
	w := walker{System: c.System, x: slices.Clone(c.X0), old: make([]float64, c.Dim())}
	node, time := c.start.draw(random), int64(0)
	for k, step := range steps {
		for ; time < step; time++ {
			if time%stepsPerCheck == 0 && ctx.Err() != nil {
				return
			}
			edge := &c.edges[node][c.out[node].draw(random)]
			w.cross(edge)
			if node = edge.To; node >= c.Nodes() {
				hub := node - c.Nodes()
				node = c.Hubs[hub].Nodes[c.hubs[hub].draw(random)]
			}
		}
		measure(k, w.x[:c.Width])
	}
}

type walker struct {
	*markov.System
	x, old, scales []float64
}

func (w *walker) cross(edge *markov.Edge) {
	block := func(x []float64, b int) []float64 { return x[b*w.Width : (b+1)*w.Width] }
	w.scales = w.scales[:0]
	for k := range edge.Terms {
		scale := edge.Terms[k].C
		for _, part := range edge.Terms[k].V {
			scale += part.Scale * kernel.Dot(w.Vector(int(part.Vector)), block(w.x, int(part.Block)))
		}
		w.scales = append(w.scales, scale)
	}
	if w.Shared != nil {
		copy(w.old, w.x)
		for k, weight := range w.Shared {
			if weight != 0 {
				kernel.Axpy(weight, block(w.old, k%w.Blocks), block(w.x, k/w.Blocks))
			}
		}
	}
	for k, scale := range w.scales {
		for _, part := range edge.Terms[k].U {
			kernel.Axpy(scale*part.Scale, w.Vector(int(part.Vector)), block(w.x, int(part.Block)))
		}
	}
}
