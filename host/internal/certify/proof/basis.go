package proof

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/firstorder/notation"
)

// A gramBasis names the vectors of one inequality in the method's own terms.
//
// The assembler's symbols mean nothing to a reader. So this lists the vectors that do: the state,
// the answers, the points. The first that are independent are the basis, and the others are defined by those.
type gramBasis struct {
	*vocabulary
	*lmi.Inequality
	indices  map[int]string // of each draw
	points   []*point
	queried  [][]*point // the point of each triple of each family
	vectors  []*vector
	basis    []*vector
	span     exact.Span
	aliases  []string
	nameless bool // some vector is outside the span
}

// A point is a name for x* plus a vector.
type point struct {
	name   string
	offset exact.Scaled
	record *record
	// given says that it needs no definition, and used that it has been shown.
	given, used bool
}

// A vector is measured from its value at x*.
type vector struct {
	sum
	entries exact.Vector
	at      *point // where it is the point or the answer
	// perIndex says that it belongs to one index of a batch, and is no mean over the batch.
	perIndex, independent, used bool
}

func newGramBasis(v *vocabulary, q *lmi.Inequality) *gramBasis {
	s := &gramBasis{vocabulary: v, Inequality: q, indices: map[int]string{}, points: []*point{{name: "x*", given: true}}}
	for _, family := range q.Families {
		s.queried = append(s.queried, make([]*point, len(family.Triples)))
		s.queried[len(s.queried)-1][0] = s.points[0]
	}
	s.nameIndices()
	s.listSolution()
	if q.Origin > 0 {
		s.listPoint(s.name("x_0", exact.Axis(q.Origin)))
	} else {
		s.listState()
	}
	if !q.Averaged.IsZero() {
		s.listPoint(s.name(v.Notation.Average(), q.Averaged.Minus(exact.Axis(0))))
	}
	s.namePoints()
	s.listQueries()
	return s
}

func (s *gramBasis) wholeRun() bool { return len(s.Plan.Stages) == 0 }

// frameOf returns the method's frame for a call, and for a whole run's step its number.
func (s *gramBasis) frameOf(call int) (f *firstorder.Frame, suffix string) {
	switch source, m := s.Calls[call].Source(), s.Method; {
	case source == &m.Start.Frame || source == &m.End.Frame:
		return source, ""
	case s.wholeRun():
		return &m.Step(call - 1).Frame, fmt.Sprint("_", call-1)
	}
	return &s.Method.Step(s.Stage).Frame, ""
}

func (s *gramBasis) nameIndices() {
	if s.indices[1] = "i"; !s.wholeRun() {
		return
	}
	for k, c := range slices.Backward(s.Calls[:len(s.Calls)-1]) {
		if s.indices[c.Draw] = fmt.Sprint("i", k-1); k == 0 {
			s.indices[c.Draw] = "j"
		}
	}
	delete(s.indices, 0)
}

func (s *gramBasis) subjectOf(family *lmi.Family) notation.Subject {
	return s.Subject(family.Oracle, s.indices[family.Draw])
}

// name adds a point, under another name if some point has that one.
func (s *gramBasis) name(name string, offset exact.Scaled) *point {
	if name == "" || slices.ContainsFunc(s.points, func(p *point) bool { return p.name == name }) {
		name = s.Fresh("q")
	}
	s.points = append(s.points, &point{name: name, offset: offset})
	return s.points[len(s.points)-1]
}

// find returns the first point at an offset, and gives it the name if it has none yet.
func (s *gramBasis) find(name string, offset exact.Scaled) *point {
	// A query at the point of a record has the record's answer, which a reader cannot know without the record's relations.
	for _, p := range s.points {
		if p.record != nil && !offset.IsZero() && p.offset.Equal(offset) {
			s.show(p)
		}
	}
	if k := slices.IndexFunc(s.points, func(p *point) bool { return p.offset.Equal(offset) }); k >= 0 {
		return s.points[k]
	}
	return s.name(name, offset)
}

func (s *gramBasis) entries(v exact.Scaled) exact.Vector {
	entries := make(exact.Vector, v.Len())
	for k := range entries {
		entries[k] = v.At(k)
	}
	return entries
}

func (s *gramBasis) list(written sum, value exact.Scaled, at *point, perIndex bool) *vector {
	if k := slices.IndexFunc(s.vectors, func(v *vector) bool { return v.String() == written.String() }); k >= 0 {
		return s.vectors[k]
	}
	v := &vector{sum: written, entries: s.entries(value), at: at, perIndex: perIndex}
	if _, v.independent = s.span.Include(v.entries); v.independent {
		s.basis = append(s.basis, v)
	}
	s.vectors = append(s.vectors, v)
	return v
}

func (s *gramBasis) listPoint(p *point) {
	p.given = s.list(fromSolution(p.name), p.offset, p, false).independent || p.given
}

func (s *gramBasis) listSolution() {
	s.list(just("x*"), exact.Axis(0), nil, false)
	for _, family := range s.Families {
		if family.Oracle == lmi.WholeObjective {
			continue
		}
		written, optimal := just(s.subjectOf(family).Answer("x*")), s.Vector(family.Optimal)
		if family.Draw > 0 {
			written = written.plus(minusOne, s.atSolution(s.subject(family.Oracle, false), family.Oracle))
			optimal = optimal.Minus(s.Vector(s.Families[family.Oracle].Optimal))
		}
		s.list(written, optimal, nil, true)
	}
}

// listState lists the state in which the inequality opens. What the stage's relations determine is defined by the rest.
func (s *gramBasis) listState() {
	now, m := s.Visits[0], s.Method
	for k, name := range m.States {
		s.name(name, now.Point(firstorder.Variable(firstorder.State, k))).given = true
	}
	variables := len(m.States) + len(m.Tables)
	listEntry := func(k int, at *point, used bool) {
		mean, row := now.Entry(k)
		meanText, rowText := s.entry(s.Stage, k)
		if rowText != nil {
			s.list(rowText, row, at, true).used = used
		}
		// That a table's mean is its rows' goes without saying.
		s.list(meanText, mean, at, false).used = used && (rowText == nil || k < variables)
	}
	for k := range variables {
		if !s.listDifference(k) {
			listEntry(k, nil, true)
		}
	}
	for k, r := range s.recordsOf(s.Stage) {
		_, offset := now.Entry(variables + 2*k)
		_, answer := now.Entry(variables + 2*k + 1)
		p := s.name(r.row(), offset)
		p.record, p.given = r, true
		listEntry(variables+2*k+1, p, r.used)
		listEntry(variables+2*k, p, r.used)
		for at, family := range s.Families {
			t := slices.IndexFunc(family.Triples, func(t lmi.Triple) bool { return s.Vector(t.Point).Equal(offset) && s.Vector(t.Answer).Equal(answer) })
			if family.Oracle == r.Oracle && family.Draw > 0 == r.Table && t >= 0 && s.queried[at][t] == nil {
				s.queried[at][t] = p
			}
		}
	}
}

// listDifference lists in place of a shared variable the coordinate in which the storage measures it from an earlier one,
// as it does a momentum method's last iterate. It reports whether there is one, and it is free of the stage's relations.
func (s *gramBasis) listDifference(state int) bool {
	for _, row := range s.Plan.Stage(s.Stage).Storage.Coordinates {
		lead := row.Lead()
		if len(row) != state+1 || lead < 0 || lead == state || state >= len(s.Method.States) {
			continue
		}
		weights, sums, means := row.Times(row[lead].Inv()), make([]sum, len(row)), make([]exact.Scaled, len(row))
		for k := range row {
			sums[k], _ = s.entry(s.Stage, k)
			means[k], _ = s.Visits[0].Entry(k)
		}
		difference := exact.Sum(weights, means)
		if _, determined := s.span.Express(s.entries(difference)); !determined {
			s.list(combination(weights, sums), difference, nil, false)
			return true
		}
	}
	return false
}

// namePoints names the points of the calls, and those that the storages and the averages read of each state.
func (s *gramBasis) namePoints() {
	m := s.Method
	var functions []firstorder.Linear
	for k := range m.States {
		functions = append(functions, firstorder.Variable(firstorder.State, k))
	}
	for _, f := range s.Storages {
		for _, a := range f.Ahead {
			functions = append(functions, a.At)
		}
	}
	if m.Epoch != nil && m.Epoch.Average != nil {
		functions = append(functions, m.Epoch.Average.Of)
	}
	visit := func(k int) {
		for at, l := range functions {
			if k == 0 && s.Origin == 0 && at < len(m.States) {
				continue // listState has named it
			}
			s.find(s.point(l, false)+s.suffix(k), s.Visits[k].Point(l))
		}
	}
	call := func(k int) {
		f, suffix := s.frameOf(k)
		for at, q := range s.Calls[k].Source().Queries {
			if q.Kind == firstorder.Arbitrary {
				continue
			}
			name, offset := s.queryPoint(f, at), s.Vector(s.Calls[k].Triple(at).Point)
			if s.wholeRun() && suffix != "" {
				// A proximal step's result is known by the variable that it becomes.
				if state := slices.IndexFunc(functions, func(l firstorder.Linear) bool { return s.Visits[k].Point(l).Equal(offset) }); state >= 0 {
					name, suffix = m.States[state], s.suffix(k)
				}
			}
			if !isName(name) {
				name, suffix = "", ""
			}
			s.find(name+suffix, offset)
			_, suffix = s.frameOf(k)
		}
	}
	if s.Origin == 0 {
		visit(0)
	}
	for k := range s.Calls {
		if call(k); s.wholeRun() && k < len(s.Visits) {
			visit(k)
		}
	}
	for k := range s.Visits {
		visit(k)
	}
}

// suffix returns what marks the variables of a visit.
func (s *gramBasis) suffix(visit int) string {
	switch {
	case s.Origin > 0:
		return fmt.Sprint("_", visit)
	case visit == 0:
		return ""
	case len(s.Visits) > 2:
		return fmt.Sprintf("⁺[%d]", visit)
	}
	return "⁺"
}

// listQueries lists what the queries make up, and then what follows from that.
func (s *gramBasis) listQueries() {
	for at, family := range s.Families {
		for k, t := range family.Triples {
			if s.queried[at][k] != nil {
				continue
			}
			// Where an oracle has several answers at one point, the point has a name for each.
			p := s.find("", s.Vector(t.Point))
			if family.Oracle != lmi.WholeObjective && !s.subjectOf(family).SingleValued() && slices.Contains(s.queried[at], p) {
				p = s.name("", p.offset)
			}
			s.queried[at][k] = p
		}
	}
	var implied []lmi.Triple // the queries whose answer is no symbol
	for k, c := range s.Calls {
		f, suffix := s.frameOf(k)
		for at, q := range f.Queries {
			self := firstorder.Variable(firstorder.Read, at)
			switch _, symbol := s.Query(f, at); {
			case q.Kind == firstorder.ValueOnly || symbol == "":
			case q.Answer.Equal(self):
				family, p := s.asked(c, at)
				s.aliases = append(s.aliases, indent+symbol+suffix+" = "+s.subjectOf(family).Answer(s.show(p)))
			case q.Point.Equal(self):
				s.listPoint(s.find("", s.Vector(c.Triple(at).Point)))
				implied = append(implied, c.Triple(at))
			default:
				s.list(just(symbol+suffix), c.Symbol(at), nil, false)
			}
		}
	}
	for _, late := range []bool{false, true} {
		for at, family := range s.Families {
			for k, t := range family.Triples {
				isImplied := slices.ContainsFunc(implied, func(u lmi.Triple) bool { return u.Point.Equal(t.Point) && u.Answer.Equal(t.Answer) })
				if p := s.queried[at][k]; k > 0 && family.Oracle != lmi.WholeObjective && isImplied == late {
					v := s.list(s.answer(s.subjectOf(family), family.Oracle, p.name), s.Vector(t.Answer), p, family.Draw > 0)
					if !v.independent && p.record == nil {
						s.show(p)
					}
				}
			}
		}
	}
}

// asked returns the family and the point of a call's query.
func (s *gramBasis) asked(c lmi.Call, query int) (*lmi.Family, *point) {
	q, t := c.Source().Queries[query], c.Triple(query)
	at := q.Oracle
	if q.Kind == firstorder.Sample {
		at = slices.IndexFunc(s.Families, func(f *lmi.Family) bool { return f.Oracle == q.Oracle && f.Draw == c.Draw })
	}
	k := slices.IndexFunc(s.Families[at].Triples, func(u lmi.Triple) bool { return u.Point.Equal(t.Point) && u.Answer.Equal(t.Answer) })
	return s.Families[at], s.queried[at][k]
}

// show returns a point's name, and notes that it must be defined.
func (s *gramBasis) show(p *point) string {
	if p.used = true; p.record != nil {
		p.record.use()
	}
	return p.name
}

// combine writes Σ weights[k]·vectors[k].
func (s *gramBasis) combine(weights exact.Vector, vectors []*vector) sum {
	sums := make([]sum, len(vectors))
	for k, v := range vectors {
		if sums[k] = v.sum; v.at != nil && !weights.At(k).IsZero() {
			s.show(v.at)
		}
	}
	return combination(weights, sums)
}

// weights returns a vector's coordinates in the basis, and how many of them are not 0.
func (s *gramBasis) weights(entries exact.Vector) (weights exact.Vector, count int) {
	weights, ok := s.span.Express(entries)
	s.nameless = s.nameless || !ok
	for _, c := range weights {
		count += c.Abs().Sign()
	}
	return weights, count
}

// write writes a vector in the basis, or with one or two points in it where that is shorter.
func (s *gramBasis) write(v exact.Scaled) sum {
	weights, count := s.weights(s.entries(v))
	for _, from := range s.points {
		to := v.Plus(one, from.offset)
		if k := slices.IndexFunc(s.points, func(p *point) bool { return p.offset.Equal(to) }); k >= 0 && count > 0 && (count > 1 || s.points[k].name == "x*") {
			return just(s.show(s.points[k])).and(minusOne, s.show(from))
		}
	}
	vectors := s.basis
	for _, p := range s.points[1:] {
		if rest, fewer := s.weights(s.entries(v.Minus(p.offset))); fewer+1 < count {
			weights, count, vectors = append(exact.Vector{one}, rest...), fewer+1, append([]*vector{{sum: fromSolution(p.name), at: p}}, s.basis...)
		}
	}
	return s.combine(weights, vectors)
}

// scalar writes one of a call's frame.
func (s *gramBasis) scalar(c lmi.Call, scalar firstorder.Scalar) sum {
	written := sum{}.and(scalar.Constant, "")
	for _, v := range scalar.Values {
		family, p := s.asked(c, v.Query)
		written = written.and(v.Coefficient, s.subjectOf(family).Name()+"("+s.show(p)+")")
	}
	for _, p := range scalar.Products {
		written = written.and(p.Coefficient, product(s.write(c.Vector(p.Left)), s.write(c.Vector(p.Right))))
	}
	return written
}

// definitions says what the points and the answers are that have been shown, and what the state's relations are.
func (s *gramBasis) definitions() (lines []string) {
	for before := -1; len(lines) > before; {
		before, lines = len(lines), slices.Clone(s.aliases)
		for _, v := range s.vectors {
			if !v.independent && (v.used || v.at != nil && v.at.used && !slices.Contains(s.means(), v)) {
				weights, _ := s.weights(v.entries)
				lines = append(lines, equation(v.String(), s.combine(weights, s.basis))...)
			}
		}
		for k, p := range s.points {
			if p.used && !p.given {
				lines = append(lines, s.define(p, s.points[:k])...)
			}
		}
	}
	return lines
}

// means returns the listed vectors that are only the mean of another.
func (s *gramBasis) means() []*vector {
	return slices.DeleteFunc(slices.Clone(s.vectors), func(v *vector) bool { return v.perIndex || v.at == nil || v.at.record == nil || !v.at.record.Table })
}

// define writes a point as the nearest earlier one, plus a combination of the basis.
func (s *gramBasis) define(p *point, earlier []*point) []string {
	earlier = slices.DeleteFunc(slices.Clone(earlier), func(from *point) bool { return !from.used && (!from.given || from.record != nil) })
	step := func(from *point) (exact.Vector, int) { return s.weights(s.entries(p.offset.Minus(from.offset))) }
	from := slices.MinFunc(earlier, func(a, b *point) int {
		_, x := step(a)
		_, y := step(b)
		return cmp.Compare(x, y)
	})
	weights, _ := step(from)
	grouped, expanded := just(from.name).plus(one, s.combine(weights, s.basis)), just(from.name)
	for k, v := range s.basis {
		expanded = expanded.plus(weights.At(k), v.sum)
	}
	if len(expanded) <= len(grouped) {
		return equation(p.name, expanded)
	}
	return equation(p.name, grouped)
}
