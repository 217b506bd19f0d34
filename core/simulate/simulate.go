// Package simulate executes descriptions: a first-order method on data, and a
// Markov jump system by Monte Carlo. It knows no method by name.
//
// A first-order step replaces each variable by a linear function of the old ones and of
// its oracles' answers. On a row aᵢ a term's answer at v is s·aᵢ + λv for one number s,
// so each rule is a weighted sum of stored vectors and aᵢ. A table's mean is a variable
// of its own: with b rows in a batch,
//
//	Ȳ⁺ = K(Ȳ) + (b/n)·avg(H − K(Yᵢ)),
//
// where H is the rule for row i and K that for the others. So a step costs
// O(features) whatever n is, unless it asks about all terms at a new point.
//
// Two savings follow from the rules alone. A table whose rows only ever take multiples of
// their own aᵢ holds one number for each. And where a step moves only one variable outside
// the row's entries, its cost is that of the entries: see lazy.go.
//
// Each run draws from a stream that depends only on the seed and on its number, and
// results are added in order, so they are the same on any number of cores.
package simulate

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
	"github.com/lurie-toolbox/lurie/core/regression"
)

// MaxRecords is the most epochs at which a run is measured, after its start.
const MaxRecords = 1000

// Settings say how a method is run on data.
type Settings struct {
	Epochs, Runs int
	Seed         uint64
	// Memory is how many bytes the runs may take at once; 0 sets no limit.
	Memory uint64
	// Observe, if set, is told the share of the work done, from any goroutine.
	Observe func(done float64)
}

// A Record is a run, or the mean of the runs, at the end of an epoch. The figures
// of a run that has overflowed are +Inf.
type Record struct {
	Epoch       int
	Steps       int64
	Evaluations float64 // of one term's gradient
	Objective   float64 // g at the output
	Distance    float64 // |output − x*|²
}

// Curves are the records of each run, and their means.
type Curves struct {
	Runs [][]Record
	Mean []Record
	// TimeStep is the length of a Runge–Kutta step, if the method is a flow.
	TimeStep float64
}

// A MemoryError says that one run needs more bytes than Settings allow.
type MemoryError struct{ Bytes float64 }

func (e *MemoryError) Error() string { return fmt.Sprintf("a run needs %.3g bytes", e.Bytes) }

// Together returns how many runs fit in memory at once, or a [*MemoryError] if none does.
func (p *Program) Together(s Settings) (int, error) {
	// Each register has a spare, and a full gradient the point that it was taken at.
	vectors := 3*p.registers + p.batch*len(p.method.Tables)
	bytes := 8 * (float64(vectors)*float64(p.problem.Rows.Width) + float64(p.stride)*float64(p.problem.Rows.Count))
	switch {
	case s.Memory == 0:
		return s.Runs, nil
	case bytes > float64(s.Memory):
		return 0, &MemoryError{bytes}
	}
	return int(float64(s.Memory) / bytes), nil
}

// stepsPerEpoch returns as many steps as read n terms, for a method that reads single ones, and otherwise 1.
func (p *Program) stepsPerEpoch() int {
	if p.method.Draws() || slices.ContainsFunc(p.parts, func(part regression.Part) bool { return part.Term != nil }) {
		return (p.problem.Rows.Count + p.batch - 1) / p.batch
	}
	return 1
}

// Run makes the method's start from x₀ = 0, and measures its runs against the problem's minimiser.
func (p *Program) Run(ctx context.Context, minimizer []float64, s Settings) (*Curves, error) {
	together, err := p.Together(s)
	if err != nil {
		return nil, err
	}
	curves := &Curves{Runs: make([][]Record, s.Runs), TimeStep: p.timeStep}
	plan := p.plan(s.Epochs)
	var done atomic.Int64
	tick := func() {
		if s.Observe != nil {
			s.Observe(float64(done.Add(1)) / float64(s.Runs*len(plan)))
		}
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	parallel.For(s.Runs, (s.Runs-1)/together+1, func(from, to int) {
		for run := from; run < to && ctx.Err() == nil; run++ {
			curves.Runs[run] = newMachine(ctx, stop, p, stream(s.Seed, run)).follow(plan, minimizer, tick)
		}
	})
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	curves.Mean = plan
	for _, run := range curves.Runs {
		for k, r := range run {
			plan[k].Evaluations += r.Evaluations
			plan[k].Objective += r.Objective
			plan[k].Distance += r.Distance
		}
	}
	for k, runs := 0, float64(s.Runs); k < len(plan); k++ {
		plan[k].Evaluations, plan[k].Objective, plan[k].Distance = plan[k].Evaluations/runs, plan[k].Objective/runs, plan[k].Distance/runs
	}
	return curves, nil
}

// plan returns empty records for the epochs to measure. A horizon ends the run.
func (p *Program) plan(epochs int) []Record {
	length := int64(p.stepsPerEpoch())
	last := int64(epochs) * length
	if p.method.Schedule == firstorder.Horizon {
		last = min(last, int64(p.method.Horizon))
		epochs = int((last + length - 1) / length)
	}
	var plan []Record
	for epoch := 0; epoch < epochs; epoch += (epochs-1)/MaxRecords + 1 {
		plan = append(plan, Record{Epoch: epoch, Steps: int64(epoch) * length})
	}
	return append(plan, Record{Epoch: epochs, Steps: last})
}

// follow takes the steps of a plan, and returns it filled in.
func (m *machine) follow(plan []Record, minimizer []float64, tick func()) []Record {
	records, overflowed := slices.Clone(plan), false
	for k := range records {
		r := &records[k]
		if !overflowed {
			if m.advanceTo(r.Steps); m.ctx.Err() != nil {
				return nil
			}
			x := m.estimate()
			r.Objective, r.Distance = m.problem.Objective(x), math.Pow(floats.Distance(x, minimizer, 2), 2)
			overflowed = !(r.Objective+r.Distance <= math.MaxFloat64)
		}
		if r.Evaluations = float64(m.evaluations); overflowed {
			r.Objective, r.Distance = math.Inf(1), math.Inf(1)
		}
		tick()
	}
	return records
}

func stream(seed uint64, run int) *rand.Rand {
	var key [32]byte
	binary.LittleEndian.PutUint64(key[:], seed)
	binary.LittleEndian.PutUint64(key[8:], uint64(run))
	return rand.New(rand.NewChaCha8(key))
}

// A law holds the running sums of some probabilities.
type law []float64

func newLaw(probabilities []float64) law {
	return floats.CumSum(make([]float64, len(probabilities)), probabilities)
}

// draw never returns an outcome of probability 0.
func (l law) draw(random *rand.Rand) int {
	if len(l) == 1 {
		return 0
	}
	k, _ := slices.BinarySearch(l, (1-random.Float64())*l[len(l)-1])
	return k
}
