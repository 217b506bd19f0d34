package dissipation_test

import (
	"flag"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

// slack is what an instance of size about 1 may miss by rounding.
const slack = 1e-6

// A bound after N steps lies above every run that a search finds, and its instance is a run that nearly attains it.
func TestWorstCasesAreRunsThatAttainTheirBounds(t *testing.T) {
	deterministic := slices.DeleteFunc(slices.Clone(templates), func(c template) bool {
		return !strings.Contains(c.asked, "run") || strings.Contains(c.text, "(i, ") || strings.Contains(c.text, "any e")
	})
	var asked, attained int
	rapid.Check(t, func(r *rapid.T) {
		c := rapid.SampledFrom(deterministic).Draw(r, "method")
		text := c.filled(func() int { return rapid.IntRange(1, 20).Draw(r, "twentieths") })
		m, err := written(t, text).Until(rapid.IntRange(1, 4).Draw(r, "horizon"))
		if err != nil {
			r.Fatal(err)
		}
		found, err := dissipation.Analyse(t.Context(), m, dissipation.Settings{})
		if err != nil {
			r.Fatal(err)
		} else if found.Theorem == nil {
			t.Errorf("%s: there is no bound after %d steps of %s", c.name, m.Horizon, text)
			return
		}
		if share := nearest(found.Theorem, rand.New(rand.NewPCG(3, 0))); !(share <= 1+1e-9) {
			r.Fatalf("a run reaches %v of the bound for %s", share, text)
		}
		if !dissipation.Interpolable(found.Theorem.System.Method) {
			return
		}
		if asked++; found.Worst == nil {
			return
		}
		attained++
		m, bound, worst := found.Theorem.System.Method, found.Theorem.Bound.Float64(), found.Worst
		checkClasses(r, m, worst)
		if measure := replay(r, m, worst); measure < worst.Measure-slack*slack || measure > bound+slack*bound || worst.Measure < bound*(1-1e-3)-slack {
			r.Fatalf("the instance claims %v and reaches %v, under the bound %v, for %s", worst.Measure, measure, bound, text)
		}
	})
	if t.Logf("%d of %d bounds have an instance", attained, asked); attained < asked*9/10 {
		t.Error("too few bounds have an instance")
	}
}

// checkClasses makes sure that each oracle's queries are those of a member of its class, and that x* solves the problem.
func checkClasses(t *rapid.T, m *firstorder.Method, in *dissipation.Instance) {
	residual := make([]float64, in.Dimension)
	for k, o := range in.Oracles {
		c := &m.Oracles[k].Class
		if floats.AddScaled(residual, m.Oracles[k].Weight.Float64(), o.Answers[0]); floats.Norm(o.Points[0], 2) > 0 {
			t.Fatalf("%s is first asked at %v, not at x*", o.Name, o.Points[0])
		}
		for p := range o.Points {
			for q := range o.Points {
				if least := slices.Min(interpolation(c, o, p, q)); least < -slack {
					t.Fatalf("the queries %d and %d of %s miss its class by %v", p, q, o.Name, least)
				}
			}
		}
	}
	if floats.Norm(residual, 2) > slack {
		t.Fatalf("the answers at x* sum to %v", residual)
	}
}

// interpolation returns what must be nonnegative between two queries, as Taylor, Hendrickx and Glineur write it.
func interpolation(c *firstorder.Class, o dissipation.Queries, p, q int) []float64 {
	dx, du := slices.Clone(o.Points[p]), slices.Clone(o.Answers[p])
	floats.Sub(dx, o.Points[q])
	floats.Sub(du, o.Answers[q])
	xx, xu, uu := floats.Dot(dx, dx), floats.Dot(dx, du), floats.Dot(du, du)
	const far = 1e9 // stands for no bound
	switch m, L := or(c.Least, 0), or(c.Most, math.Inf(1)); c.Kind {
	case firstorder.Operator:
		return []float64{xu - or(c.Least, -far)*xx, xu - or(c.Comonotone, -far)*uu, math.Pow(or(c.Lipschitz, far), 2)*xx - uu}
	case firstorder.Set:
		return []float64{-floats.Dot(o.Answers[q], dx), or(c.Diameter, far) - math.Sqrt(xx), -math.Abs(o.Values[p])}
	default:
		return []float64{or(c.Lipschitz, far) - floats.Norm(o.Answers[p], 2),
			o.Values[p] - o.Values[q] - floats.Dot(o.Answers[q], dx) - (uu/L+m*xx-2*m/L*xu)/(2*(1-m/L))}
	}
}

// A replaying runs a method whose oracles know only the queries of an instance.
type replaying struct {
	*dissipation.Instance
	states, symbols [][]float64
}

func (r *replaying) vector(l firstorder.Linear) []float64 {
	sum := make([]float64, r.Dimension)
	for _, t := range l {
		switch c := t.Coefficient.Float64(); t.Role {
		case firstorder.State:
			floats.AddScaled(sum, c, r.states[t.Index])
		case firstorder.Read:
			floats.AddScaled(sum, c, r.symbols[t.Index])
		case firstorder.Origin:
			floats.AddScaled(sum, c, r.Start)
		case firstorder.Optimal:
			floats.AddScaled(sum, c, r.Oracles[t.Index].Answers[0])
		}
	}
	return sum
}

// perform finds each query of a frame among the instance's, and returns a reader of the frame's scalars.
// Of several that fit, as two subgradients at one point do, it takes the first that the run has not yet used.
func (r *replaying) perform(t *rapid.T, f *firstorder.Frame, used map[[2]int]bool) func(firstorder.Scalar) float64 {
	r.symbols = make([][]float64, len(f.Queries))
	values := make([]float64, len(f.Queries))
	for k, q := range f.Queries {
		o, found := r.Oracles[q.Oracle], -1
		symbol := o.Answers
		if q.Answer.At(firstorder.Read, k).IsZero() {
			symbol = o.Points
		}
		for j := range o.Points {
			r.symbols[k] = symbol[j]
			fits := floats.Distance(r.vector(q.Point), o.Points[j], 2) < slack*slack &&
				(q.Kind == firstorder.ValueOnly || floats.Distance(r.vector(q.Answer), o.Answers[j], 2) < slack*slack)
			if fits && (found < 0 || used[[2]int{q.Oracle, found}] && !used[[2]int{q.Oracle, j}]) {
				found = j
			}
		}
		if found < 0 {
			t.Fatalf("the instance does not answer a query of %s", o.Name)
		}
		if r.symbols[k], used[[2]int{q.Oracle, found}] = symbol[found], true; o.Values != nil {
			values[k] = o.Values[found]
		}
	}
	return func(s firstorder.Scalar) float64 {
		sum := s.Constant.Float64()
		for _, p := range s.Products {
			sum += p.Coefficient.Float64() * floats.Dot(r.vector(p.Left), r.vector(p.Right))
		}
		for _, v := range s.Values {
			sum += v.Coefficient.Float64() * values[v.Query]
		}
		return sum
	}
}

// replay returns the measure of the method's run on an instance.
func replay(t *rapid.T, m *firstorder.Method, in *dissipation.Instance) (measure float64) {
	r, used, least := &replaying{Instance: in}, map[[2]int]bool{}, []float64(nil)
	for k := range in.Oracles {
		used[[2]int{k, 0}] = true
	}
	advance := func(f *firstorder.Frame, rules []firstorder.Linear) {
		scalar := r.perform(t, f, used)
		for _, q := range f.Assume {
			if h := scalar(q.Scalar); h < -slack {
				t.Fatalf("the instance misses an assumption by %v", h)
			}
		}
		for _, s := range f.Least {
			least = append(least, scalar(s))
		}
		var next [][]float64
		for _, l := range rules {
			next = append(next, r.vector(l))
		}
		measure += scalar(f.Total)
		r.states = next
	}
	advance(&m.Start.Frame, m.Start.States)
	for k := range m.Horizon {
		advance(&m.Step(k).Frame, m.Step(k).Modes[0].States)
	}
	if advance(&m.End.Frame, nil); least != nil {
		measure += slices.Min(least)
	}
	return measure
}

// The worst case of each measure is exactly 0, so no instance exceeds 0, and no bound above 0 is the least.
func TestRoundingNearZeroIsNeitherAnInstanceNorALeastBound(t *testing.T) {
	const (
		descent  = "function f: convex, smooth(1); state x; next x = x - grad(f, x); "
		averaged = "operator T: lipschitz(1); fixed-point T; state x; next x = x + (T(x) - x)/4; "
		implicit = "operator A: monotone, lipschitz(1); state x; next x = resolvent(A, 1, x); "
	)
	for _, text := range []string{
		descent + "measure f(x) - f(x0)",
		descent + "measure f(xstar) - f(x)",
		descent + "measure k*(f(x) - f(xstar)) + (norm2(x - xstar) - norm2(x0 - xstar))/2",
		averaged + "measure norm2(x - T(x)) - norm2(x0 - T(x0))",
		implicit + "measure norm2(x - xstar) - norm2(x0 - xstar)",
	} {
		for _, horizon := range []string{"1", "2", "4"} {
			found, err := dissipation.Analyse(t.Context(), written(t, text+"; param horizon = "+horizon), dissipation.Settings{})
			switch {
			case err != nil || found.Theorem == nil:
				t.Errorf("no bound after %s steps of %s: %v", horizon, text, err)
			case found.Worst != nil && found.Worst.Measure > 0:
				t.Errorf("an instance claims %v after %s steps of %s", found.Worst.Measure, horizon, text)
			case found.Least && found.Theorem.Bound.Sign() > 0:
				t.Errorf("%v is called the least bound after %s steps of %s", found.Theorem.Bound.Float64(), horizon, text)
			}
		}
	}
}
