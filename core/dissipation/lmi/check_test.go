package lmi_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/plugins/equations"
)

// Each forgery in these tests breaks one side condition alone, and must be refused for that reason.

var one, two, half = exact.Int(1), exact.Int(2), exact.Frac(1, 2)

// posed reads a method file whose lines are separated by semicolons, and asks for a rate or, with steps, for a bound.
func posed(text string, steps int) *firstorder.Method {
	method := must(equations.Compile("test.method", strings.ReplaceAll(text, ";", "\n")))
	m := must(method.Describe()).FirstOrder
	if steps > 0 {
		m = must(m.Until(steps))
	}
	return must(m.Posed("", ""))
}

func must[T any](x T, err error) T {
	if err != nil {
		panic(err)
	}
	return x
}

// refused fails the test unless err is a flaw or a broken rule that gives the reason. With no reason, err must be nil.
func refused(t *testing.T, what string, err error, reason string) {
	t.Helper()
	_, flawed := errors.AsType[*lmi.Flaw](err)
	_, broken := errors.AsType[*firstorder.RuleError](err)
	if reason == "" && err != nil || reason != "" && (!flawed && !broken || !strings.Contains(err.Error(), reason)) {
		t.Errorf("%s: got %v, want %q", what, err, reason)
	}
}

func wholeRun(m *firstorder.Method) *lmi.System {
	return must(lmi.Build(context.Background(), m, lmi.Plan{Centre: firstorder.Rest{States: make([]firstorder.Linear, len(m.States))}}))
}

// A certificate found by hand. One gradient step of size 1, on curvatures from 1/2 to 1, leaves at most half
// the distance. The proof weighs the initial condition, and the two inequalities between x₀ and x*.
func ExampleSystem_Check() {
	system := wholeRun(posed("function f: strongly-convex(1/2), smooth(1); state x; next x = x - grad(f, x); measure norm2(x - xstar)", 1))
	for _, bound := range []exact.Number{exact.Frac(26, 100), exact.Frac(24, 100)} {
		_, err := system.Check(context.Background(), lmi.Certificate{Values: exact.Vector{bound}, Proofs: []lmi.Proof{{Weights: []lmi.Weight{
			{Constraint: lmi.Constraint{Family: lmi.Assumed}, Value: bound}, {Constraint: lmi.Constraint{P: 1}, Value: one}, {Constraint: lmi.Constraint{Q: 1}, Value: one},
		}}}})
		fmt.Println(bound, err)
	}
	// Output:
	// 13/50 <nil>
	// 6/25 run: what is left is not a sum of squares
}

// The output stands still, so each proof is a few numbers: the bound, and the weights of the initial condition and
// of other constraints. It declares null every symbol but x₀, so that all others must cancel. Each refused bound is false.
func TestForgedBounds(t *testing.T) {
	const (
		distance  = "function f: convex, smooth(1); measure norm2(x - xstar);"
		quadratic = "function f: quadratic, convex;"
		ball      = "set f; every p of f: norm2(p - xstar) <= 1; initial norm2(x0 - xstar) <= 9; measure norm2(x - xstar) + f(x)"
	)
	weight := func(condition, p, q int, value exact.Number) []lmi.Weight {
		return []lmi.Weight{{Constraint: lmi.Constraint{Condition: condition, P: p, Q: q}, Value: value}}
	}
	const spectrum, member = 2, 1
	for _, c := range []struct {
		text, reason   string
		bound, initial exact.Number
		others         []lmi.Weight
	}{
		{distance, "", two, two, nil},
		{distance, "constant that is left is negative", half, two, nil},
		{distance, "not a sum of squares", half, half, nil},
		{distance + "initial norm2(x0 - xstar) >= 1", "is negative", two, two.Neg(), nil},
		{distance + "initial 1 == norm2(x0 - xstar)", "", two, two.Neg(), nil},
		{"function f: convex, smooth(4); measure f(x) - f(xstar)", "values do not cancel", one, one, nil},
		{"function f: convex, smooth(4); measure norm2(grad(f, x))", "do not vanish", one, one, nil},
		{quadratic + "measure -dot(grad(f, x), x - xstar)", "", one, one, weight(spectrum, 2, 2, one)},
		{quadratic + "measure dot(grad(f, x), x - xstar)", "weights of a matrix", one, one, weight(spectrum, 2, 2, one.Neg())},
		{quadratic + "measure -dot(grad(f, x), x - xstar) - 4*dot(grad(f, 2*xstar - x), x - xstar)", "weights of a matrix", one, one,
			slices.Concat(weight(spectrum, 2, 2, one), weight(spectrum, 3, 2, exact.Int(4)))},
		{"set f; measure f(x)", "there is no inequality", one, one, weight(member, 2, 0, one.Neg())},
		{"set f: diameter(1); initial norm2(x0 - xstar) <= 9; measure norm2(x - xstar) + f(x)", "there is no inequality", one, one, weight(member+1, 2, 0, one)},
		{ball, "there is no inequality", one, one, weight(member+1, 2, 0, one)},
	} {
		system := wholeRun(posed("state x; state z = x0; next z = argmin(f, z - x); output x;"+c.text, 1))
		run := system.Inequalities[0]
		proof := lmi.Proof{Weights: append(c.others, lmi.Weight{Constraint: lmi.Constraint{Family: lmi.Assumed}, Value: c.initial})}
		for k := range run.Symbols {
			if k != run.Origin {
				proof.Null = append(proof.Null, exact.Unit(k))
			}
		}
		_, err := system.Check(t.Context(), lmi.Certificate{Values: exact.Vector{c.bound}, Proofs: []lmi.Proof{proof}})
		refused(t, c.text, err, c.reason)
	}
}

const (
	classes  = "param m = 1; param L = 4;"
	descent  = classes + "state x; next x = x - grad(x)/L;"
	sampling = classes + "state x; next x = x - grad(i, x)/8;"
	saga     = classes + "param n = 3; state x; table y; next x = x - (grad(i, x) - y[i] + mean(y))/12; next y[i] = grad(i, x);"
	svrg     = classes + "state x, z; next x = x - (grad(i, x) - grad(i, z) + grad(z))/20; epoch 50; restart z = average(after(x), 51/50); output z;"
	flow     = classes + "state x, v; derivative x = v; derivative v = -2*v - grad(x);"
)

func proved(t *testing.T, text string, steps int) *lmi.Theorem {
	theorem, err := dissipation.Certify(t.Context(), posed(text, steps), dissipation.Settings{})
	if theorem == nil {
		t.Fatalf("%s has no certificate (%v)", text, err)
	}
	return theorem
}

func TestForgedCertificates(t *testing.T) {
	type edit func(s *lmi.System, c *lmi.Certificate)
	tiny := exact.Frac(-1, 1e18)
	constraint := func(f lmi.Constraint) edit {
		return func(_ *lmi.System, c *lmi.Certificate) {
			c.Proofs[0].Weights = append(c.Proofs[0].Weights, lmi.Weight{Constraint: f})
		}
	}
	null := func(directions func(q *lmi.Inequality) exact.Matrix) edit {
		return func(s *lmi.System, c *lmi.Certificate) { c.Proofs[0].Null = directions(s.Inequalities[0]) }
	}
	const missing, malformed = "there is no inequality", "null direction is malformed"
	theorems := map[string]*lmi.Theorem{}
	for k, c := range []struct {
		text, reason string
		edit         edit
	}{
		{descent, "", func(*lmi.System, *lmi.Certificate) {}},
		{descent, "numbers", func(_ *lmi.System, c *lmi.Certificate) { c.Values = c.Values[1:] }},
		{descent, "numbers", func(_ *lmi.System, c *lmi.Certificate) { c.Values = append(c.Values, one) }},
		{descent, "proves 1 inequalities", func(_ *lmi.System, c *lmi.Certificate) { c.Proofs = c.Proofs[:1] }},
		{descent, "inequalities", func(_ *lmi.System, c *lmi.Certificate) { c.Proofs = c.Proofs[:len(c.Proofs)-1] }},
		{descent, "inequalities", func(_ *lmi.System, c *lmi.Certificate) { c.Proofs = append(c.Proofs, lmi.Proof{}) }},
		{descent, "not positive", func(_ *lmi.System, c *lmi.Certificate) { c.Gap = exact.Number{} }},
		{flow, "not positive", func(_ *lmi.System, c *lmi.Certificate) { c.Gap = tiny }},
		{descent, "not below 1", func(_ *lmi.System, c *lmi.Certificate) { c.Gap = one }},
		{descent, "step", func(_ *lmi.System, c *lmi.Certificate) { c.Gap = exact.Frac(44, 100) }},
		{descent, "start", func(s *lmi.System, c *lmi.Certificate) { c.Values[s.Constant] = exact.Frac(99, 100) }},
		{svrg, "start", func(s *lmi.System, c *lmi.Certificate) { c.Values[s.Constant] = exact.Frac(99, 100) }},
		{flow, "start", func(s *lmi.System, c *lmi.Certificate) { c.Values[s.Constant] = exact.Frac(99, 100) }},
		{descent, "must not be negative", func(s *lmi.System, c *lmi.Certificate) { c.Values[s.Constant] = tiny }},
		{sampling, "must not be negative", func(s *lmi.System, c *lmi.Certificate) { c.Values[s.Power] = tiny }},
		{sampling, "constant that is left", func(s *lmi.System, c *lmi.Certificate) { c.Values[s.Power] = c.Values[s.Power].Shift(-1) }},
		{svrg, "must not be negative", func(s *lmi.System, c *lmi.Certificate) { c.Values[s.Average.Square] = tiny }},
		{svrg, "must not be negative", func(s *lmi.System, c *lmi.Certificate) { c.Values[s.Average.Values[0]] = tiny }},
		{svrg, "below theta", func(_ *lmi.System, c *lmi.Certificate) { c.Rate = exact.Frac(101, 100) }},
		{svrg, "too large", func(_ *lmi.System, c *lmi.Certificate) { c.Rate = exact.Int(1e9) }},
		{descent, "", constraint(lmi.Constraint{P: 1})},
		{descent, missing, constraint(lmi.Constraint{P: 1, Q: 1})},
		{descent, missing, constraint(lmi.Constraint{P: 99})},
		{descent, missing, constraint(lmi.Constraint{Q: -1})},
		{descent, missing, constraint(lmi.Constraint{Condition: 1, P: 1})},
		{descent, missing, constraint(lmi.Constraint{Family: 1, P: 1})},
		{descent, missing, constraint(lmi.Constraint{Family: lmi.Assumed})},
		{descent, malformed, null(func(*lmi.Inequality) exact.Matrix { return exact.Matrix{{}} })},
		{descent, malformed, null(func(q *lmi.Inequality) exact.Matrix { return exact.Matrix{exact.Unit(len(q.Symbols))} })},
		{descent, malformed, null(func(*lmi.Inequality) exact.Matrix { return exact.Matrix{{one}, {two}} })},
		{sampling, malformed, null(func(q *lmi.Inequality) exact.Matrix {
			return exact.Matrix{exact.Unit(slices.IndexFunc(q.Symbols, func(s lmi.Symbol) bool { return s.Block > 0 })).Plus(one, exact.Unit(0))}
		})},
	} {
		if theorems[c.text] == nil {
			theorems[c.text] = proved(t, c.text, 0)
		}
		system, forged := theorems[c.text].System, theorems[c.text].Certificate
		forged.Values, forged.Proofs = slices.Clone(forged.Values), slices.Clone(forged.Proofs)
		c.edit(system, &forged)
		_, err := system.Check(t.Context(), forged)
		refused(t, fmt.Sprint("forgery ", k), err, c.reason)
	}
}

// A schedule has the inequalities of its argument, and the checker looks at each, in each block of symbols.
func TestEveryInequalityIsChecked(t *testing.T) {
	for text, want := range map[string]string{
		descent:  "step 1, positive 1, step 0, positive 0, start",
		sampling: "step 0, positive 0, start",
		svrg:     "step, end, positive 0, restart, start, start",
		flow:     "step, positive 0, start",
	} {
		theorem := proved(t, text, 0)
		var names []string
		for k, q := range theorem.System.Inequalities {
			names = append(names, q.Name)
			for block := range q.Blocks(make([]bool, len(q.Symbols))) {
				symbol := slices.IndexFunc(q.Symbols, func(s lmi.Symbol) bool { return s.Block == block })
				terms, vectors, sum := q.Terms, q.Vectors, lmi.Sum{{Index: len(q.Vectors), Coefficient: one}}
				q.Vectors = append(slices.Clip(vectors), exact.Axis(symbol))
				q.Terms = append(slices.Clip(terms), lmi.Term{Unknown: lmi.None, Form: lmi.Form{Products: []lmi.Product{{Coefficient: exact.Int(-1e18), Left: sum, Right: sum}}}})
				_, err := theorem.System.Check(t.Context(), theorem.Certificate)
				refused(t, fmt.Sprint(text, " inequality ", k, " block ", block), err, q.Name+":")
				q.Terms, q.Vectors = terms, vectors
			}
		}
		if got := strings.Join(names, ", "); got != want {
			t.Errorf("%s has the inequalities %s", text, got)
		}
	}
}

func TestAProofWithoutItsOpeningHasNoConstant(t *testing.T) {
	theorem := proved(t, descent, 0)
	short := theorem.Certificate
	short.Proofs = short.Proofs[:slices.IndexFunc(theorem.System.Inequalities, func(q *lmi.Inequality) bool { return q.Opening })]
	if got, err := theorem.System.Check(t.Context(), short); err != nil || got.Constant != nil || theorem.Constant == nil {
		t.Errorf("got %+v, %v", got, err)
	}
}
