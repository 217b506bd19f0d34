package solve

import (
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/host/internal/figure"
)

const (
	mostPanels = 9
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
		{Title: "objective, by " + string(r.Solver), X: iteration, Y: figure.Axis{Label: "J"},
			Series: []figure.Series{series("", func(at lagrangian.Iterate) float64 { return at.Objective })}},
		{Title: "convergence", X: iteration, Y: figure.Axis{Label: "error", Log: true}, Series: errors},
	}
	for i, v := range r.found.Theta {
		figures = append(figures, r.panels(v, r.problem.Parameters[i].Axes)...)
	}
	for i, v := range r.found.Report {
		figures = append(figures, r.panels(v, r.problem.Outputs[i].Axes)...)
	}
	return figures[:min(len(figures), mostPanels)]
}

// panels draws an array with named axes: a matrix in one panel, and an array of
// three axes in a panel for each index of its second.
func (r *result) panels(v lagrangian.Value, axes []string) (panels []figure.Figure) {
	if len(axes) != len(v.Shape) || len(axes) != 2 && len(axes) != 3 {
		return nil
	}
	rows := slices.Collect(slices.Chunk(v.Data, v.Shape[len(axes)-1]))
	if len(axes) == 2 && r.problem.Stages > 0 && v.Shape[1] <= mostCurves {
		return []figure.Figure{curves(v.Name, axes, rows)}
	}
	if len(axes) == 2 {
		return []figure.Figure{heatMap(v.Name, "", axes[0], axes[1], rows)}
	}
	for k := range min(v.Shape[1], mostPanels) {
		var layer [][]float64
		for i := k; i < len(rows); i += v.Shape[1] {
			layer = append(layer, rows[i])
		}
		panels = append(panels, heatMap(fmt.Sprintf("%s %d", axes[1], k), v.Name, axes[0], axes[2], layer))
	}
	return panels
}

func heatMap(title, quantity, down, across string, rows [][]float64) figure.Figure {
	return figure.Figure{Title: title, X: figure.Axis{Label: across}, Y: figure.Axis{Label: down},
		Grid: &figure.Grid{Z: figure.Axis{Label: quantity}, X: indices(len(rows[0])), Y: indices(len(rows)), Values: rows}}
}

func curves(title string, axes []string, rows [][]float64) figure.Figure {
	panel := figure.Figure{Title: title, X: figure.Axis{Label: axes[0]}, Y: figure.Axis{Label: title}}
	for j := range rows[0] {
		s := figure.Series{Name: fmt.Sprintf("%s %d", axes[1], j), X: indices(len(rows))}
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
