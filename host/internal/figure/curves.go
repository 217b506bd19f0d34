package figure

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	// strips is how finely a curve is resolved across a panel: finer than a printer's dots.
	strips = 1500
	// mostMarked is the most points on a solid curve that each get a mark.
	mostMarked = 25
)

// A spot is a point in the unit square.
type spot struct{ x, y float64 }

// A curve is a Series placed in the unit square.
type curve struct {
	Series
	colour color.Color
	shape  draw.GlyphDrawer
	pieces [][]spot // unbroken stretches
	bands  [][]spot // polygons
}

func curvePanel(f Figure) panel {
	x, y := curveScales(f)
	p := panel{plot: newPlot(f.Title, x, y)}
	if !slices.ContainsFunc(f.Series, func(s Series) bool { return visible(s, &x, &y) }) {
		p.plot.Add(nothingToDraw)
		return p
	}
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = rgb(gridGrey), rgb(gridGrey)
	curves := placeCurves(f.Series, &x, &y)
	p.plot.Add(grid, curves)
	p.legend = newLegend(curves)
	return p
}

func visible(s Series, x, y *scale) bool {
	for i := range s.X {
		if x.shows(s.X[i]) && y.shows(s.Y[i]) {
			return true
		}
	}
	return false
}

// curveScales covers every x, also where y is missing: a reader should see where a curve stops.
func curveScales(f Figure) (x, y scale) {
	x, y = newScale(f.X), newScale(f.Y)
	for _, s := range f.Series {
		for i := range s.X {
			if !x.shows(s.X[i]) {
				continue
			}
			x.include(s.X[i])
			y.include(s.Y[i])
			if s.Low != nil {
				y.include(s.Low[i])
				y.include(s.High[i])
			}
		}
	}
	x.settle(padding / 2)
	y.settle(padding)
	return x, y
}

type curves []curve

func placeCurves(series []Series, x, y *scale) curves {
	groups := make([]int, len(series))
	for i := 1; i < len(series); i++ {
		if groups[i] = groups[i-1]; !series[i].Paired {
			groups[i]++
		}
	}
	colours := distinctColours(groups[len(groups)-1] + 1)
	shapes := []draw.GlyphDrawer{draw.CircleGlyph{}, draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CrossGlyph{}, draw.RingGlyph{}}
	placed := make(curves, len(series))
	for i, s := range series {
		placed[i] = curve{Series: s, colour: colours[groups[i]], shape: shapes[groups[i]%len(shapes)]}
		placed[i].place(x, y)
	}
	return placed
}

func (c *curve) place(x, y *scale) {
	c.pieces = trace(len(c.X), func(i int) spot { return spot{x.place(c.X[i]), y.place(c.Y[i])} })
	if c.Low == nil {
		return
	}
	edge := func(values []float64) [][]spot {
		return trace(len(c.X), func(i int) spot {
			switch {
			case !y.shows(c.High[i]) || math.IsNaN(c.Low[i]):
				return spot{math.NaN(), math.NaN()}
			case !y.shows(values[i]): // a band that reaches zero runs off a logarithmic axis
				return spot{x.place(c.X[i]), 0}
			}
			return spot{x.place(c.X[i]), y.place(values[i])}
		})
	}
	c.bands = edge(c.High)
	for i, lower := range edge(c.Low) {
		slices.Reverse(lower)
		c.bands[i] = append(thin(c.bands[i]), thin(lower)...)
	}
}

// trace splits count spots at those that are missing.
func trace(count int, at func(int) spot) (pieces [][]spot) {
	var piece []spot
	for i := range count + 1 {
		if i < count {
			if s := at(i); !math.IsNaN(s.x + s.y) {
				piece = append(piece, s)
				continue
			}
		}
		if len(piece) > 0 {
			pieces, piece = append(pieces, piece), nil
		}
	}
	return pieces
}

// thin keeps the first, lowest, highest and last spot of each passage through a
// strip. They make the same picture as all of them.
func thin(spots []spot) (kept []spot) {
	for first := 0; first < len(spots); {
		last, lowest, highest := first, first, first
		for last+1 < len(spots) && int(spots[last+1].x*strips) == int(spots[first].x*strips) {
			if last++; spots[last].y < spots[lowest].y {
				lowest = last
			} else if spots[last].y > spots[highest].y {
				highest = last
			}
		}
		for _, i := range slices.Compact([]int{first, min(lowest, highest), max(lowest, highest), last}) {
			kept = append(kept, spots[i])
		}
		first = last + 1
	}
	return kept
}

func (c *curve) line() draw.LineStyle {
	if c.Dashed {
		return draw.LineStyle{Color: c.colour, Width: 1.1, Dashes: []vg.Length{4, 2.5}}
	}
	return draw.LineStyle{Color: c.colour, Width: 1.4}
}

func (c *curve) mark() draw.GlyphStyle {
	switch {
	case c.Dashed:
		return draw.GlyphStyle{Color: c.colour, Radius: 4, Shape: draw.RingGlyph{}}
	case c.Points:
		return draw.GlyphStyle{Color: c.colour, Radius: 3, Shape: c.shape}
	}
	return draw.GlyphStyle{Color: c.colour, Radius: 2.2, Shape: c.shape}
}

func (c *curve) marked() bool { return c.Points || !c.Dashed && len(c.X) <= mostMarked }

// Plot draws all bands under all lines.
func (all curves) Plot(canvas draw.Canvas, _ *plot.Plot) {
	for _, c := range all {
		for _, band := range c.bands {
			canvas.FillPolygon(translucent(c.colour), points(canvas, band))
		}
	}
	for _, c := range all {
		c.draw(canvas)
	}
}

func (c *curve) draw(canvas draw.Canvas) {
	inked := map[[2]int]bool{} // a mark on top of another adds only to the size of the file
	for _, piece := range c.pieces {
		if !c.Points && len(piece) > 1 {
			canvas.StrokeLines(c.line(), points(canvas, thin(piece)))
		}
		if !c.marked() && len(piece) > 1 {
			continue
		}
		for _, p := range points(canvas, piece) {
			if cell := [2]int{int(p.X), int(p.Y)}; !inked[cell] {
				inked[cell] = true
				canvas.DrawGlyphNoClip(c.mark(), p)
			}
		}
	}
}

func points(canvas draw.Canvas, spots []spot) []vg.Point {
	placed := make([]vg.Point, len(spots))
	for i, s := range spots {
		placed[i] = vg.Point{X: canvas.X(s.x), Y: canvas.Y(s.y)}
	}
	return placed
}
