package lmi

import (
	"slices"
	"strconv"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

func indexed(name string, indices ...int) string {
	for _, k := range indices {
		name += "[" + strconv.Itoa(k) + "]"
	}
	return name
}

// A quadratic holds the unknowns of the lower triangle of a symmetric matrix.
type quadratic [][]int

func (s *System) quadratic(name string, size int) quadratic {
	p := make(quadratic, size)
	for a := range p {
		for b := range a + 1 {
			p[a] = append(p[a], s.unknown(indexed(name, a, b)))
		}
	}
	return p
}

// add adds c·Σ P_ab·product(a, b) to q, for a product that is symmetric.
func (p quadratic) add(q *inequality, factor Factor, c exact.Number, product func(a, b int) form) {
	for a, row := range p {
		for b, unknown := range row[:a] {
			q.add(unknown, factor, c.Shift(1), product(a, b))
		}
		q.add(row[a], factor, c, product(a, a))
	}
}

func products(vectors []vector) func(a, b int) form {
	return func(a, b int) form { return inner(vectors[a], vectors[b]) }
}

// definite returns the inequality P ≻ 0.
func (p quadratic) definite(name string) *inequality {
	q := &inequality{name: name}
	p.add(q, One, one, products(new(symbols).state(len(p))))
	return q
}

// A storage is V = zᵀPz + Σ a_q·F(points[q]·z), a function of coordinates z.
type storage struct {
	p      quadratic
	points exact.Matrix
	a      []int
}

// storage returns a new storage whose coordinates are the given functions of
// the shared variables. It has a value for each candidate that they determine.
func (s *System) storage(name string, coordinates exact.Matrix, candidates []firstorder.Linear) *storage {
	size := len(s.scaled.States)
	v := &storage{p: s.quadratic(name+".P", len(coordinates))}
	terms := storageTerms{name: name, p: v.p}
	for _, row := range coordinates {
		terms.coordinates = append(terms.coordinates, coordinate{sum: firstorder.Combination(firstorder.State, row)})
	}
	for q, candidate := range candidates {
		point, ok := exact.Combine(coordinates, candidate.Row(firstorder.State, size))
		if ok && !slices.ContainsFunc(v.points, point.Equal) {
			v.points, v.a = append(v.points, point), append(v.a, s.unknown(indexed(name+".F", q)))
			terms.values = append(terms.values, valueTerm{v.a[len(v.a)-1], coordinate{sum: candidate}})
		}
	}
	s.storages = append(s.storages, terms)
	return v
}

// wholeStorage returns a new storage on all shared variables and points.
func (s *System) wholeStorage(name string) *storage {
	return s.storage(name, identity(len(s.scaled.States)), s.points())
}

func identity(size int) exact.Matrix {
	rows := make(exact.Matrix, size)
	for k := range rows {
		rows[k] = exact.Unit(k)
	}
	return rows
}

func (s *System) points() (points []firstorder.Linear) {
	for _, p := range s.scaled.Points {
		points = append(points, p.At)
	}
	return points
}

// add adds c·E V(z) to the scene's inequality.
func (v *storage) add(to *scene, factor Factor, c exact.Number, z []vector) {
	v.p.add(&to.inequality, factor, c, products(z))
	for q, x := range apply(v.points, z) {
		to.add(v.a[q], factor, c, to.at(x).value)
	}
}

// addDerivative adds c·V′ to the scene's inequality, where z moves at a velocity.
func (v *storage) addDerivative(to *scene, c exact.Number, z, velocity []vector) {
	v.p.add(&to.inequality, One, c, func(a, b int) form {
		return inner(z[a], velocity[b]).add(inner(velocity[a], z[b]))
	})
	for q, point := range v.points {
		to.add(v.a[q], One, c, inner(to.at(combine(point, z)).grad, combine(point, velocity)))
	}
}
