package dissipation

import (
	"context"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

const (
	// nearly is the share of the bound by which an instance of low dimension may fall short of it.
	nearly = 2e-5
	// flat is the most dimensions that can be drawn.
	flat = 2
	// tiny is the share of the measure's size within which a bound counts as 0.
	tiny = 1e-12
	// spare is the share of an instance's measure that is not claimed, for the constraints that it misses by rounding.
	// If that is more, spareFactor times the largest miss is taken, as a share of the measure's terms.
	spare, spareFactor = 1e-6, 20
)

// An Instance is a run, with x* at the origin, that meets every inequality to six digits, and mostly to nine.
type Instance struct {
	Measure   float64
	Dimension int
	// Start is x₀.
	Start   []float64
	Oracles []Queries
}

// Interpolable reports whether any queries that meet a method's inequalities are those of a run on a true problem.
func Interpolable(m *firstorder.Method) bool {
	return !m.Random() && len(m.ObjectiveConditions()) == 0 && !slices.ContainsFunc(m.Oracles, func(o firstorder.Oracle) bool { return !o.Class.Interpolable() })
}

// Queries are those of one oracle, in order and with x* first. An operator has no values.
type Queries struct {
	Name            string
	Points, Answers [][]float64
	Values          []float64
}

func (s *sample) measure() float64 {
	r := s.read(&s.groups[len(s.groups)-1])
	measure, _ := r.sum(&s.measured, slots{})
	return measure
}

// near reports whether the sample's measure is close enough to a bound for a few steps to reach it.
func (s *sample) near(bound float64) bool {
	return !math.IsInf(bound, 1) && s.measure() >= bound-2*nearly*math.Abs(bound)-tiny*math.Ldexp(1, s.shift)
}

// attains reports whether a feasible sample shows a bound to be the least. One that counts as 0 may be many times that.
func (s *sample) attains(bound float64) bool {
	return !math.IsInf(bound, 1) && s.assured() >= bound-2*nearly*math.Abs(bound)
}

// assured returns the measure less what may come from rounding and from the constraints that the sample misses.
// That goes by the measure's terms, which may cancel, and is at least the square of what rounding leaves of a vector.
func (s *sample) assured() float64 {
	own := s.read(&s.groups[len(s.groups)-1])
	measure, terms := own.sum(&s.measured, slots{})
	failure := s.misses(math.Inf(-1), 0).worst
	return measure - max(spare*math.Abs(measure), max(met, spareFactor*failure)*terms, math.Ldexp(tiny*tiny, s.shift))
}

// flatten returns an instance that nearly attains the bound, in as few dimensions as it can, or nil.
// It starts from the sample's first coordinates, and moves them until every constraint holds. If the
// sample is feasible it is a last resort itself, even if it falls short of the bound.
func (s *sample) flatten(ctx context.Context, bound float64, feasible bool) *Instance {
	if s.bound = bound; !s.near(bound) {
		if s.bound = s.measure(); !feasible {
			return nil
		}
	}
	for _, start := range s.starts(feasible) {
		if ctx.Err() != nil {
			break
		}
		if low := start(); low != nil && low.polish(ctx) {
			return low.instance()
		}
	}
	if feasible && s.misses(math.Inf(-1), 0).worst <= violation {
		return s.instance()
	}
	return nil
}

// starts lists where to look for an instance, the lowest dimension first.
func (s *sample) starts(feasible bool) (starts []func() *sample) {
	ranks := []int{1, flat}
	if feasible {
		ranks = append(ranks, s.rank())
	}
	if len(s.weightMatrices()) > 0 {
		ranks = nil // polishing does not keep a matrix semidefinite
	}
	if s.rank() > 1 && len(s.views) > 0 {
		starts = append(starts, func() *sample { return s.linear(true) }, func() *sample { return s.linear(false) })
	}
	for k, rank := range ranks {
		if rank <= s.symbols.Cols && !slices.Contains(ranks[:k], rank) {
			starts = append(starts, func() *sample { return s.truncated(rank) })
		}
	}
	return starts
}

// truncated returns the sample's first coordinates.
func (s *sample) truncated(rank int) *sample {
	low := *s
	low.symbols, low.values = dense.New(s.symbols.Rows, rank), slices.Clone(s.values)
	for i := range s.symbols.Rows {
		copy(dense.Row(low.symbols, i), dense.Row(s.symbols, i))
	}
	return &low
}

// linear returns the run on the line on which each oracle is linear, as steep or as flat as its class allows,
// if that comes near the bound. An optimal method has many worst cases, and such a one is among them.
func (s *sample) linear(steep bool) *sample {
	origin := slices.Index(s.views[0].symbols, s.run.Origin)
	if origin < 0 || len(s.run.Assumed) == 0 {
		return nil
	}
	n := s.symbols.Rows
	equations, right := make([]float64, n), []float64{1}
	equations[origin] = 1
	for k, o := range s.Method.Oracles {
		slope, _ := o.Class.Modulus()
		if L, bounded := o.Class.Steepness(); steep && bounded {
			slope = L
		}
		for g, t := &s.groups[k], 1; t < len(g.values)-1; t++ {
			equations, right = append(equations, dense.Row(g.vectors, 2*t+1)...), append(right, 0)
			kernel.Axpy(-slope.Float64(), dense.Row(g.vectors, 2*t), equations[len(equations)-n:])
		}
	}
	low := s.truncated(1)
	copy(low.symbols.Data, sdp.LeastSquares(kernel.Matrix(len(right), n, equations), right, 0))
	clear(low.values)
	for k := range s.Method.Oracles {
		r := low.read(&s.groups[k])
		for t, value := range r.values[:len(r.values)-1] {
			if len(value) == 1 {
				low.values[value[0].Index] = r.points.Data[2*t] * r.points.Data[2*t+1] / 2
			}
		}
	}
	// It is scaled to meet the first assumption with equality.
	own := low.read(&s.groups[len(s.groups)-1])
	h, _ := own.sum(&own.templates[0], slots{})
	growth := own.templates[0].constant / (own.templates[0].constant - h)
	for k := range low.symbols.Data {
		low.symbols.Data[k] *= math.Sqrt(growth)
	}
	for k := range low.values {
		low.values[k] *= growth
	}
	if !low.near(s.bound) {
		return nil
	}
	return low
}

// rank counts the coordinates that are more than the solver's tolerance.
func (s *sample) rank() (rank int) {
	const faint = 1e-2
	for i := range s.symbols.Rows {
		v := dense.Row(s.symbols, i)
		for k := rank; k < len(v); k++ {
			if math.Abs(v[k]) > faint*math.Sqrt(kernel.Dot(v, v)) && math.Abs(v[k]) > faint*faint {
				rank = k + 1
			}
		}
	}
	return max(rank, 1)
}

func (s *sample) instance() *Instance {
	in := &Instance{Measure: s.assured(), Dimension: s.symbols.Cols}
	for k, o := range s.Method.Oracles {
		r, queries := s.read(&s.groups[k]), Queries{Name: o.Name}
		star := len(r.heights) - 1
		optimal := dense.Row(r.points, 2*star+1)
		for t := range star {
			point, answer := slices.Clone(dense.Row(r.points, 2*t)), slices.Clone(dense.Row(r.points, 2*t+1))
			kernel.Axpy(1, optimal, answer)
			queries.Points, queries.Answers = append(queries.Points, point), append(queries.Answers, answer)
			if o.Class.Kind != firstorder.Operator {
				queries.Values = append(queries.Values, r.heights[t]+r.heights[star]+kernel.Dot(optimal, point))
			}
		}
		in.Oracles = append(in.Oracles, queries)
	}
	in.Start = make([]float64, s.symbols.Cols)
	if len(s.views) > 0 {
		if k := slices.Index(s.views[0].symbols, s.run.Origin); k >= 0 {
			kernel.Axpy(s.radius, dense.Row(s.symbols, k), in.Start)
		}
	}
	return in
}
