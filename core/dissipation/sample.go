package dissipation

import (
	"cmp"
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

// violation is the share of its terms by which a constraint must fail to be added to the next round.
const violation = 1e-6

// A sample is a run in floats: coordinates for the symbols, and the function values.
// It is a worst case of the constraints that were chosen, and perhaps not an instance yet.
type sample struct {
	*outerProblem
	// vectors has a row for each of the inequality's, over the symbols of all blocks in the solver's units.
	vectors blas64.General
	blockOf []int          // of each of those symbols
	symbols blas64.General // a row of coordinates for each
	values  []float64
	bound   float64 // that it aims for

	groups   []group
	measured template
}

// A template is a form in floats, over the slots of a group's vectors and values.
type template struct {
	constant float64
	products []slotProduct
	values   []slotProduct // a is the slot
}

type slotProduct struct {
	a, b  int
	value float64
}

// A group is a family, or one assumption. It has the vectors and values that its templates read.
type group struct {
	family, draw int
	vectors      blas64.General // over the symbols
	values       []lmi.Sum
	templates    []template
	constraints  []lmi.Constraint
	scales       []float64
	roles        []role
}

// worstCase returns the sample whose Gram matrix is the solver's dual solution.
func (solved *solved) worstCase() *sample {
	o, solution := solved.outerProblem, solved.Solution
	s := &sample{outerProblem: o}
	for _, b := range o.views {
		s.blockOf = append(s.blockOf, slices.Repeat([]int{b.index}, len(b.symbols))...)
	}
	s.vectors, s.symbols = dense.New(len(o.run.Vectors), len(s.blockOf)), dense.New(len(s.blockOf), len(s.blockOf))
	// The dual of the constant is 1, unless the solution is a ray.
	weight, first := solution.Dual[len(o.views)][0], 0
	if !solved.bounded() {
		weight = 1
	}
	for k, b := range o.views {
		n := len(b.symbols)
		for i, v := range b.vectors {
			kernel.Axpy(o.radius, v, dense.Row(s.vectors, i)[first:])
		}
		factor := squareRoot(solution.Dual[k], n)
		for i := range n {
			kernel.Axpy(1/math.Sqrt(weight), dense.Row(factor, i), dense.Row(s.symbols, first+i)[first:])
		}
		first += n
	}
	s.gather()
	s.recoverValues(solution, weight)
	s.assignRoles(solution)
	s.measureConstraints(cmp.Or(math.Abs(solution.Objective), 1))
	return s
}

// squareRoot returns X with XXᵀ = G. Its columns come from Cholesky's method with pivots, so the first few are the largest.
func squareRoot(gram []float64, n int) blas64.General {
	x, left := dense.New(n, n), make([]float64, n)
	for i := range left {
		left[i] = gram[i*(n+1)]
	}
	for k := range n {
		pivot := slices.Index(left, slices.Max(left))
		if pivot < 0 || !(left[pivot] > 0) {
			break
		}
		root := math.Sqrt(left[pivot])
		for i := range left {
			if left[i] > 0 {
				c := (gram[i*n+pivot] - kernel.Dot(dense.Row(x, i)[:k], dense.Row(x, pivot))) / root
				c = min(max(c, -math.Sqrt(left[i])), math.Sqrt(left[i]))
				dense.Row(x, i)[k], left[i] = c, left[i]-c*c
			}
		}
		left[pivot] = 0
	}
	return x
}

// The slots of a family's templates: the vectors of p and of q, x* and u*. Values have those of p, q and x*.
const (
	slotP, slotQ, slotStar = 0, 2, 4
)

func (s *sample) gather() {
	slot := func(k int) lmi.Sum { return lmi.Sum{{Index: k, Coefficient: one}} }
	for k, f := range s.run.Families {
		g := group{family: k, draw: f.Draw}
		var sums []lmi.Sum
		for _, t := range append(slices.Clip(f.Triples), lmi.Triple{Point: f.Solution, Answer: f.Optimal, Value: f.Least}) {
			sums, g.values = append(sums, t.Point, t.Answer), append(g.values, t.Value)
		}
		g.vectors = s.evaluate(sums)
		abstract := lmi.Family{Solution: slot(slotStar), Optimal: slot(slotStar + 1), Least: slot(slotStar)}
		for c := range f.Conditions {
			g.templates = append(g.templates, newTemplate(abstract.Form(&f.Conditions[c],
				lmi.Triple{Point: slot(slotP), Answer: slot(slotP + 1), Value: slot(slotP)}, lmi.Triple{Point: slot(slotQ), Answer: slot(slotQ + 1), Value: slot(slotQ)})))
		}
		s.groups = append(s.groups, g)
	}
	own := group{family: lmi.Assumed, vectors: s.vectors}
	for k := range s.run.Values {
		own.values = append(own.values, slot(k))
	}
	for _, a := range s.run.Assumed {
		own.templates = append(own.templates, newTemplate(a.Form))
	}
	s.groups = append(s.groups, own)
	for constraint := range s.run.Constraints() {
		g := s.group(constraint)
		g.constraints = append(g.constraints, constraint)
	}
	var measure lmi.Form
	for _, t := range s.run.Terms {
		if t.Unknown == lmi.None {
			measure.Add(minusOne, t.Form)
		}
	}
	s.measured = newTemplate(measure)
}

func (s *sample) group(f lmi.Constraint) *group {
	return &s.groups[(f.Family+len(s.groups))%len(s.groups)]
}

func (s *sample) evaluate(sums []lmi.Sum) blas64.General {
	vectors := dense.New(len(sums), s.vectors.Cols)
	for k, sum := range sums {
		for _, p := range sum {
			kernel.Axpy(p.Coefficient.Float64(), dense.Row(s.vectors, p.Index), dense.Row(vectors, k))
		}
	}
	return vectors
}

func newTemplate(f lmi.Form) template {
	t := template{constant: f.Constant.Float64()}
	for _, p := range f.Products {
		for _, left := range p.Left {
			for _, right := range p.Right {
				a, b, value := min(left.Index, right.Index), max(left.Index, right.Index), p.Coefficient.Mul(left.Coefficient).Mul(right.Coefficient).Float64()
				if k := slices.IndexFunc(t.products, func(q slotProduct) bool { return q.a == a && q.b == b }); k >= 0 {
					t.products[k].value += value
				} else {
					t.products = append(t.products, slotProduct{a, b, value})
				}
			}
		}
	}
	for _, v := range f.Values {
		t.values = append(t.values, slotProduct{a: v.Index, value: v.Coefficient.Float64()})
	}
	return t
}

// A reading is a group at the sample's coordinates.
type reading struct {
	*group
	points, gram blas64.General
	heights      []float64
}

func (s *sample) read(g *group) reading {
	r := reading{g, dense.New(g.vectors.Rows, s.symbols.Cols), dense.New(g.vectors.Rows, g.vectors.Rows), make([]float64, len(g.values))}
	kernel.Mul(r.points, g.vectors, s.symbols)
	if kappa := math.Sqrt(s.run.Kappa.Float64()); kappa != 1 {
		// A sample with several blocks has one coordinate for each symbol.
		for k := range r.points.Data {
			if block := s.blockOf[k%r.points.Cols]; block != 0 && block != g.draw {
				r.points.Data[k] *= kappa
			}
		}
	}
	kernel.Gemm(blas.NoTrans, blas.Trans, 1, r.points, r.points, 0, r.gram)
	for k, sum := range g.values {
		for _, p := range sum {
			r.heights[k] += p.Coefficient.Float64() * s.values[p.Index]
		}
	}
	return r
}

// slots says where a template's slots are among its group's vectors and values. The zero value leaves them as they are.
type slots struct {
	moved   bool
	triples [3]int
}

func (s slots) vector(slot int) int {
	if !s.moved {
		return slot
	}
	return 2*s.triples[slot>>1] + slot&1
}

func (s slots) value(slot int) int {
	if !s.moved {
		return slot
	}
	return s.triples[slot>>1]
}

func (g *group) locate(f lmi.Constraint) (*template, slots) {
	if f.Family == lmi.Assumed {
		return &g.templates[f.P], slots{}
	}
	return &g.templates[f.Condition], slots{true, [...]int{f.P, f.Q, len(g.values) - 1}}
}

// value returns that of a constraint, and the sum of the sizes of its terms.
func (r *reading) value(f lmi.Constraint) (h, size float64) { return r.sum(r.locate(f)) }

func (r *reading) sum(t *template, at slots) (h, size float64) {
	h, size = t.constant, math.Abs(t.constant)
	for _, p := range t.products {
		term := p.value * r.gram.Data[at.vector(p.a)*r.gram.Stride+at.vector(p.b)]
		h, size = h+term, size+math.Abs(term)
	}
	for _, p := range t.values {
		term := p.value * r.heights[at.value(p.a)]
		h, size = h+term, size+math.Abs(term)
	}
	return h, size
}

// recoverValues finds the function values. The solver's dual of a multiplier's sign is the
// slack of its constraint, and an equation has none, which gives linear equations for them.
func (s *sample) recoverValues(solution sdp.Solution, weight float64) {
	n := s.run.Values
	s.values = make([]float64, n)
	normal, right := dense.Cholesky{Entries: make([]float64, n*n), N: n}, make([]float64, n)
	readings := make([]reading, len(s.groups))
	for k := range readings {
		readings[k] = s.read(&s.groups[k])
	}
	for _, summand := range s.run.summands {
		if summand.variable < len(s.System.Unknowns) || len(summand.Values) == 0 {
			continue
		}
		constraint, unit := s.variables[summand.variable].constraint, s.scaled(summand.variable, 1)
		r := &readings[(constraint.Family+len(readings))%len(readings)]
		miss, _ := r.value(constraint)
		if miss *= unit; s.signs[summand.variable] != lmi.None {
			miss -= solution.Dual[s.signs[summand.variable]][0] / weight
		}
		for _, p := range summand.Values { // which are those of −h
			right[p.Index] += unit * p.Coefficient.Float64() * miss
			for _, q := range summand.Values {
				normal.Entries[p.Index*n+q.Index] += unit * unit * p.Coefficient.Float64() * q.Coefficient.Float64()
			}
		}
	}
	const ridge = 1e-13 // settles the values that only their differences determine
	for i := range n {
		normal.Entries[i*(n+1)] = cmp.Or(normal.Entries[i*(n+1)]*(1+ridge), 1)
	}
	if normal.Factor(0) {
		normal.Solve(right)
		s.values = right
	}
}

// A role says how a worst case meets a constraint.
type role uint8

const (
	slack        role = iota // in any way
	tight                    // with equality, since the proof leans on it
	equation                 // with equality, since it is one
	semidefinite             // as an entry of a matrix
)

func (s *sample) assignRoles(solution sdp.Solution) {
	leans := map[lmi.Constraint]bool{}
	for k, block := range s.signs {
		// At the end, one of a multiplier and its constraint's slack is far larger than the other.
		const clearly = 1e3
		if block != lmi.None && solution.X != nil && s.weight(k, solution.X)*math.Abs(solution.Objective) > clearly*solution.Dual[block][0] {
			leans[s.variables[k].constraint] = true
		}
	}
	for k := range s.groups {
		g := &s.groups[k]
		g.roles = make([]role, len(g.constraints))
		for at, f := range g.constraints {
			switch c := s.run.Condition(f); {
			case c.Matrix:
				g.roles[at] = semidefinite
			case c.Equality:
				g.roles[at] = equation
			case leans[f]:
				g.roles[at] = tight
			}
		}
	}
}

// measureConstraints sets the scale against which each constraint's failure is judged: the size of its terms, but not less than
// a share of that of its family's. The share is that of the bound, which may be tiny in a run that converges fast.
func (s *sample) measureConstraints(share float64) {
	for k := range s.groups {
		g := &s.groups[k]
		r, largest := s.read(g), make([]float64, len(g.templates))
		for _, f := range g.constraints {
			_, size := r.value(f)
			g.scales, largest[f.Condition] = append(g.scales, size), max(largest[f.Condition], size)
		}
		for at, f := range g.constraints {
			g.scales[at] += min(share, 1)*largest[f.Condition] + math.SmallestNonzeroFloat64
		}
	}
}

// slacks yields each interpolation constraint with its value, as a share of its scale.
func (s *sample) slacks() iter.Seq2[lmi.Constraint, float64] {
	return func(yield func(lmi.Constraint, float64) bool) {
		for k := range s.groups[:len(s.groups)-1] {
			r := s.read(&s.groups[k])
			for at, f := range r.constraints {
				if h, _ := r.value(f); !yield(f, h/r.scales[at]) {
					return
				}
			}
		}
	}
}

// violated returns the constraints that fail, the worst first.
func (s *sample) violated() (constraints []lmi.Constraint) {
	type failure struct {
		lmi.Constraint
		slack float64
	}
	var failures []failure
	for f, slack := range s.slacks() {
		if slack < -violation {
			failures = append(failures, failure{f, slack})
		}
	}
	slices.SortStableFunc(failures, func(a, b failure) int { return cmp.Compare(a.slack, b.slack) })
	for _, f := range failures {
		constraints = append(constraints, f.Constraint)
	}
	return constraints
}
