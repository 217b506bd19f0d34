package main

import (
	"fmt"
	"math"
	"math/cmplx"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotutil"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/lurie-toolbox/lurie/examples/internal/panels"
)

const (
	negligible = 1e-5 // as in the paper, less likely edges are left out
	radius     = 13   // of a state, in points
	apart      = 130  // the two states
)

func drawModels(path string, models []model) error {
	var plots []*plot.Plot
	for _, m := range models {
		p := plot.New()
		p.Title.Text = m.title + ": (action, reward, probability)"
		p.HideAxes()
		p.Add(m)
		plots = append(plots, p)
	}
	return panels.Save(path, 390, 190, plots)
}

// Plot draws the model as a graph. Points are complex numbers, from the centre of the panel.
func (m model) Plot(c draw.Canvas, p *plot.Plot) {
	at := func(z complex128) vg.Point {
		return c.Center().Add(vg.Point{X: vg.Length(real(z)), Y: vg.Length(imag(z))})
	}
	label := p.Legend.TextStyle
	label.XAlign, label.YAlign, label.Font.Size = draw.XCenter, draw.YCenter, 10
	for i, probability := range m.transitions {
		if probability < negligible {
			continue
		}
		state, action, next := i/4, i/2%2, i%2
		from, bend, to, text := route(state, action, next)
		var curve []vg.Point
		for t := 0i; real(t) < 1.01; t += 1.0 / 32 {
			curve = append(curve, at((1-t)*(1-t)*from+2*t*(1-t)*bend+t*t*to))
		}
		label.Color = plotutil.DarkColors[2*action]
		c.StrokeLines(draw.LineStyle{Color: label.Color, Width: 1}, curve)
		back := cmplx.Rect(7, cmplx.Phase(bend-to))
		c.FillPolygon(label.Color, []vg.Point{at(to), at(to + back*(1+0.35i)), at(to + back*(1-0.35i))})
		c.FillText(label, at(text), fmt.Sprintf("(%d, %.2f, %.3g)", action, m.rewards[i/2], probability))
	}
	label.Color = p.Title.TextStyle.Color
	for state := range 2 {
		c.DrawGlyphNoClip(draw.GlyphStyle{Color: label.Color, Radius: radius, Shape: draw.RingGlyph{}}, at(side(state)*apart/2))
		c.FillText(label, at(side(state)*apart/2), fmt.Sprint(state))
	}
}

func side(state int) complex128 { return complex(float64(2*state-1), 0) }

// route returns an edge as a quadratic Bézier curve, and the place of its label.
// Those of state 0 are those of state 1 turned half a circle.
func route(state, action, next int) (from, bend, to, text complex128) {
	const centre = apart / 2
	turn, a := side(state), float64(action)
	if next == state {
		angle := (0.5 - a) * math.Pi / 2.5
		from, to = centre+cmplx.Rect(radius, angle-0.5), centre+cmplx.Rect(radius, angle+0.5)
		bend, text = centre+cmplx.Rect(80, angle), centre+cmplx.Rect(58, angle)+25
	} else {
		angle := 0.5 + 0.7*a
		from, to = centre+cmplx.Rect(radius, -math.Pi+angle), -centre+cmplx.Rect(radius, -angle)
		bend, text = complex(0, -30-55*a), complex(0, -26-31*a)
	}
	return turn * from, turn * bend, turn * to, turn * text
}
