package dissipation

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

const (
	// workBudget bounds the entries of all the programs that the search for a readable proof solves. It is worth a few seconds.
	workBudget = 300_000
	// noMargin is the margin within which a program may have solutions, but none with room on every side.
	noMargin = 1e-7
	// vanishing is the share of what it is made of below which a term or a square is taken to be 0 in all those solutions.
	vanishing = 1e-5
	// mostFaces bounds how often a program is narrowed to where those vanish.
	mostFaces = 4
)

// workOn returns what an entry costs. Exact arithmetic takes longer with the square of a number's length.
func workOn(x exact.Number) int {
	const usualBits = 300
	return 1 + x.Bits()*x.Bits()/(usualBits*usualBits)
}

// folded is the view of a program whose factors are part of its forms.
var folded = view{factors: lmi.Factors{lmi.One: one}}

// A draft is a proof in the making: a program at a fixed gap, in which more and more variables are fixed or dropped.
type draft struct {
	*program
	gap, rate exact.Number

	// A draft that has been solved has a theorem. free holds the values of the variables
	// that can still be chosen, and margin says how far inside the program they are.
	theorem *lmi.Theorem
	free    exact.Vector
	margin  float64
	order   []int // the variables, from the one that matters least
}

// draft returns the program for an aim's floor, at a gap, or nil if its rate is none.
func (e *editor) draft(a aim, gap exact.Number, constraints selection) *draft {
	factors, flaw := e.Factors(gap, a.rate)
	if flaw != nil {
		return nil
	}
	var inequalities []*lmi.Inequality
	for _, q := range e.Inequalities {
		q = new(*q)
		q.Terms = slices.Clone(q.Terms)
		for k, t := range q.Terms {
			q.Terms[k] = lmi.Term{Unknown: t.Unknown}
			q.Terms[k].Add(factors[t.Factor], t.Form)
		}
		inequalities = append(inequalities, q)
	}
	d := &draft{program: newProgram(e.System, e.units, inequalities, constraints), gap: gap, rate: a.rate}
	if e.Power != lmi.None {
		d = d.with(map[int]exact.Number{e.Power: a.floor.Mul(gap)})
	}
	return d
}

// with returns an unsolved copy in which some more variables have values.
func (d *draft) with(values map[int]exact.Number) *draft {
	return &draft{program: d.fixing(values), gap: d.gap, rate: d.rate}
}

// solvable returns the draft's pencil, or nil if the solver need not or cannot be asked.
func (d *draft) solvable() (*pencil, error) {
	if d.settle(true).impossible {
		return nil, nil
	}
	c, err := newPencil(d.program)
	if _, outOfRange := errors.AsType[*firstorder.RuleError](err); outOfRange {
		return nil, nil
	}
	return c, err
}

func (d *draft) at(c *pencil, point sdp.Point) lmi.Certificate {
	d.free = c.values(folded, point)
	values, proofs := c.certificate(d.free, &folded.factors)
	return lmi.Certificate{Gap: d.gap, Rate: d.rate, Values: values, Proofs: proofs}
}

// revise returns the solved draft in which some more variables have values, or nil if none passes the check.
func (e *editor) revise(ctx context.Context, from *draft, values map[int]exact.Number) (*draft, error) {
	d := from.with(values)
	for range mostFaces {
		c, err := d.solvable()
		if c == nil {
			return nil, err
		}
		for _, m := range c.matrices {
			for _, x := range m.entries {
				*e.budget -= workOn(x.value)
			}
		}
		x, err := deepest(ctx, c.problem(folded))
		if x == nil {
			return nil, err
		}
		// A program whose margins are all small is not thereby on its boundary.
		if d.margin = x[len(c.free)]; d.margin < -min(noMargin, cmp.Or(from.margin, 1)*vanishing) {
			return nil, nil
		}
		certificate := d.at(c, sdp.Point{X: x})
		if d.margin > 0 {
			if d.theorem, err = e.decide(ctx, certificate); d.theorem != nil || err != nil {
				return d, err
			}
		}
		if d.margin > noMargin || !d.narrow(certificate) {
			break
		}
	}
	return nil, nil
}

// deepest returns the point at which the least eigenvalue of the blocks is largest, followed by that eigenvalue.
func deepest(ctx context.Context, p *sdp.Problem) ([]float64, error) {
	const tolerance = 0.2
	margin := p.Unknowns
	p.Unknowns, p.Residue = margin+1, nil
	p.Blocks = append(p.Blocks, sdp.Block{Size: 1, A: []sdp.Entry{{Unknown: sdp.Constant, Value: 1}}})
	for k := range p.Blocks {
		for i := range p.Blocks[k].Size {
			p.Blocks[k].A = append(p.Blocks[k].A, sdp.Entry{Unknown: margin, Row: i, Col: i, Value: -1})
		}
	}
	cost := make([]float64, p.Unknowns)
	cost[margin] = -1
	solution, err := sdp.Minimize(ctx, p, sdp.Objective{Cost: cost, Strict: true, Tolerance: tolerance})
	if err != nil {
		return nil, err
	}
	return solution.X, nil
}

// values returns those of all the variables in a certificate.
func (d *draft) values(c lmi.Certificate) exact.Vector {
	values := slices.Clone(c.Values)
	for _, v := range d.variables[len(values):] {
		weights, value := c.Proofs[v.part].Weights, exact.Number{}
		if k := slices.IndexFunc(weights, func(w lmi.Weight) bool { return w.Constraint == v.constraint }); k >= 0 {
			value = weights[k].Value
		}
		values = append(values, value)
	}
	return values
}

// shares returns for each variable the size of its largest term in a certificate, as a share of the largest in that inequality.
func (d *draft) shares(c lmi.Certificate) []float64 {
	values, shares := d.values(c), make([]float64, len(d.variables))
	valueUnit := slices.MaxFunc(append(exact.Vector{{}}, d.units.Oracle...), exact.Number.Cmp).Float64()
	for _, q := range d.parts {
		length := func(s lmi.Sum) (sum float64) {
			for v, symbol := q.Vector(s), 0; symbol < v.Len(); symbol++ {
				sum += math.Abs(v.Approximate(symbol)) * d.unit(q.Inequality, symbol).Float64()
			}
			return sum
		}
		sizes := make([]float64, len(q.summands))
		for k, s := range q.summands {
			sizes[k] = s.Constant.Abs().Float64()
			for _, v := range s.Values {
				sizes[k] += v.Coefficient.Abs().Float64() * valueUnit
			}
			for _, p := range s.Products {
				sizes[k] += p.Coefficient.Abs().Float64() * length(p.Left) * length(p.Right)
			}
			if s.variable != lmi.None {
				sizes[k] *= values[s.variable].Abs().Float64()
			}
		}
		largest := slices.Max(append(sizes, math.SmallestNonzeroFloat64))
		for k, s := range q.summands {
			if s.variable != lmi.None {
				shares[s.variable] = max(shares[s.variable], sizes[k]/largest)
			}
		}
	}
	return shares
}

// byShare returns the variables, from the one whose terms are smallest in a certificate.
func (d *draft) byShare(c lmi.Certificate) (order []int) {
	shares := d.shares(c)
	for k := range shares {
		order = append(order, k)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(shares[a], shares[b]) })
	return order
}

// narrow restricts a program without a margin to the face on which its deepest point lies: what
// all but vanishes there must vanish exactly. It reports whether there was any such thing.
func (d *draft) narrow(c lmi.Certificate) (narrowed bool) {
	for k, share := range d.shares(c) {
		if _, fixed := d.fixed[k]; share < vanishing && !fixed && !d.variables[k].zero {
			d.variables[k].zero, narrowed = true, true
		}
	}
	if narrowed {
		return true
	}
	for k, q := range d.parts {
		sum := q.At(c.Values, &folded.factors)
		rest := q.Less(sum, c.Proofs[k].Weights)
		if row := d.reduce(q.constant()); len(row) > 0 && rest.Constant.Abs().Float64() < vanishing*sum.Constant.Abs().Float64() {
			q.forced, narrowed = append(q.forced, q.constant()), true
		}
		for block, symbols := range q.Blocks(q.tested) {
			directions := flatDirections(q.Inequality, rest.Products, block, symbols)
			q.null, q.forced, narrowed = append(q.null, directions...), append(q.forced, q.annihilating(directions)...), narrowed || len(directions) > 0
		}
	}
	return narrowed
}

// flatDirections returns simple directions in which the products all but vanish. No two begin at the same symbol.
func flatDirections(q *lmi.Inequality, products []lmi.Product, block int, symbols []int) (directions exact.Matrix) {
	const accuracy = 1e-4
	a, sizes := relativeMatrix(q, products, block, symbols)
	pivots := eliminate(a)
	for free, symbol := range symbols {
		if slices.Contains(pivots, free) {
			continue
		}
		d := exact.Unit(symbol)
		for _, p := range pivots {
			if math.Abs(a[p][free]) > accuracy {
				x := exact.Float(-a[p][free] * sizes[free] / sizes[p])
				d = d.Plus(simplest(scaled(x, -accuracy), scaled(x, accuracy)), exact.Unit(symbols[p]))
			}
		}
		for k := 0; k < len(directions); k++ {
			if lead := d.Lead(); lead == directions[k].Lead() {
				d, k = d.Plus(d[lead].Div(directions[k][lead]).Neg(), directions[k]), -1
			}
		}
		directions = append(directions, d)
	}
	return directions
}

// relativeMatrix returns the products' matrix in floats, with each symbol scaled by a size that makes the terms of its square add up to 1 without their signs.
func relativeMatrix(q *lmi.Inequality, products []lmi.Product, block int, symbols []int) (a [][]float64, sizes []float64) {
	a, sizes = make([][]float64, len(symbols)), make([]float64, len(symbols))
	for i := range a {
		a[i] = make([]float64, len(symbols))
	}
	for _, p := range products {
		weight, left, right := q.Weight(p, block).Float64(), q.Vector(p.Left), q.Vector(p.Right)
		for i, s := range symbols {
			sizes[i] += math.Abs(weight * left.Approximate(s) * right.Approximate(s))
			for j, t := range symbols {
				half := weight * left.Approximate(s) * right.Approximate(t) / 2
				a[i][j] += half
				a[j][i] += half
			}
		}
	}
	for i := range sizes {
		sizes[i] = cmp.Or(math.Sqrt(sizes[i]), 1)
		for j := range a {
			a[i][j] /= sizes[i]
			a[j][i] /= sizes[i]
		}
	}
	return a, sizes
}

// eliminate does Gauss-Jordan elimination on the largest diagonal entries, until those that are left vanish.
func eliminate(a [][]float64) (pivots []int) {
	for {
		p, largest := -1, vanishing
		for i := range a {
			if a[i][i] > largest && !slices.Contains(pivots, i) {
				p, largest = i, a[i][i]
			}
		}
		if p < 0 {
			return pivots
		}
		pivots = append(pivots, p)
		floats.Scale(1/largest, a[p])
		for i := range a {
			if i != p {
				floats.AddScaled(a[i], -a[i][p], a[p])
			}
		}
	}
}
