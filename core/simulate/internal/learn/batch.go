package learn

import (
	"context"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// stepsPerCheck is how often a batch looks whether it has been cancelled.
const stepsPerCheck = 1 << 10

// A Sample is some runs at one of the times asked for. Its matrices have a row for each.
type Sample struct {
	Time           int // an index into the times
	Theta, Average kernel.Lanes
}

// A batch is some runs that go in step.
type batch struct {
	*Program
	random kernel.SplitMix

	x, old  []kernel.Lanes // for each block
	z, sum  kernel.Lanes
	follow  []float64
	node    []kernel.Node
	edge    []int32
	clock   []int64     // k, for each run; if it counts steps, the first stands for all
	scalars [][]float64 // for each term of a stage
	by      []float64
	gains   []float64 // of the trace
	ones    []float64
	ended   kernel.Walkers // the runs whose episode this step ends
}

// Run follows some runs from a seed, and measures them at each of the times, which increase.
// If the plan counts episodes, each run is measured by itself as it gets there.
func (p *Program) Run(ctx context.Context, runs int, seed uint64, times []int64, measure func(Sample)) {
	b, last := p.newBatch(runs, seed), times[len(times)-1]
	next, busy := make([]int, runs), runs // the next time of each run, and how many have one
	observe := func(from, to int) {
		k, cut := b.clock[from], func(x kernel.Lanes) []float64 { return x.Data[from*p.width : to*p.width] }
		sample := Sample{Time: next[from], Theta: kernel.Lanes{Data: cut(b.x[0]), Width: p.width}}
		averaging := p.plan.Averaged && k >= p.plan.AverageFrom
		if averaging {
			kernel.Axpy(1, sample.Theta.Data, cut(b.sum))
		}
		if k != times[sample.Time] {
			return
		}
		if averaging {
			sample.Average = kernel.Lanes{Data: floats.ScaleTo(cut(b.old[0]), 1/float64(k-p.plan.AverageFrom+1), cut(b.sum)), Width: p.width}
		}
		measure(sample)
		if next[from]++; k == last {
			busy -= to - from
		}
	}
	if observe(0, runs); p.plan.Episodes {
		for r := range next {
			next[r] = next[0]
		}
	}
	for step := 0; busy > 0 && (step%stepsPerCheck != 0 || ctx.Err() == nil); step++ {
		if b.step(); !p.plan.Episodes {
			b.clock[0]++
			observe(0, runs)
			continue
		}
		for r := range b.ended.All {
			if b.clock[r] < last {
				b.clock[r]++
				observe(r, r+1)
			}
		}
	}
}

func (p *Program) newBatch(runs int, seed uint64) *batch {
	s := p.system
	lanes := func() kernel.Lanes { return kernel.Lanes{Data: make([]float64, runs*p.width), Width: p.width} }
	b := &batch{
		Program: p, random: kernel.SplitMix(seed), z: lanes(), sum: lanes(), node: make([]kernel.Node, runs), edge: make([]int32, runs), clock: make([]int64, runs),
		follow: slices.Repeat([]float64{1}, runs), ones: slices.Repeat([]float64{1}, runs), by: make([]float64, runs),
		gains:   slices.Repeat([]float64{1}, runs),
		scalars: slices.Collect(slices.Chunk(make([]float64, runs*p.terms), runs)),
	}
	for block := range slices.Chunk(s.X0, s.Width) {
		x := lanes()
		for r := range runs {
			copy(x.Data[r*p.width:], block)
		}
		b.x, b.old = append(b.x, x), append(b.old, lanes())
	}
	for r := range runs {
		b.node[r] = p.laws.Draw(p.laws.start, &b.random).To
	}
	return b
}

func (b *batch) lane(x kernel.Lanes, r int) []float64 { return x.Data[r*b.width:][:b.width] }

func (b *batch) step() {
	s := b.system
	b.ended = b.laws.Walk(b.node, b.edge, b.laws.hubs, &b.random)
	if b.emphasis != nil {
		b.emphasise()
	}
	if b.trace != nil && !b.passMovesTrace {
		b.z.Add(b.gains, kernel.Rows{Table: b.pool, Picks: b.trace, Chosen: b.edge})
	}
	for block := 0; len(s.Shared) > 0 && block < s.Blocks; block++ {
		copy(b.old[block].Data, b.x[block].Data)
	}
	b.applyTerms()
	for i, scale := range s.Shared {
		if scale != 0 {
			b.addShared(i/s.Blocks, scale, i%s.Blocks)
		}
	}
	for r := 0; b.copies && r < len(b.edge); r++ {
		for _, c := range s.Edges[b.edge[r]].Copies {
			copy(b.lane(b.x[c.To], r), b.lane(b.x[c.From], r))
		}
	}
	for r := range b.ended.All {
		if b.node[r] = b.laws.Draw(b.node[r], &b.random).To; b.trace != nil {
			clear(b.lane(b.z, r))
			b.follow[r] = 1
		}
	}
}

func (b *batch) emphasise() {
	gains, follow := b.gains[:len(b.edge)], b.follow[:len(b.edge)]
	for r, edge := range b.edge {
		t := &b.emphasis[edge]
		gains[r], follow[r] = t.Gain+t.Emphasis*follow[r], 1+t.Follow*follow[r]
	}
}

func (b *batch) applyTerms() {
	stages, stage := 1, -1
	for r := 0; b.stages != nil && r < len(b.edge); r++ {
		stages = max(stages, int(b.stages[b.edge[r]]))
	}
	for i := 0; i < len(b.slots) && b.slots[i].stage < stages; i++ {
		slot := &b.slots[i]
		if slot.stage != stage {
			stage = slot.stage
			for _, scalars := range b.scalars {
				clear(scalars)
			}
		}
		x, scalars, rows := b.x[slot.block], b.scalars[slot.term], kernel.Rows{Table: b.pool, Picks: slot.picks, Chosen: b.edge}
		if slot.isTrace == 1 {
			rows.Table, rows.Step = b.z.Data, b.width
		}
		switch {
		case slot.then != nil:
			term := kernel.Term{Table: b.pool, Chosen: b.edge, Reads: slot.picks, Writes: slot.then.picks, Sums: scalars, By: b.scheduled(slot.block, b.ones)}
			if slot.then.isTrace == 1 {
				term.Moves, term.Trace, term.Gains = b.trace, b.z.Data, b.gains
			}
			x.Update(&term)
		case slot.writes == 0 && slot.rows == nil:
			x.Dots(scalars, rows)
		case slot.rows == nil:
			x.Add(b.scheduled(slot.block, scalars), rows)
		case slot.writes == 0:
			for r, edge := range b.edge {
				pick := &slot.picks[edge]
				scalars[r] += pick.Constant + pick.Scale*b.sparse.RowDot(int(slot.rows[edge]), x.Data[r*b.width:])
			}
		default:
			for r, by := range b.scheduled(slot.block, scalars) {
				b.sparse.AddRow(x.Data[r*b.width:], by*slot.picks[b.edge[r]].Scale, int(slot.rows[b.edge[r]]))
			}
		}
	}
}

// scheduled returns a number for each run times the step size that a block has in that run.
func (b *batch) scheduled(block int, x []float64) []float64 {
	switch {
	case block >= len(b.plan.Scales) || b.plan.Scales[block] == nil:
		return x
	case !b.plan.Episodes:
		return floats.ScaleTo(b.by, b.plan.Scale(block, b.clock[0]), x)
	}
	scales := b.plan.Scales[block]
	for r, k := range b.clock {
		b.by[r] = x[r] * scales[min(int(k), len(scales)-1)] // a run that is done goes on idly
	}
	return b.by
}

func (b *batch) addShared(to int, scale float64, from int) {
	scales := b.scheduled(to, b.ones)
	if !b.plan.Episodes {
		kernel.Axpy(scale*scales[0], b.old[from].Data, b.x[to].Data)
		return
	}
	for r, by := range scales {
		kernel.Axpy(scale*by, b.lane(b.old[from], r), b.lane(b.x[to], r))
	}
}
