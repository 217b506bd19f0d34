package certify

import (
	"math"
	"slices"
	"sort"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/host/internal/figure"
)

const (
	// plottedHorizons is how many horizons the curve of bounds is solved at.
	plottedHorizons = 16
	// pieces is how many straight pieces draw a function between two queries.
	pieces = 16
)

// Figures draws a horizon's bound against the number of steps, and its worst case if that has one or two dimensions.
func (r *result) Figures() (figures []figure.Figure) {
	if r.method.Schedule != firstorder.Horizon || !r.Certified || !r.call.Values.Has(horizonName) {
		return nil
	}
	figures = append(figures, r.boundFigure())
	switch {
	case r.Instance == nil:
	case r.Worst.Dimension == 1:
		figures = append(figures, worstFunctions(r.method, r.Worst))
	case r.Worst.Dimension == 2:
		figures = append(figures, worstPath(r.Worst))
	}
	return figures
}

func (r *result) boundFigure() figure.Figure {
	bound, attained := figure.Series{Name: "certified bound"}, figure.Series{Name: "attained", Points: true, Paired: true}
	last, positive := r.call.Values.Int(horizonName), true
	var horizons []int
	for k := range plottedHorizons {
		horizons = append(horizons, max(min(k+1, last), int(math.Round(math.Pow(float64(last), float64(k+1)/plottedHorizons)))))
	}
	horizons = slices.Compact(horizons)
	for k, horizon := range horizons {
		r.call.Progress("solving shorter horizons for the curve", float64(k)/float64(len(horizons)))
		f := r.finding
		if horizon < last {
			// A method may have no meaning at another horizon, as when a list has one value for each step.
			if f, _ = r.boundAt(horizon); f == nil || f.Theorem == nil {
				continue
			}
		}
		bound.X, bound.Y, positive = append(bound.X, float64(horizon)), append(bound.Y, f.Theorem.Bound.Above()), positive && f.Theorem.Bound.Sign() > 0
		if measure, known := f.attained(); known {
			attained.X, attained.Y = append(attained.X, float64(horizon)), append(attained.Y, measure)
		}
	}
	bound.Points = len(bound.X) == 1
	return figure.Figure{Title: "Worst case after N steps", X: figure.Axis{Label: "steps N", Log: true}, Y: figure.Axis{Label: "measure", Log: positive},
		Series: slices.DeleteFunc([]figure.Series{bound, attained}, func(s figure.Series) bool { return len(s.X) == 0 })}
}

// worstFunctions draws each function through its queries, and the answers of an operator.
func worstFunctions(m *firstorder.Method, worst *dissipation.Instance) figure.Figure {
	f := figure.Figure{Title: "A worst case, with its queries", X: figure.Axis{Label: "x − x*"}, Y: figure.Axis{Label: "value"}}
	for k, o := range worst.Oracles {
		order := make([]int, len(o.Points))
		for at := range order {
			order[at] = at
		}
		sort.SliceStable(order, func(a, b int) bool { return o.Points[order[a]][0] < o.Points[order[b]][0] })
		curve, marks := figure.Series{Name: o.Name}, figure.Series{Points: true, Paired: true}
		for n, at := range order {
			x, y := o.Points[at][0], o.Answers[at][0]
			if o.Values != nil {
				if y = o.Values[at] - o.Values[0]; n > 0 {
					before := order[n-1]
					interpolate(&curve, &m.Oracles[k].Class, o.Answers[before][0], x, y, o.Answers[at][0])
				}
			}
			curve.X, curve.Y, marks.X, marks.Y = append(curve.X, x), append(curve.Y, y), append(marks.X, x), append(marks.Y, y)
		}
		f.Series = append(f.Series, curve, marks)
	}
	return f
}

// interpolate extends a curve, whose last slope is given, towards the next query. Of all slopes that the
// class allows between the two, it mixes the highest and the lowest so that the values meet.
func interpolate(curve *figure.Series, class *firstorder.Class, slope, toX, toY, toSlope float64) {
	const sharp = 1e9 // stands for a curvature without bound
	fromX, fromY := curve.X[len(curve.X)-1], curve.Y[len(curve.Y)-1]
	modulus, _ := class.Modulus()
	least, most, step := modulus.Float64(), sharp, (toX-fromX)/pieces
	if class.Most != nil {
		most = class.Most.Float64()
	}
	var high, low [pieces + 1]float64
	for k := range pieces {
		before, after := (float64(k)+0.5)*step, (pieces-float64(k)-0.5)*step
		high[k+1] = high[k] + step*min(slope+most*before, toSlope-least*after)
		low[k+1] = low[k] + step*max(slope+least*before, toSlope-most*after)
	}
	mix := 0.5
	if room := high[pieces] - low[pieces]; room > 0 {
		mix = min(1, max(0, (toY-fromY-low[pieces])/room))
	}
	for k := 1; k < pieces; k++ {
		curve.X, curve.Y = append(curve.X, fromX+float64(k)*step), append(curve.Y, fromY+mix*high[k]+(1-mix)*low[k])
	}
}

// worstPath draws the points at which each oracle is queried, in order.
func worstPath(worst *dissipation.Instance) figure.Figure {
	f := figure.Figure{Title: "A worst case, with its queries", X: figure.Axis{Label: "first coordinate"}, Y: figure.Axis{Label: "second coordinate"}}
	for _, o := range worst.Oracles {
		path := figure.Series{Name: "queries of " + o.Name}
		for _, x := range o.Points[1:] {
			path.X, path.Y = append(path.X, x[0]), append(path.Y, x[1])
		}
		if len(path.X) > 0 {
			f.Series = append(f.Series, path, figure.Series{X: path.X, Y: path.Y, Points: true, Paired: true})
		}
	}
	f.Series = append(f.Series, figure.Series{Name: "x*", X: []float64{0}, Y: []float64{0}, Points: true})
	return f
}
