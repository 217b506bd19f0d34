package simulate

import (
	"context"
	"math"
	"math/rand/v2"
	"sync/atomic"

	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/meanfield"
	"github.com/lurie-toolbox/lurie/core/simulate/internal/learn"
)

// ChainSettings say how a Markov jump system is sampled.
type ChainSettings struct {
	Steps []int64 // at which to measure, increasing; episodes if the plan counts them
	Runs  int
	Seed  uint64
	Plan  markov.Plan
	// Measures are more functions of θ − target to average. One that is nil gives NaN.
	Measures []*meanfield.Quadratic
	// Observe, if set, is told the share of the work done, from any goroutine.
	Observe func(done float64)
}

// An Estimate is the mean over the runs of |θ − θ*|² at one step. It is not finite if a run overflowed.
type Estimate struct {
	Step          int64
	MSE           float64
	StandardError float64 // NaN for a single run
	// Measures has the same for each of the settings' measures. OfAverage has |θ − θ*|² and
	// then those measures for the average of θ, once the plan has begun one.
	Measures, OfAverage []Mean
}

// A Mean is an average over the runs.
type Mean struct{ Value, StandardError float64 }

// The runs are cut into a number of partial sums that does not depend on the cores: at
// most mostParts, with no more than mostTallies among them.
const mostParts, mostTallies = 64, 4_000_000

// OnChain samples a system by Monte Carlo, and measures θ against target.
func OnChain(ctx context.Context, system *markov.System, target []float64, s ChainSettings) ([]Estimate, error) {
	if len(s.Steps) == 0 {
		return nil, nil
	}
	const leastBatches = 4
	program, gauges := learn.Compile(system, s.Plan), newGauges(s.Measures)
	each := 2 * (1 + len(gauges)) // tallies for a step: of θ, and of its average
	lanes := min(program.Lanes(), (s.Runs-1)/leastBatches+1)
	size := lanes * ((s.Runs-1)/lanes/min(mostParts, max(2, mostTallies/each/len(s.Steps))) + 1)
	parts := make([][]tally, (s.Runs-1)/size+1)
	var done atomic.Int64
	parallel.For(s.Runs, size, func(from, to int) {
		part, m := make([]tally, each*len(s.Steps)), newMeter(gauges, target, lanes)
		for run := from; run < to && ctx.Err() == nil; run += lanes {
			runs := min(lanes, to-run)
			program.Run(ctx, runs, rand.NewPCG(s.Seed, uint64(run)).Uint64(), s.Steps, func(sample learn.Sample) {
				m.measure(part[sample.Time*each:], sample.Theta)
				m.measure(part[sample.Time*each+each/2:], sample.Average)
			})
			if s.Observe != nil {
				s.Observe(float64(done.Add(int64(runs))) / float64(s.Runs))
			}
		}
		parts[from/size] = part
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	estimates := make([]Estimate, len(s.Steps))
	for k, step := range s.Steps {
		means := make([]Mean, each)
		for j := range means {
			var all tally
			for _, part := range parts {
				all.merge(part[k*each+j])
			}
			if means[j] = (Mean{all.mean, math.Sqrt(all.scatter / (all.count * (all.count - 1)))}); all.count == 0 {
				means[j].Value = math.NaN()
			}
		}
		estimates[k] = Estimate{Step: step, MSE: means[0].Value, StandardError: means[0].StandardError, Measures: means[1 : each/2]}
		if s.Plan.Averaged && step >= s.Plan.AverageFrom {
			estimates[k].OfAverage = means[each/2:]
		}
	}
	return estimates, nil
}

// A tally is a mean with the sum of squared deviations from it.
type tally struct{ count, mean, scatter float64 }

func (t *tally) merge(other tally) {
	if total, difference := t.count+other.count, other.mean-t.mean; total > 0 {
		t.scatter += other.scatter + t.count*other.count/total*difference*difference
		t.count, t.mean = total, t.mean+difference*(other.count/total)
	}
}

// add takes in some values, which it overwrites.
func (t *tally) add(values []float64) {
	mean := floats.Sum(values) / float64(len(values))
	floats.AddConst(-mean, values)
	t.merge(tally{float64(len(values)), mean, kernel.Dot(values, values)})
}

// A gauge is a quadratic, with its form sparse if that is faster.
type gauge struct {
	*meanfield.Quadratic
	sparse *sparse.Matrix
}

func newGauges(measures []*meanfield.Quadratic) (gauges []gauge) {
	for _, q := range measures {
		g := gauge{Quadratic: q}
		if q != nil {
			g.sparse = learn.Sparse(dense.Affine(0, 1, q.Form).Data, q.Form.Cols)
		}
		gauges = append(gauges, g)
	}
	return gauges
}

// A meter measures batches of runs.
type meter struct {
	gauges        []gauge
	target        []float64
	errors, image blas64.General
	values        []float64
}

func newMeter(gauges []gauge, target []float64, lanes int) *meter {
	return &meter{gauges, target, dense.New(lanes, len(target)), dense.New(lanes, len(target)), make([]float64, lanes)}
}

// measure adds to the first tally the squared distance of each run from the target, and to the next ones the gauges.
func (m *meter) measure(tallies []tally, theta kernel.Lanes) {
	if len(theta.Data) == 0 {
		return
	}
	d, values := len(m.target), m.values[:len(theta.Data)/theta.Width]
	errors, image := dense.Rows(m.errors, 0, len(values), d), dense.Rows(m.image, 0, len(values), d)
	for r := range values {
		row := dense.Row(errors, r)
		values[r] = 0
		for j, x := range theta.Data[r*theta.Width:][:d] {
			row[j] = x - m.target[j]
			values[r] += row[j] * row[j]
		}
	}
	tallies[0].add(values)
	for i, g := range m.gauges {
		if g.Quadratic == nil {
			continue
		}
		if g.sparse == nil {
			kernel.Mul(image, errors, g.Form)
		}
		for r := range values {
			row := dense.Row(errors, r)
			if g.sparse != nil {
				g.sparse.MulVec(dense.Row(image, r), row)
			}
			values[r] = max(0, kernel.Dot(row, dense.Row(image, r))+2*kernel.Dot(row, g.Slope)+g.Constant)
		}
		tallies[1+i].add(values)
	}
}
