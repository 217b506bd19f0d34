package dissipation

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/dissipation/plan"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/sdp"
)

const (
	// A readable proof gives up between these shares of a gap, a floor or a bound, unless it reaches the exact optimum.
	leastLoss, mostLoss = 0.004, 0.0099
	// constantLoss is how much larger its constant may be. That costs less than 1% of the steps to an accuracy of 1e-6.
	constantLoss = 0.1
	// constantRoom is the most by which its constant exceeds the least one at its gap.
	constantRoom = 1.5
	// nearOptimum is how far from the exact optimum the search for a theorem may have stopped.
	nearOptimum = 4e-5
	// nearZero is a bound that may stand for 0, as when a potential is shown not to grow.
	nearZero = 1e-6

	// No system with more constraints than this, or with more symbols in an inequality, has a proof that anyone would read.
	mostReadableConstraints, mostReadableSymbols = 350, 30
	// longestRounding is the number of digits at which rounding gives up.
	longestRounding = 9
)

// Readable returns a theorem that is nearly as good as t, and whose proof has few terms and short numbers.
// Its gap, floor and bound are within 1% of t's, and its constant is at most 10% larger. A gap that the settings
// ask for is kept. If it finds no such theorem, it returns t.
func Readable(ctx context.Context, t *lmi.Theorem, settings Settings) (*lmi.Theorem, error) {
	m := t.System.Method
	if m.Schedule.HasRate() && t.Constant == nil {
		return t, nil
	}
	systems, err := simplerSystems(ctx, t.System)
	if err != nil {
		return nil, err
	}
	budget := workBudget
	for _, system := range systems {
		e := &editor{search: &search{System: system, Settings: settings, units: plan.NewUnits(m, system.Plan.Centre)}, original: t, budget: &budget}
		for _, aim := range e.aims() {
			for _, constraints := range e.selections(aim) {
				d, err := e.first(ctx, aim, constraints)
				if d != nil {
					d, err = e.shorten(ctx, d)
				}
				if err != nil {
					return nil, err
				} else if d != nil {
					return d.theorem, nil
				}
			}
		}
	}
	return t, nil
}

// simplerSystems returns s, after those for the same method whose Lyapunov functions are simpler.
func simplerSystems(ctx context.Context, s *lmi.System) (systems []*lmi.System, err error) {
	for _, shape := range []plan.Shape{{Quadratic: true}, {Ahead: true}, {}} {
		if schedule := s.Method.Schedule; schedule != firstorder.Iteration && schedule != firstorder.Forever {
			break
		}
		simpler, err := newSearch(ctx, s.Method, Settings{Shape: shape})
		if _, refused := errors.AsType[*firstorder.RuleError](err); refused {
			continue
		} else if err != nil {
			return nil, err
		}
		if len(simpler.Unknowns) < len(s.Unknowns) || len(simpler.Inequalities) < len(s.Inequalities) {
			systems = append(systems, simpler.System)
		}
	}
	return append(systems, s), nil
}

// An editor looks in one system for a short proof of nearly the original theorem.
type editor struct {
	*search
	original *lmi.Theorem
	budget   *int // the work that is left. It is counted, not timed, so that the proof is the same on a busy machine.
}

// An aim is the figures that a proof is to have, but for its constant.
type aim struct {
	gap, rate, floor, bound exact.Number
	// inner is the gap at which the constant is chosen, as no solver works at the very optimum.
	inner exact.Number
}

// aims returns the exact optimum, if the original's figure is next to a simple number, and then figures with room to spare.
func (e *editor) aims() (aims []aim) {
	t := e.original
	if !e.Method.Schedule.HasRate() {
		if t.Bound.Sign() > 0 && t.Bound.Float64() < nearZero {
			aims = append(aims, aim{})
		}
		if bound := simplest(scaled(t.Bound, -nearOptimum), t.Bound); isSimple(bound) {
			aims = append(aims, aim{bound: bound})
		}
		return append(aims, aim{bound: conceding(t.Bound, 1)})
	}
	roomy := aim{gap: t.Gap, rate: t.Rate, floor: conceding(t.Floor, 1)}
	// What counts towards an accuracy is the room above the floor, which may lose as much as the constant.
	if room := e.Goal.Accuracy.Sub(t.Floor); room.Sign() > 0 && roomy.floor.Sub(t.Floor).Cmp(scaled(room, constantLoss-1)) > 0 {
		roomy.floor = shortest(t.Floor.Add(scaled(room, constantLoss-1)), t.Floor.Add(scaled(room, constantLoss/2-1)))
	}
	if e.Gap.Sign() <= 0 {
		if gap, ok := simpleGap(t.Gap, e.Method.Schedule); ok && t.Floor.IsZero() && e.Method.Epoch == nil {
			aims = append(aims, aim{gap: gap, inner: t.Gap})
		}
		roomy.gap = conceding(t.Gap, -1)
	}
	roomy.inner = roomy.gap
	if growth := t.Rate.Sub(e.Theta()); growth.Sign() > 0 {
		short := roomy
		short.rate = e.Theta().Add(shortest(growth, scaled(growth, -leastLoss)))
		aims = append(aims, short)
	}
	return append(aims, roomy)
}

// conceding returns a short decimal a little above a figure, or with the side −1 below it.
func conceding(figure exact.Number, side float64) exact.Number {
	return shortest(scaled(figure, side*mostLoss), scaled(figure, side*leastLoss))
}

// simpleGap returns a simple number just above a gap, or else 1 − ρ² for a simple ρ.
func simpleGap(gap exact.Number, schedule firstorder.Schedule) (exact.Number, bool) {
	direct := simplest(gap, scaled(gap, nearOptimum))
	if !schedule.Continuous() {
		shortfall := exact.Float(-math.Expm1(math.Log1p(-gap.Float64()) / 2)) // 1 − ρ
		if s := simplest(scaled(shortfall, -1e-12), scaled(shortfall, nearOptimum)); isSimple(s) && complexity(s) < complexity(direct) {
			return s.Shift(1).Sub(s.Mul(s)), s.Cmp(one) < 0
		}
	}
	return direct, isSimple(direct) && (schedule.Continuous() || direct.Cmp(one) < 0)
}

// selections returns the sets of constraints from which to start, the smallest first, unless they are too large to lead to a short proof.
func (e *editor) selections(a aim) []selection {
	usable := func(q *lmi.Inequality) []lmi.Constraint {
		if s := e.Method.Schedule; s == firstorder.Horizon || a.floor.Sign() > 0 || s == firstorder.Forever && q.Origin > 0 {
			return everyConstraint(q)
		}
		return scaleFree(q)
	}
	// A textbook's proof of a whole run compares each query with the next, and x* with each.
	chained := func(q *lmi.Inequality) []lmi.Constraint {
		return slices.DeleteFunc(usable(q), func(f lmi.Constraint) bool {
			c := q.Condition(f)
			return c.Pair && !c.Symmetric && f.P != 0 && f.Q != f.P+1 || c.Symmetric && !c.Matrix && f.Q != 0 && f.P != f.Q+1
		})
	}
	selections := []selection{usable}
	if len(e.Plan.Stages) == 0 {
		selections = []selection{chained, usable}
	}
	return slices.DeleteFunc(selections, func(constraints selection) bool { return !e.affords(constraints) })
}

// affords reports whether a proof from some constraints could be short, and the budget leaves enough solves to find it.
func (e *editor) affords(constraints selection) bool {
	const fewestSolves, sparsity = 10, 8
	count, size := 0, 0
	for _, q := range e.Inequalities {
		if len(q.Symbols) > mostReadableSymbols {
			return false
		}
		longest := one
		for _, v := range q.Vectors {
			for k := range v.Len() {
				if x := v.At(k); x.Bits() > longest.Bits() {
					longest = x
				}
			}
		}
		own := len(constraints(q))
		if count, size = count+own, size+own*len(q.Symbols)*len(q.Symbols)*workOn(longest.Mul(longest))/sparsity; count > mostReadableConstraints {
			return false
		}
	}
	return fewestSolves*size <= *e.budget
}

// first returns a proof of an aim, or nil. Its constant is the least there is, if that is a simple number.
func (e *editor) first(ctx context.Context, a aim, constraints selection) (*draft, error) {
	open := e.draft(a, a.inner, constraints)
	if open == nil {
		return nil, nil
	}
	figure := e.Constant
	if figure == lmi.None {
		figure = e.Bound
	}
	best, err := e.least(ctx, open, figure)
	if best == nil {
		return nil, err
	}
	figures := []exact.Number{a.bound}
	if least := best.Values[figure]; figure == e.Constant {
		most := slices.MinFunc([]exact.Number{scaled(*e.original.Constant, constantLoss), scaled(least, constantRoom-1)}, exact.Number.Cmp)
		if least.Cmp(most) > 0 {
			return nil, nil
		}
		figures = []exact.Number{shortest(most, least.Add(most).Shift(-1))}
		if c := simplest(scaled(least, -10*nearOptimum), scaled(least, 10*nearOptimum)); complexity(c) <= simpleConstant && c.Cmp(most) <= 0 {
			figures = append([]exact.Number{c}, figures...)
		}
	}
	order := open.byShare(*best)
	if open = e.draft(a, a.gap, constraints); open == nil {
		return nil, nil
	}
	for _, value := range figures {
		if d, err := e.revise(ctx, open, map[int]exact.Number{figure: value}); d != nil || err != nil {
			if d != nil {
				d.order = order
			}
			return d, err
		}
	}
	return nil, nil
}

// least returns the certificate in which an unknown is least, as far as floats can tell, or nil.
func (e *editor) least(ctx context.Context, d *draft, unknown int) (*lmi.Certificate, error) {
	c, err := d.with(nil).solvable()
	if c == nil || len(c.free) == 0 {
		return nil, err
	}
	cost, _ := c.cost(unknown)
	solution, err := sdp.Minimize(ctx, c.problem(folded), sdp.Objective{Cost: cost, Strict: true, Tolerance: nearOptimum})
	if len(solution.Points) == 0 {
		return nil, err
	}
	return new(d.at(c, solution.Points[0])), err
}

// shorten drops the terms that a proof can do without, and then rounds the others to one
// digit, two digits and so on. Each pass leaves a share of the margin to the passes that follow.
func (e *editor) shorten(ctx context.Context, start *draft) (d *draft, err error) {
	const afterDropping, afterRounding = 0.03, 0.3
	reserve, order := *e.budget/2, singles(start.order)
	drop := func(d *draft, k int) (exact.Number, bool) {
		_, fixed := d.fixed[k]
		return exact.Number{}, !fixed && !d.variables[k].zero
	}
	// Which terms are left depends on the order: the smallest first, or before those whole coordinates or whole queries.
	for _, groups := range [][][]int{nil, e.coordinates(), start.queries()} {
		if d != nil && (*e.budget < reserve || len(groups) == 0) {
			continue
		}
		sparse, err := e.pass(ctx, start, slices.Concat(groups, order), afterDropping, reserve, drop)
		if err != nil {
			return nil, err
		} else if d == nil || sparse.terms() < d.terms() {
			d = sparse
		}
	}
	// The storage's coefficients come first, as they are what a reader remembers.
	slices.Reverse(order)
	slices.SortStableFunc(order, func(a, b []int) int { return cmp.Compare(d.variables[a[0]].part, d.variables[b[0]].part) })
	scales := printedScales(e.System)
	for digits := 1; digits <= longestRounding && err == nil; digits++ {
		d, err = e.pass(ctx, d, order, afterRounding, *e.budget/2, func(d *draft, k int) (exact.Number, bool) {
			scale := cmp.Or(scales[k], one)
			return rounded(d.free.At(k).Mul(scale), digits).Div(scale), !d.free.At(k).IsZero()
		})
	}
	return d, err
}

func singles(variables []int) (groups [][]int) {
	for _, k := range variables {
		groups = append(groups, []int{k})
	}
	return groups
}

// coordinates returns for each coordinate of a storage the coefficients that read it, and then the others off the diagonal.
func (e *editor) coordinates() (groups [][]int) {
	var mixed []int
	for _, v := range e.Storages {
		for _, triangle := range [][][]int{v.P, v.S} {
			for a, row := range slices.Backward(triangle) {
				group := slices.Clone(row)
				for _, later := range triangle[a+1:] {
					group = append(group, later[a])
				}
				groups, mixed = append(groups, group), append(mixed, row[:a]...)
			}
		}
	}
	return append(groups, singles(mixed)...)
}

// queries returns for each query but those at x* the multipliers of the constraints that mention it.
func (d *draft) queries() (groups [][]int) {
	places := map[[3]int]int{}
	for k, v := range d.variables {
		for _, triple := range []int{v.constraint.P, v.constraint.Q} {
			if key := [3]int{v.part, v.constraint.Family, triple}; v.constraint.Family != lmi.Assumed && triple > 0 {
				if _, known := places[key]; !known {
					places[key], groups = len(groups), append(groups, nil)
				}
				groups[places[key]] = append(groups[places[key]], k)
			}
		}
	}
	return groups
}

// terms counts the variables that are not 0 in a solved draft.
func (d *draft) terms() (count int) {
	for _, x := range d.values(d.theorem.Certificate) {
		count += x.Abs().Sign()
	}
	return count
}

// pass gives as many groups of variables as it can the values that propose returns, in growing batches while that works.
// It keeps a share of the margin. When the budget is down to the reserve, it only tries all the remaining groups at once.
func (e *editor) pass(ctx context.Context, d *draft, groups [][]int, share float64, reserve int, propose func(*draft, int) (exact.Number, bool)) (*draft, error) {
	needed := share * d.margin
	for batch := max(1, len(groups)/4); len(groups) > 0; {
		last := *e.budget < reserve || *e.budget <= 0
		values, passed, taken := map[int]exact.Number{}, 0, 0
		for ; passed < len(groups) && (last || taken < batch); passed++ {
			before := len(values)
			for _, k := range groups[passed] {
				if value, ok := propose(d, k); ok {
					values[k] = value
				}
			}
			taken += min(1, len(values)-before)
		}
		if taken == 0 {
			break
		}
		next, err := e.revise(ctx, d, values)
		switch {
		case err != nil:
			return nil, err
		case next != nil && (last || next.margin >= needed):
			d, groups, batch = next, groups[passed:], 2*taken
		case last || taken == 1:
			groups = groups[passed:]
		default:
			batch = taken / 2
		}
	}
	return d, nil
}

// printedScales returns what each coefficient of a storage is multiplied by when it is
// written out, with each coordinate's first entry 1 and each product once.
func printedScales(s *lmi.System) map[int]exact.Number {
	scales := map[int]exact.Number{}
	note := func(triangle [][]int, coordinates exact.Matrix) {
		for a, row := range triangle {
			for b, unknown := range row {
				if scales[unknown] = coordinates[a][coordinates[a].Lead()].Mul(coordinates[b][coordinates[b].Lead()]); a != b {
					scales[unknown] = scales[unknown].Shift(1)
				}
			}
		}
	}
	for _, v := range s.Storages {
		note(v.P, v.Coordinates)
		note(v.S, v.Rows)
	}
	return scales
}
