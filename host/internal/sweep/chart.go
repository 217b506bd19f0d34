package sweep

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/figure"
	"github.com/lurie-toolbox/lurie/host/internal/study"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk/spell"
)

const mostPanels = 24

// A chart says how to draw a sweep.
type chart struct {
	columns []string // empty for the verb's own choice
	curves  bool
}

// A slab is a run of points that makes one curve or one heat map: a method, with the later axes held.
type slab struct {
	first   int // its first point
	subject *study.Subject
	held    string // the values of the later axes, as in "n = 10"
	measure verb.Measure
}

// A drawing is a finished sweep on its way to figures.
type drawing struct {
	*plan
	table *table
	spans []*axis // the axes that a slab runs along
	size  int     // of a slab
}

func (c chart) spans(p *plan) (axes []*axis, points int) {
	if c.curves || len(p.axes) == 1 {
		return p.axes[:1], len(p.axes[0].values)
	}
	return p.axes[:2], len(p.axes[0].values) * len(p.axes[1].values)
}

func (c chart) check(p *plan) error {
	axes, size := c.spans(p)
	panels := p.points / size
	if len(axes) == 1 {
		panels = min(panels, len(p.Subjects))
	}
	if panels *= max(1, len(c.columns)); panels > mostPanels {
		return fault.Inputf("--plot would have %d panels, and takes at most %d: vary fewer keys, or give --curves", panels, mostPanels)
	}
	return nil
}

func (c chart) figures(p *plan, t *table) (figures []figure.Figure, err error) {
	axes, size := c.spans(p)
	d := drawing{p, t, axes, size}
	columns := c.columns
	if len(columns) == 0 {
		columns = []string{""}
	}
	for _, column := range columns {
		if column != "" && !d.hasNumber(column) {
			numeric := slices.DeleteFunc(slices.Clone(t.columns()), func(other string) bool { return !d.hasNumber(other) })
			return nil, fault.Inputf("--column %s: no row has a number there%s. The columns with numbers are %s",
				column, spell.Hint(column, numeric), strings.Join(numeric, ", "))
		}
		slabs := d.slabs(column)
		if len(axes) == 1 {
			figures = append(figures, d.curves(slabs)...)
		} else {
			figures = append(figures, d.heatMaps(slabs)...)
		}
	}
	return figures, nil
}

func (d drawing) slabs(column string) (slabs []slab) {
	measures := map[*study.Subject]verb.Measure{}
	for i, subject := range d.Subjects {
		each := d.points / len(d.Subjects)
		measures[subject] = d.chooseMeasure(subject, column, i*each, each)
	}
	for first := 0; first < d.points; first += d.size {
		subject, indices := d.locate(first)
		slabs = append(slabs, slab{first, subject, d.held(indices, len(d.spans)), measures[subject]})
	}
	return slabs
}

// chooseMeasure returns the column that was asked for, or else the first of the verb's
// measures that has a value at some of a method's points.
func (d drawing) chooseMeasure(subject *study.Subject, column string, first, count int) verb.Measure {
	measures := subject.Verb.Measures()
	for _, m := range measures {
		for point := first; point < first+count && (column == "" || column == m.Field); point++ {
			if math.IsNaN(d.number(point, m.Field)) {
				continue
			}
			if per := d.table.cell(point, m.Per); per != "" {
				m.Label += " per " + per
			}
			return m
		}
	}
	if column == "" {
		return measures[0]
	}
	return verb.Measure{Field: column, Label: figure.Symbols(strings.TrimPrefix(column, "params.")), Why: measures[0].Why, Lacking: measures[0].Lacking}
}

// number returns a field of a point's result, with true as 1, or NaN.
func (d drawing) number(point int, field string) float64 {
	if _, moved := d.table.slots[clash+field]; moved {
		field = clash + field
	}
	return cellNumber(d.table.cell(point, field))
}

func cellNumber(cell string) float64 {
	if x, err := strconv.ParseFloat(cell, 64); err == nil {
		return x
	}
	if x, isTruth := map[string]float64{"false": 0, "true": 1}[strings.ToLower(cell)]; isTruth {
		return x
	}
	return math.NaN()
}

func (d drawing) hasNumber(column string) bool {
	for point := range d.points {
		if !math.IsNaN(d.number(point, column)) {
			return true
		}
	}
	return false
}

// values returns a field at the points of a slab. A verb's main figure means nothing where the answer is no.
func (d drawing) values(s slab, field string) []float64 {
	main := slices.ContainsFunc(s.subject.Verb.Measures(), func(m verb.Measure) bool { return m.Field == field })
	values := make([]float64, d.size)
	for i := range values {
		if values[i] = d.number(s.first+i, field); main && d.table.answer(s.first+i) != study.Yes {
			values[i] = math.NaN()
		}
	}
	return values
}

// reasons says in a word why each point of a slab has no value, where its answer is not yes.
func (d drawing) reasons(s slab) []string {
	words := make([]string, d.size)
	for i := range words {
		switch answer := d.table.answer(s.first + i); answer {
		case study.Yes:
		case study.No:
			words[i] = cmp.Or(d.table.cell(s.first+i, s.measure.Why), s.measure.Lacking)
		default:
			words[i] = string(answer)
		}
	}
	return words
}

// curves puts the slabs with one measure in one panel, or in one for each method if each has several.
func (d drawing) curves(slabs []slab) (figures []figure.Figure) {
	byMethod := len(d.Subjects) > 1 && len(d.axes) > 1
	for _, s := range slabs {
		title, name := study.Caption(d.Args), s.subject.Label
		if byMethod || len(d.Subjects) == 1 {
			title, name = study.Caption(d.Args, s.subject.Label), s.held
		}
		i := slices.IndexFunc(figures, func(f figure.Figure) bool { return f.Title == title && f.Y.Label == s.measure.Label })
		if i < 0 {
			i, figures = len(figures), append(figures, figure.Figure{Title: title, Y: figure.Axis{Label: s.measure.Label}})
		}
		figures[i].Series = append(figures[i].Series, d.series(s, name, &figures[i].X)...)
	}
	for i := range figures {
		chooseScales(&figures[i], d.spans[0])
	}
	return figures
}

// series returns a slab's curve, and the reference beside it if there is one.
func (d drawing) series(s slab, name string, along *figure.Axis) []figure.Series {
	var x []float64
	*along, x = d.positions(s, 0)
	main := figure.Series{Name: name, Points: along.Names != nil}
	main.X, main.Y = sortByX(x, d.values(s, s.measure.Field))
	reference := figure.Series{Name: s.measure.BesideLabel, Dashed: true, Paired: true, Points: main.Points}
	reference.X, reference.Y = sortByX(x, d.values(s, s.measure.Beside))
	if !slices.ContainsFunc(reference.Y, func(y float64) bool { return !math.IsNaN(y) }) {
		return []figure.Series{main}
	}
	if name == "" {
		main.Name = s.subject.Label
	}
	return []figure.Series{main, reference}
}

func sortByX(x, y []float64) (sortedX, sortedY []float64) {
	order := make([]int, len(x))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(x[i], x[j]) })
	for _, i := range order {
		sortedX, sortedY = append(sortedX, x[i]), append(sortedY, y[i])
	}
	return sortedX, sortedY
}

// chooseScales judges by the main curves. Where they are all positive, a reference that is not is left out.
func chooseScales(f *figure.Figure, a *axis) {
	var x, y []float64
	for _, s := range f.Series {
		if x = append(x, s.X...); !s.Dashed {
			y = append(y, s.Y...)
		}
	}
	f.X.Log, f.Y.Log = a.wantsLog(x), figure.WantsLog(y)
	if slices.ContainsFunc(y, func(value float64) bool { return value <= 0 }) {
		return
	}
	for _, s := range f.Series {
		for i, value := range s.Y {
			if value <= 0 {
				s.Y[i] = math.NaN()
			}
		}
	}
}

// wantsLog follows the spacing of the values: evenly spaced ones stay on a linear axis however far they reach.
func (a *axis) wantsLog(x []float64) bool {
	x = slices.Compact(slices.Sorted(slices.Values(x)))
	x = slices.DeleteFunc(x, math.IsNaN)
	if len(x) == 0 || x[0] <= 0 {
		return false
	}
	return a.log || figure.WantsLog(x) && x[(len(x)-1)/2] < x[len(x)-1]/4
}

// positions places the values of axis k in a slab: as numbers if each is the same
// number throughout, which 1/L is not while L varies, and otherwise as categories.
func (d drawing) positions(s slab, k int) (figure.Axis, []float64) {
	a := d.axes[k]
	at, numeric := slices.Repeat([]float64{math.NaN()}, len(a.values)), a.domain != texts
	for point := s.first; point < s.first+d.size; point++ {
		_, indices := d.locate(point)
		if i, x := indices[k], cellNumber(d.table.cell(point, a.column())); !math.IsNaN(x) {
			numeric, at[i] = numeric && (math.IsNaN(at[i]) || at[i] == x), x
		}
	}
	along := figure.Axis{Label: figure.Symbols(a.name), Log: a.wantsLog(at)}
	for i := range at {
		if !numeric {
			along.Names, at[i] = append(along.Names, a.label(i)), float64(i)
		}
	}
	return along, at
}

func (d drawing) heatMaps(slabs []slab) (figures []figure.Figure) {
	var all []float64
	for _, s := range slabs {
		values := d.values(s, s.measure.Field)
		f := figure.Figure{Title: study.Caption(d.Args, s.subject.Label, s.held), Grid: &figure.Grid{
			Z: figure.Axis{Label: s.measure.Label}, Values: slices.Collect(slices.Chunk(values, len(d.axes[0].values))),
			Why: slices.Collect(slices.Chunk(d.reasons(s), len(d.axes[0].values))),
		}}
		f.X, f.Grid.X = d.positions(s, 0)
		f.Y, f.Grid.Y = d.positions(s, 1)
		figures, all = append(figures, f), append(all, values...)
	}
	for _, f := range figures {
		f.Grid.Z.Log = figure.WantsLog(all)
	}
	return figures
}
