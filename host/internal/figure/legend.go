package figure

import (
	"fmt"
	"image/color"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

const (
	mostEntries = 24
	legendWidth = panelWidth - 2*margin
	lineHeight  = 1.45 * tickSize
	sampleWidth = 20 // of the piece of line before a name
	gutter      = 12
)

// A legend is a table of names under a panel.
type legend struct {
	entries []entry
	column  vg.Length
}

type entry struct {
	name  string
	curve *curve // nil for a remark
}

func newLegend(all curves) (l legend) {
	uses := map[string]int{}
	for _, c := range all {
		uses[c.Name]++
	}
	var shared []entry
	for _, c := range all {
		switch {
		case c.Name == "" || uses[c.Name] == 0:
		case uses[c.Name] == 1:
			l.entries = append(l.entries, entry{c.Name, &c})
		default:
			c.colour, uses[c.Name] = color.Black, 0
			shared = append(shared, entry{c.Name, &c})
		}
	}
	if extra := len(l.entries) - mostEntries; extra > 0 {
		l.entries = append(l.entries[:mostEntries-1], entry{name: fmt.Sprintf("and %d more", extra+1)})
	}
	l.entries = append(l.entries, shared...)
	for i, e := range l.entries {
		l.entries[i].name = fit(e.name, tickSize, legendWidth-sampleWidth-gutter)
		l.column = max(l.column, sampleWidth+width(l.entries[i].name, tickSize)+gutter)
	}
	return l
}

// shape spreads the entries evenly over the fewest rows.
func (l legend) shape() (rows, columns int) {
	if len(l.entries) == 0 {
		return 0, 0
	}
	most := max(1, int(legendWidth/l.column))
	rows = (len(l.entries) + most - 1) / most
	return rows, (len(l.entries) + rows - 1) / rows
}

func (l legend) height() vg.Length {
	rows, _ := l.shape()
	return vg.Length(rows) * lineHeight
}

func (l legend) draw(c draw.Canvas) {
	rows, columns := l.shape()
	style := textStyle(tickSize)
	left := c.Center().X - vg.Length(columns)*l.column/2 + gutter/2
	for i, e := range l.entries {
		at := vg.Point{X: left + vg.Length(i/rows)*l.column, Y: c.Max.Y - (vg.Length(i%rows)+0.85)*lineHeight}
		c.FillText(style, at.Add(vg.Point{X: sampleWidth + 2, Y: -0.42 * tickSize}), e.name)
		if e.curve != nil {
			e.curve.drawSample(c, at, at.Add(vg.Point{X: sampleWidth - 2}))
		}
	}
}

func (c *curve) drawSample(canvas draw.Canvas, from, to vg.Point) {
	if half := (vg.Point{Y: 0.4 * tickSize}); c.Low != nil {
		canvas.FillPolygon(translucent(c.colour), []vg.Point{from.Sub(half), to.Sub(half), to.Add(half), from.Add(half)})
	}
	if !c.Points {
		canvas.StrokeLines(c.line(), []vg.Point{from, to})
	}
	if c.marked() {
		canvas.DrawGlyphNoClip(c.mark(), from.Add(to).Scale(0.5))
	}
}
