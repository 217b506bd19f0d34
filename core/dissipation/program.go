package dissipation

import (
	"maps"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// A program is some of a system's inequalities, each with the constraints that its proof may use.
//
// An interior-point solver needs room on every side, but a certificate must meet some conditions
// exactly: function values cancel, and the squares vanish in directions that nothing bounds.
// So those equations are solved in rationals first, and the solver gets the variables that remain.
type program struct {
	*lmi.System
	units     plan.Units
	parts     []*part
	variables []variable // the system's unknowns, then the multipliers
	fixed     map[int]exact.Number
	elimination

	// restricted says that a null direction cost an equation or a constraint, and
	// impossible that the equations contradict each other or a sign.
	restricted, impossible bool
}

type variable struct {
	lmi.Unknown
	part       int // whose constraint it multiplies, or lmi.None
	constraint lmi.Constraint
	// scaled says that a factor multiplies it somewhere, and zero that it is known to vanish.
	scaled, zero bool
}

// A part is one inequality: the sum of its summands must be nonnegative.
type part struct {
	*lmi.Inequality
	summands []summand
	null     exact.Matrix
	tested   []bool // the symbols on which the squares must be definite
	forced   []row  // the equations that the null directions bring
}

type summand struct {
	column
	lmi.Form
}

// A selection returns the constraints that the proof of an inequality may use.
type selection func(*lmi.Inequality) []lmi.Constraint

func newProgram(s *lmi.System, units plan.Units, inequalities []*lmi.Inequality, constraints selection) *program {
	p := &program{System: s, units: units}
	for _, u := range s.Unknowns {
		p.variables = append(p.variables, variable{Unknown: u, part: lmi.None})
	}
	for k, q := range inequalities {
		part := &part{Inequality: q}
		for _, t := range q.Terms {
			if part.summands = append(part.summands, summand{column{t.Unknown, t.Factor}, t.Form}); t.Unknown != lmi.None && t.Factor != lmi.One {
				p.variables[t.Unknown].scaled = true
			}
		}
		for _, constraint := range constraints(q) {
			var minus lmi.Form
			if minus.Add(minusOne, q.Form(constraint)); len(minus.Products)+len(minus.Values) > 0 || minus.Constant.Sign() > 0 {
				c := q.Condition(constraint)
				part.summands = append(part.summands, summand{column{len(p.variables), lmi.One}, minus})
				p.variables = append(p.variables, variable{Unknown: lmi.Unknown{Stage: q.Stage, Signed: !c.Equality && !c.Matrix}, part: k, constraint: constraint})
			}
		}
		p.parts = append(p.parts, part)
	}
	return p
}

// fixing returns a copy, to be settled anew, in which some more variables have values.
func (p *program) fixing(values map[int]exact.Number) *program {
	c := new(*p)
	c.variables, c.parts, c.fixed = slices.Clone(p.variables), slices.Clone(p.parts), map[int]exact.Number{}
	for k, q := range c.parts {
		q = new(*q)
		c.parts[k], q.summands, q.null, q.forced = q, slices.Clone(q.summands), slices.Clip(q.null), slices.Clip(q.forced)
	}
	maps.Copy(c.fixed, p.fixed)
	for k, value := range values {
		c.fixed[k], c.variables[k].zero = value, c.variables[k].zero || value.IsZero()
	}
	return c
}

// settle solves the equations. With directions, it first looks for the null directions that are forced.
func (p *program) settle(directions bool) *program {
	for again := true; again && !p.impossible; {
		p.elimination = elimination{}
		for k, value := range p.fixed {
			p.set(k, sorted([]cell{{column{lmi.None, lmi.One}, value}}))
		}
		var values, forced, slacks []row
		for _, part := range p.parts {
			if part.prune(p); directions {
				p.findNull(part)
			}
			values, forced, slacks = append(values, part.values()...), append(forced, part.forced...), append(slacks, part.constant())
		}
		for k, v := range p.variables {
			if v.zero {
				p.set(k, nil)
			}
		}
		again = false
		for k, equation := range slices.Concat(values, forced) {
			again = p.require(p.reduce(equation), k >= len(values)) || again
		}
		for k, v := range p.variables {
			if _, solved := p.solved[k]; solved && v.Signed && !v.zero {
				slacks = append(slacks, row{{column{k, lmi.One}, one}})
				p.variables[k].zero = len(p.of(column{k, lmi.One})) == 0
				again = again || p.variables[k].zero
			}
		}
		for _, slack := range slacks {
			again = p.dropIfNegative(p.reduce(slack), 1) || again
		}
	}
	return p
}

// prune drops the summands of variables that vanish.
func (q *part) prune(p *program) {
	q.summands = slices.DeleteFunc(q.summands, func(s summand) bool { return s.variable != lmi.None && p.variables[s.variable].zero })
	var products []lmi.Product
	for _, s := range q.summands {
		products = append(products, s.Products...)
	}
	q.tested = q.Mentioned(products)
	for _, d := range q.null {
		q.tested[d.Lead()] = false
	}
}

// values returns the coefficient of each function value.
func (q *part) values() []row {
	rows := make([]row, q.Values)
	for _, s := range q.summands {
		for _, v := range s.Values {
			rows[v.Index] = append(rows[v.Index], cell{s.column, v.Coefficient})
		}
	}
	for k := range rows {
		rows[k] = sorted(rows[k])
	}
	return rows
}

// constant returns the part of the sum that is neither a value nor a square.
func (q *part) constant() row {
	var cells []cell
	for _, s := range q.summands {
		if !s.Constant.IsZero() {
			cells = append(cells, cell{s.column, s.Constant})
		}
	}
	return sorted(cells)
}

// dropIfNegative handles a row that must have the given sign, or vanish, although each of its terms has the other sign.
// It reports whether it has thereby found variables that vanish.
func (p *program) dropIfNegative(r row, sign int) bool {
	if len(r) == 0 || slices.ContainsFunc(r, func(c cell) bool {
		return c.value.Sign() == sign || c.variable != lmi.None && !p.variables[c.variable].Signed
	}) {
		return false
	}
	for _, c := range r {
		if c.variable == lmi.None {
			p.impossible = true
		} else {
			p.variables[c.variable].zero = true
		}
	}
	return true
}

// require makes a reduced row vanish, and reports whether it found variables that do.
func (p *program) require(r row, forced bool) (dropped bool) {
	if len(r) == 0 || p.dropIfNegative(r, 1) || p.dropIfNegative(r, -1) {
		return len(r) > 0
	}
	best := -1
	for k, c := range r {
		if c.variable != lmi.None && !p.variables[c.variable].scaled && c.factor == lmi.One && (best < 0 || p.betterPivot(c, r[best], forced)) {
			best = k
		}
	}
	if best >= 0 {
		p.solve(r, best)
		return false
	}
	// No variable can take up what the factors do, so the multiples of each factor vanish apart.
	first := r[len(r)-1].factor
	same := slices.DeleteFunc(slices.Clone(r), func(c cell) bool { return c.factor != first })
	for k := range same {
		same[k].factor = lmi.One
	}
	if last := len(same) - 1; same[last].variable == lmi.None {
		p.impossible = true
		return false
	}
	p.solve(same, len(same)-1)
	return p.require(p.reduce(r), forced)
}

// betterPivot prefers a variable without a sign, which then needs no block, and next the multiplier of
// an inequality with x*, which occurs in one equation only, and last the larger coefficient. A storage's
// coefficients come last for the values. For a null direction they come first, which shows what that forces on the multipliers alone.
func (p *program) betterPivot(a, b cell, forced bool) bool {
	rank := func(c cell) int {
		switch v := p.variables[c.variable]; {
		case v.part == lmi.None && forced:
			return 4
		case v.part == lmi.None:
			return 0
		case p.parts[v.part].Condition(v.constraint).Equality:
			return 3
		case v.constraint.Family != lmi.Assumed && v.constraint.Q == 0:
			return 2
		}
		return 1
	}
	if rank(a) != rank(b) {
		return rank(a) > rank(b)
	}
	return a.value.Log2() > b.value.Log2()
}

// certificate completes the values of the free variables, at the given factors.
// It has a proof for each of the program's parts.
func (p *program) certificate(free exact.Vector, factors *lmi.Factors) (values exact.Vector, proofs []lmi.Proof) {
	proofs = make([]lmi.Proof, len(p.parts))
	for k, part := range p.parts {
		proofs[k].Null = part.null
	}
	for k, v := range p.variables {
		value := free.At(k)
		if _, solved := p.solved[k]; solved {
			value = exact.Number{}
			for _, c := range p.of(column{k, lmi.One}) {
				if c.value = c.value.Mul(factors[c.factor]); c.variable != lmi.None {
					c.value = c.value.Mul(free.At(c.variable))
				}
				value = value.Add(c.value)
			}
		}
		if v.part == lmi.None {
			values = append(values, value)
		} else if !value.IsZero() {
			proofs[v.part].Weights = append(proofs[v.part].Weights, lmi.Weight{Constraint: v.constraint, Value: value})
		}
	}
	return values, proofs
}

// unit returns the size of a symbol when |x − x*| is 1.
func (p *program) unit(q *lmi.Inequality, symbol int) exact.Number {
	switch s := q.Symbols[symbol]; {
	case s.Oracle != lmi.None:
		return p.units.Oracle[s.Oracle]
	case s.Entry != lmi.None:
		return p.units.Entry(p.Plan.Stage(q.Stage), s.Entry)
	}
	for k, unit := range p.units.Arbitrary {
		for _, call := range q.Calls {
			queries := call.Source().Queries
			if call.Source() != &p.Method.Start.Frame && k < len(queries) && queries[k].Kind == firstorder.Arbitrary && call.Symbol(k).Has(symbol) {
				return unit
			}
		}
	}
	return one
}

// weightMatrices returns the multipliers of each condition that is a matrix, which must form a positive definite one.
func (p *program) weightMatrices() (matrices [][]int) {
	var last variable
	for k, v := range p.variables {
		if v.part == lmi.None || !p.parts[v.part].Condition(v.constraint).Matrix {
			continue
		}
		if len(matrices) == 0 || v.part != last.part || v.constraint.Family != last.constraint.Family {
			matrices = append(matrices, nil)
		}
		matrices[len(matrices)-1], last = append(matrices[len(matrices)-1], k), v
	}
	return matrices
}

// place returns where a multiplier stands in its matrix, and its share there.
func (v variable) place() (row, col int, share exact.Number) {
	if v.constraint.P == v.constraint.Q {
		return v.constraint.P - 1, v.constraint.P - 1, one
	}
	return v.constraint.P - 1, v.constraint.Q - 1, one.Shift(-1)
}
