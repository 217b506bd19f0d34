package slowest

import (
	"context"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/internal/search"
)

// worstAtHorizon returns the instance that ends with the largest g(x_N) − g*.
func worstAtHorizon(ctx context.Context, m *model[float]) (*Result, error) {
	fixed, err := m.FixedPoint()
	if err != nil {
		return nil, err
	}
	start := make([]float64, len(m.states))
	for k, state := range m.states {
		start[k] = fixed.States.At(state).Float64()
	}
	var worst *Result
	consider := func(in Instance, bound float64) {
		if bound > 0 && !math.IsInf(bound, 0) && (worst == nil || bound > worst.Bound) || bound == 0 && worst == nil {
			worst = &Result{Instance: in, Bound: bound}
		}
	}
	oneMode := !slices.ContainsFunc(m.steps, func(modes []mode[float]) bool { return len(modes) > 1 })
	if oneMode {
		searchFunctions(m, start, consider)
	}
	if !oneMode || m.Has(firstorder.Sample) || m.Has(firstorder.Error) {
		for _, in := range candidates(m.Method) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			consider(in, expectedValue(m.at(in, 0), start))
		}
	}
	return worst, nil
}

// searchFunctions tries problems whose terms are all alike: quadratics, and Huber
// functions, which are the worst for the textbook methods.
func searchFunctions(m *model[float], start []float64, consider func(Instance, float64)) {
	c, whole := m.Class, exact.Int(1)
	least, most := c.LeastG.Float64(), c.L.Float64()
	quadratic := func(curvature float64) float64 { return huber{curvature, curvature, 0}.run(m, start) / most }
	for _, curvature := range []exact.Number{c.L, c.LeastG} {
		consider(Instance{Groups: []Group{{curvature, whole}}}, quadratic(curvature.Float64()))
	}
	if c.LeastG.Equal(c.L) {
		return
	}
	share, bound := peak(func(share float64) float64 { return quadratic(least + share*(most-least)) })
	consider(Instance{Groups: []Group{{c.LeastG.Add(exact.Float(share).Mul(c.L.Sub(c.LeastG))), whole}}}, bound)
	knee, bound := peak(func(knee float64) float64 { return huber{most, least, knee}.run(m, start) / most })
	consider(Instance{Groups: []Group{{c.L, whole}, {Curvature: c.LeastG}}, Knee: knee}, bound)
}

// peak returns the highest point of f on (0, 1) that a logarithmic grid leads to.
func peak(f func(float64) float64) (at, value float64) {
	const (
		lowest    = -24.0 // e^lowest is under 1/N² at the longest horizon
		spacing   = 0.5
		tolerance = 1e-6
	)
	depth := func(x float64) (float64, error) {
		if y := f(math.Exp(x)); !math.IsNaN(y) {
			return -y, nil
		}
		return math.Inf(1), nil
	}
	best := search.Sample{X: lowest}
	for x := lowest; x < 0; x += spacing {
		if y, _ := depth(x); y < best.Value {
			best = search.Sample{X: x, Value: y}
		}
	}
	best, _ = search.Around(depth, best.X-spacing, best.X+spacing, best, tolerance) // depth never fails
	return math.Exp(best.X), -best.Value
}

// A huber function of one variable has the inner curvature up to ±knee, and the outer beyond.
type huber struct{ inner, outer, knee float64 }

// run returns the function's value at the output, from x₀ = 1.
func (h huber) run(m *model[float], start []float64) float64 {
	state, next, inputs := slices.Clone(start), make([]float64, len(start)), make([]float64, len(m.Inputs))
	value := func(l sum[float]) (total float64) {
		for _, t := range l {
			if t.role == firstorder.State {
				total += float64(t.coefficient) * state[t.index]
			} else {
				total += float64(t.coefficient) * inputs[t.index]
			}
		}
		return total
	}
	for _, modes := range m.steps {
		for k := range m.Inputs {
			if in := &m.Inputs[k]; in.Kind != firstorder.Error {
				x := value(m.points[in.Point])
				inputs[k] = h.outer*x + (h.inner-h.outer)*max(-h.knee, min(h.knee, x))
			}
		}
		for k, change := range modes[0].states {
			next[k] = state[k] + value(change)
		}
		state, next = next, state
	}
	x := math.Abs(value(m.output))
	inside := min(x, h.knee)
	return h.outer*x*x/2 + (h.inner-h.outer)*inside*(x-inside/2)
}

// expectedValue returns E g(output)/L on quadratics, from x₀ = 1 along the first axis.
func expectedValue(s *system[float], start []float64) (value float64) {
	first := newMatrix[float](s.size, 1)
	for k, x := range start {
		first[k*s.dimension][0] = float(x)
	}
	moments := first.times(first.transposed())
	draws := make([]draw[float], len(s.shares))
	for group := range draws {
		draws[group] = s.draw(group, 0)
	}
	for _, modes := range s.steps {
		next := newMatrix[float](s.size, s.size)
		for group, d := range draws {
			for _, mode := range modes {
				step := diagonal(s.size, 0, s.size, s.one).add(1, s.move(mode, d))
				next.add(s.shares[group]*mode.probability, step.times(moments).times(step.transposed()))
			}
		}
		moments = next
	}
	output := s.vector(s.output, draw[float]{}, 0)
	for axis, row := range s.mean.times(output).times(moments).times(output.transposed()) {
		value += float64(row[axis]) / 2
	}
	return value / s.Class.L.Float64()
}
