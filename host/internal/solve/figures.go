package solve

import (
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/host/internal/figure"
)

const (
	mostPanels = 6
	mostCurves = 8 // a matrix with at most this many columns and a row for each stage is drawn as curves
)

// Figures draws the run, and then the matrices of the result.
func (r *result) Figures() []figure.Figure {
	series := func(name string, measure func(lagrangian.Iterate) float64) figure.Series {
		s := figure.Series{Name: name}
		for _, at := range r.found.Trace {
			s.X, s.Y = append(s.X, float64(at.Iteration)), append(s.Y, measure(at))
		}
		return s
	}
	errors := []figure.Series{
		series("constraint residual", func(at lagrangian.Iterate) float64 { return at.Residual }),
		series("stationarity", func(at lagrangian.Iterate) float64 { return at.Stationarity }),
	}
	if bound := r.problem.Bound; bound != nil {
		errors = append(errors, series("gap to the bound", func(at lagrangian.Iterate) float64 { return *bound - at.Objective }))
	}
	iteration := figure.Axis{Label: "iteration"}
	figures := []figure.Figure{
		{Title: "objective", X: iteration, Y: figure.Axis{Label: "J"},
			Series: []figure.Series{series(string(r.Solver), func(at lagrangian.Iterate) float64 { return at.Objective })}},
		{Title: "convergence", X: iteration, Y: figure.Axis{Label: "error", Log: true}, Series: errors},
	}
	for _, v := range slices.Concat(r.found.Report, r.found.Theta) {
		if len(v.Shape) >= 2 && v.Shape[0] > 1 && len(figures) < mostPanels && !slices.ContainsFunc(v.Data, math.IsNaN) {
			figures = append(figures, r.panel(v))
		}
	}
	return figures
}

// panel draws an array as curves over time if the problem has stages, and otherwise
// as a heat map whose columns are its last axis.
func (r *result) panel(v lagrangian.Value) figure.Figure {
	width := v.Shape[len(v.Shape)-1]
	rows := slices.Collect(slices.Chunk(v.Data, width))
	if r.problem.Stages == 0 || len(v.Shape) > 2 || width > mostCurves {
		return figure.Figure{Title: v.Name, X: figure.Axis{Label: "last index"}, Y: figure.Axis{Label: "row"},
			Grid: &figure.Grid{Z: figure.Axis{Label: v.Name}, X: indices(width), Y: indices(len(rows)), Values: rows}}
	}
	panel := figure.Figure{Title: v.Name, X: figure.Axis{Label: "step"}, Y: figure.Axis{Label: v.Name}}
	for j := range width {
		s := figure.Series{Name: v.Name + input.Brackets([]int{j}), X: indices(len(rows))}
		for _, row := range rows {
			s.Y = append(s.Y, row[j])
		}
		panel.Series = append(panel.Series, s)
	}
	return panel
}

func indices(n int) []float64 {
	list := make([]float64, n)
	for i := range list {
		list[i] = float64(i)
	}
	return list
}
