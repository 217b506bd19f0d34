package lmi

import (
	"strings"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// What the engine remembers beside a method's own variables.
const (
	meanPoint = iota + 1
	lastGradient
	lastMove
)

// A coordinate is a function of the scaled variables, or a piece of memory.
type coordinate struct {
	sum    firstorder.Linear
	memory int
}

type valueTerm struct {
	unknown int
	at      coordinate
}

// A slackTerm is a multiple of h between x* and the last point, or the tables' points.
type slackTerm struct {
	unknown        int
	tabled, stored bool // stored: the stored triple comes first
}

// storageTerms says what the unknowns of a storage multiply.
type storageTerms struct {
	name              string
	coordinates       []coordinate
	p, s              quadratic
	values            []valueTerm
	slacks            []slackTerm
	gradients, points exact.Vector // as in tables
}

// A Storage is a function in a certificate, in the method's own units and names:
//
//	zᵀPz + avg (Y_j − Ȳ)ᵀS(Y_j − Ȳ) + Σ Weight·Of,
//
// with z the Coordinates and Y_j the Rows, each measured from the fixed point.
type Storage struct {
	Name              string
	Coordinates, Rows []string
	P, S              exact.Matrix
	Terms             []StorageTerm
}

// A StorageTerm is a multiple of a function value or of the slack in a fact.
type StorageTerm struct {
	Weight exact.Number
	Of     string
}

// A Lyapunov is the functions that a certificate has found.
type Lyapunov struct {
	Storages []Storage
	// Glossary explains the symbols that are not the method's own.
	Glossary []string
}

type wording struct {
	*firstorder.Notation
	*Theorem
	units     units
	phi, last string
}

func (t *Theorem) wording() wording {
	w := wording{Notation: t.System.Method.Notation(), Theorem: t, units: t.System.units}
	w.phi, w.last = w.Fresh("φ"), w.Fresh("u")
	return w
}

// Presumes returns what the tables must hold at the start, or nothing.
func (t *Theorem) Presumes() string {
	w, terms := t.wording(), t.System.storages[0]
	if terms.gradients == nil {
		return ""
	}
	tables, at := len(t.System.Method.Tables), w.storedPoint(terms)
	gradients := terms.gradients.Times(w.units.gradient)
	stored := w.units.original(firstorder.Combination(firstorder.Other, gradients[:tables]))
	value, scale := exact.Vector{gradients.At(tables).Neg(), one}, stored[0].Coefficient.Inv()
	condition := w.Sum(stored.Times(scale)) + " = " + firstorder.Written([]string{at, "∇f_j(" + at + ")"}, value.Times(scale)) + " for each j"
	if w.addsPoints(terms) {
		condition += ", at any points " + at
	}
	return condition
}

func (w wording) addsPoints(terms storageTerms) bool {
	return len(terms.s) > len(w.System.Method.Tables)
}

func (w wording) value(unknown int) exact.Number { return w.Values[unknown].Mul(w.Constant) }

// Lyapunov spells out the functions of the certificate, times its Constant, so
// that |output − x*|² ≤ V.
func (t *Theorem) Lyapunov() (l Lyapunov) {
	w := t.wording()
	for _, terms := range t.System.storages {
		l.Storages = append(l.Storages, w.storage(terms))
	}
	terms := t.System.storages[0]
	if len(terms.slacks) > 0 {
		l.Glossary = append(l.Glossary, w.last+" is the query point of the step before",
			"h_g(p, q) = (L − l)·(g(p) − g(q) − ⟨∇g(q), p − q⟩) − 1/2·|∇g(p) − ∇g(q)|² − l·L/2·|p − q|² + l·⟨∇g(p) − ∇g(q), p − q⟩, where g has curvature from l to L")
	}
	if terms.gradients != nil {
		l.Glossary = append(l.Glossary, "h_f is the same for f_j, averaged over j")
	}
	if w.addsPoints(terms) {
		l.Glossary = append(l.Glossary, w.storedPoint(terms)+" is the point at which row j was last set")
	}
	return l
}

func (w wording) storedPoint(terms storageTerms) string {
	if w.addsPoints(terms) {
		return w.phi + "[j]"
	}
	return w.Sum(w.units.original(firstorder.Combination(firstorder.Other, terms.points)))
}

// coordinate returns a name, and how many times the named vector the coordinate is.
func (w wording) coordinate(c coordinate) (string, exact.Number) {
	switch c.memory {
	case meanPoint:
		return "mean(" + w.phi + ")", one
	case lastGradient:
		return "∇g(" + w.last + ")", w.units.gradient.Inv()
	case lastMove:
		return w.Point(w.System.Method.Queried()[0]) + " − " + w.last, one
	}
	sum := w.units.original(c.sum)
	if len(sum) == 1 {
		return w.Sum(firstorder.Variable(sum[0].Role, sum[0].Index)), sum[0].Coefficient
	}
	return w.Sum(sum), one
}

// matrix returns the names of the coordinates, and the matrix for those names.
func (w wording) matrix(p quadratic, coordinates []coordinate) (names []string, matrix exact.Matrix) {
	var scales exact.Vector
	for _, c := range coordinates[:len(p)] {
		name, scale := w.coordinate(c)
		names, scales = append(names, name), append(scales, scale)
	}
	for a := range p {
		matrix = append(matrix, make(exact.Vector, len(p)))
		for b := range p {
			matrix[a][b] = w.value(p[max(a, b)][min(a, b)]).Mul(scales[a]).Mul(scales[b])
		}
	}
	return names, matrix
}

func (w wording) storage(terms storageTerms) Storage {
	v, perL := Storage{Name: terms.name}, w.units.gradient.Inv()
	v.Coordinates, v.P = w.matrix(terms.p, terms.coordinates)
	var rows []coordinate
	for k := range w.System.Method.Tables {
		rows = append(rows, coordinate{sum: firstorder.Variable(firstorder.Other, k)})
	}
	v.Rows, v.S = w.matrix(terms.s, append(rows, coordinate{memory: meanPoint}))
	if w.addsPoints(terms) {
		v.Rows[len(rows)] = w.storedPoint(terms)
	}
	for _, t := range terms.values {
		v.Terms = append(v.Terms, StorageTerm{w.value(t.unknown).Mul(perL), "(g(" + w.Sum(w.units.original(t.at.sum)) + ") − g*)"})
	}
	for _, t := range terms.slacks {
		name, pair := "h_g(", []string{w.last, "x*"}
		if t.tabled {
			name, pair[0] = "h_f(", w.storedPoint(terms)
		}
		if !t.stored {
			pair[0], pair[1] = pair[1], pair[0]
		}
		v.Terms = append(v.Terms, StorageTerm{w.value(t.unknown).Mul(perL).Mul(perL), name + strings.Join(pair, ", ") + ")"})
	}
	return v
}

// AfterFirstStep reports whether V is defined, and falls, only from the state
// that the first step reaches.
func (s *System) AfterFirstStep() bool { return s.memory }

func (s *System) continuous() bool { return s.Method.Schedule == firstorder.Flow }
