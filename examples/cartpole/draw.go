package main

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"github.com/lurie-toolbox/lurie/core/lagrangian"
	"github.com/lurie-toolbox/lurie/examples/internal/panels"
)

// An interval is a geometric mean over the seeds, with its 99% confidence interval.
type interval struct{ iteration, mean, low, high float64 }

func testLoss(s lagrangian.Snapshot) float64  { return s.Report.Get("test_loss")[0] }
func trainLoss(s lagrangian.Snapshot) float64 { return s.Report.Get("train_loss")[0] }

// residual is at least the rounding error, since a logarithmic axis has no zero.
func residual(s lagrangian.Snapshot) float64 { return max(s.Residual, 0x1p-53) }

// summarise takes Student's interval of the logarithms, since the curves span many decades.
func summarise(runs [][]lagrangian.Snapshot, measure func(lagrangian.Snapshot) float64) (curve []interval) {
	n := float64(len(runs))
	quantile := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(0.995)
	for k, first := range runs[0] {
		var logs []float64
		for _, run := range runs {
			logs = append(logs, math.Log(measure(run[k])))
		}
		mean, deviation := stat.MeanStdDev(logs, nil)
		half := quantile * stat.StdErr(deviation, n)
		curve = append(curve, interval{float64(first.Iteration), math.Exp(mean), math.Exp(mean - half), math.Exp(mean + half)})
	}
	return curve
}

func drawRuns(path string, runs [][]lagrangian.Snapshot) error {
	blue, orange := color.NRGBA{R: 0, G: 114, B: 178, A: 255}, color.NRGBA{R: 213, G: 94, B: 0, A: 255}
	players, test := newPlot("the two players"), newPlot("generalisation, with 99% intervals")
	addCurve(players, "imitation loss", blue, summarise(runs, trainLoss))
	addCurve(players, "constraint residual", orange, summarise(runs, residual))
	addCurve(test, "test loss", blue, summarise(runs, testLoss))
	return panels.Save(path, 360, 260, []*plot.Plot{players, test})
}

func newPlot(title string) *plot.Plot {
	p := plot.New()
	p.Title.Text, p.X.Label.Text, p.Legend.Top = title, "iteration", true
	p.Y.Scale, p.Y.Tick.Marker = plot.LogScale{}, plot.LogTicks{Prec: 1}
	return p
}

func addCurve(p *plot.Plot, name string, ink color.NRGBA, curve []interval) {
	line, outline := &plotter.Line{LineStyle: plotter.DefaultLineStyle}, plotter.XYs{}
	for _, at := range curve {
		line.XYs, outline = append(line.XYs, plotter.XY{X: at.iteration, Y: at.mean}), append(outline, plotter.XY{X: at.iteration, Y: at.low})
	}
	for _, at := range slices.Backward(curve) {
		outline = append(outline, plotter.XY{X: at.iteration, Y: at.high})
	}
	line.Color, ink.A = ink, 80
	p.Add(&plotter.Polygon{XYs: []plotter.XYs{outline}, Color: ink}, line)
	p.Legend.Add(name, line)
}
