package dissipation_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// A kinked is a function on the line whose curvature changes at a knee. Its
// value and gradient are measured from x* = 0.
type kinked struct{ inner, outer, knee float64 }

func (f kinked) grad(x float64) float64 {
	return f.inner*x + (f.outer-f.inner)*math.Copysign(max(0, math.Abs(x)-f.knee), x)
}

func (f kinked) value(x float64) float64 {
	return (f.inner*x*x + (f.outer-f.inner)*math.Pow(max(0, math.Abs(x)-f.knee), 2)) / 2
}

// slack is the glossary's h, for the mean of some functions.
func slack(l, L, p, q float64, terms ...kinked) float64 {
	var dv, dg, gq float64
	for _, f := range terms {
		n := float64(len(terms))
		dv, dg, gq = dv+(f.value(p)-f.value(q))/n, dg+(f.grad(p)-f.grad(q))/n, gq+f.grad(q)/n
	}
	return (L-l)*(dv-gq*(p-q)) - dg*dg/2 - l*L/2*(p-q)*(p-q) + l*dg*(p-q)
}

// evaluate computes a storage as it is printed, from the value of each name in it.
func evaluate(t *testing.T, v lmi.Storage, values map[string]float64, rows ...map[string]float64) (sum float64) {
	get := func(from map[string]float64, name string) float64 {
		x, ok := from[name]
		if !ok {
			t.Fatalf("the storage has the unknown term %q", name)
		}
		return x
	}
	quadratic := func(p exact.Matrix, names []string, from map[string]float64) (sum float64) {
		for a := range names {
			for b := range names {
				sum += p[a][b].Float64() * get(from, names[a]) * get(from, names[b])
			}
		}
		return sum
	}
	for _, row := range rows {
		sum += quadratic(v.S, v.Rows, row) / float64(len(rows))
	}
	for _, term := range v.Terms {
		sum += term.Weight.Float64() * get(values, term.Of)
	}
	return sum + quadratic(v.P, v.Coordinates, values)
}

func checkStep(t *testing.T, theorem *lmi.Theorem, x, now, next float64) {
	t.Helper()
	if x*x > now || next > (1-theorem.Gap.Float64())*now {
		t.Fatalf("at x = %v, V goes from %v to %v, with the gap %v", x, now, next, theorem.Gap.Short())
	}
}

// The printed function, in the method's own units, falls on terms that are not quadratic.
func TestPrintedLyapunovFunctionOfSAGAFalls(t *testing.T) {
	const n, m, L, alpha = 3, 2, 9, 1.0 / 27
	theorem := certify(t, describe(t, "saga n=3 m=2 L=9"), dissipation.Settings{})
	terms := []kinked{{9, 0, 0.7}, {0, 6, 0.7}, {0, 9, 2}}
	type state struct {
		x, last float64
		points  [n]float64
	}
	step := func(s state, i int) state {
		direction := terms[i].grad(s.x) - terms[i].grad(s.points[i])
		for j, f := range terms {
			direction += f.grad(s.points[j]) / n
		}
		s.points[i], s.last, s.x = s.x, s.x, s.x-alpha*direction
		return s
	}
	storage := func(s state) float64 {
		values := map[string]float64{"x": s.x, "x − u": s.x - s.last, "h_g(u, x*)": slack(m, L, s.last, 0, terms...), "h_g(x*, u)": slack(m, L, 0, s.last, terms...)}
		for j, f := range terms {
			values["mean(y)"] += f.grad(s.points[j]) / n
			values["mean(φ)"] += s.points[j] / n
			values["∇g(u)"] += f.grad(s.last) / n
			values["h_f(φ[j], x*)"] += slack(0, L, s.points[j], 0, f) / n
			values["h_f(x*, φ[j])"] += slack(0, L, 0, s.points[j], f) / n
		}
		var rows []map[string]float64
		for j, f := range terms {
			rows = append(rows, map[string]float64{"y[j]": f.grad(s.points[j]) - values["mean(y)"], "φ[j]": s.points[j] - values["mean(φ)"]})
		}
		return evaluate(t, theorem.Lyapunov().Storages[0], values, rows...)
	}
	for _, x0 := range []float64{0.1, 1, 3, 100} {
		rest := state{x: x0, points: [n]float64{x0, x0, x0}}
		if first := (storage(step(rest, 0)) + storage(step(rest, 1)) + storage(step(rest, 2))) / n; first > theorem.Constant.Mul(theorem.Start).Float64()*x0*x0 {
			t.Errorf("from rest at %v, V is %v after a step, which is more than the constant allows", x0, first)
		}
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 30 {
		s := state{x: 4 * random.NormFloat64(), points: [n]float64{random.NormFloat64(), 5 * random.NormFloat64(), random.NormFloat64()}}
		for range 20 {
			s = step(s, random.IntN(n))
			checkStep(t, theorem, s.x, storage(s), (storage(step(s, 0))+storage(step(s, 1))+storage(step(s, 2)))/n)
		}
	}
}

func TestPrintedLyapunovFunctionOfNesterovFalls(t *testing.T) {
	const m, L, beta = 3, 75, 2.0 / 3
	theorem := certify(t, describe(t, "nesterov m=3 L=75"), dissipation.Settings{})
	for _, g := range []kinked{{m, L, 1}, {L, m, 1}} {
		x, previous, before, output := 40.0, -7.0, math.Inf(1), 0.0
		for range 40 {
			u := x + beta*(x-previous)
			x, previous = u-g.grad(u)/L, x
			now := evaluate(t, theorem.Lyapunov().Storages[0], map[string]float64{
				"x": x, "previous − x": previous - x, "∇g(u)": g.grad(u), "h_g(u, x*)": slack(m, L, u, 0, g), "h_g(x*, u)": slack(m, L, 0, u, g)})
			checkStep(t, theorem, output, before, now)
			before, output = now, x
		}
	}
}

// Exact second moments of the jump system on quadratics stay below the whole
// bound, its constant included.
func TestBoundHoldsFromRest(t *testing.T) {
	curvatures := []float64{8, 0.5, 0.5}
	for _, line := range []string{"saga n=3", "sag n=3", "finito n=3 alpha=1/20", "sdca n=3", "nesterov", "triple-momentum", "lsvrg"} {
		m := describe(t, line+" m=3 L=8")
		theorem := certify(t, m, dissipation.Settings{})
		s, err := m.Expand(len(curvatures))
		if err != nil || theorem == nil {
			t.Fatal(line, err)
		}
		var start []float64
		for table := range m.Tables {
			a, b := theorem.System.RestingRow(table)
			for _, c := range curvatures {
				start = append(start, a.Float64()+b.Float64()*c)
			}
		}
		state := mat.NewVecDense(len(s.States), append(start, dense(exact.Matrix{theorem.System.Rest.States}, len(m.States))...))
		output, moments := mat.NewVecDense(len(s.States), dense(exact.Matrix{s.Output}, len(s.States))), new(mat.Dense)
		moments.Outer(1, state, state)
		bound := theorem.Constant.Mul(theorem.Start).Float64()
		for k := range 100 {
			moments = advance(s, curvatures, moments)
			if got := mat.Inner(output, moments, output); got > bound {
				t.Fatalf("%s: after %d steps the mean square is %v, and the bound %v", line, k+1, got, bound)
			}
			bound *= 1 - theorem.Gap.Float64()
		}
	}
}

func dense(a exact.Matrix, columns int) (entries []float64) {
	for _, row := range a {
		for k := range columns {
			entries = append(entries, row.At(k).Float64())
		}
	}
	return entries
}

func advance(s *firstorder.Matrices, curvatures []float64, moments *mat.Dense) *mat.Dense {
	size, inputs := len(s.States), len(s.Inputs)
	var gradients exact.Matrix
	for _, point := range s.C {
		for _, c := range curvatures {
			gradients = append(gradients, point.Times(exact.Float(c)))
		}
	}
	next := mat.NewDense(size, size, nil)
	for _, mode := range s.Modes {
		var loop, term mat.Dense
		loop.Mul(mat.NewDense(size, inputs, dense(mode.B, inputs)), mat.NewDense(inputs, size, dense(gradients, size)))
		loop.Add(&loop, mat.NewDense(size, size, dense(mode.A, size)))
		term.Product(&loop, moments, loop.T())
		term.Scale(mode.Probability.Float64(), &term)
		next.Add(next, &term)
	}
	return next
}
