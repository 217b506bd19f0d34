package simulate

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"pgregory.net/rapid"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/regression"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// An update writes a method for g + h, with the step size alpha.
type update func(b *rule.Builder, h rule.Oracle, alpha exact.Number)

var half = exact.Frac(1, 2)

func proxSAGA(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
	x, y := b.State("x"), b.Table("y")
	w := b.Sample(x)
	b.Next(x, b.Prox(h, alpha, x.Minus(w.Minus(y.Own()).Plus(y.Mean()).Times(alpha))))
	b.Next(y.Own(), w)
}

// lazyMethods move one variable outside the drawn rows, when the penalty is in h.
var lazyMethods = map[string]update{
	"prox-saga": proxSAGA,
	"saga with a running mean": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x, mean, y := b.State("x"), b.State("mean"), b.Table("y")
		change := b.Sample(x).Minus(y.Own())
		b.Next(x, b.Prox(h, alpha, x.Minus(change.Plus(mean).Plus(y.Mean().Times(half)).Times(alpha))))
		b.Next(mean, mean.Plus(change.Times(exact.Frac(1, 16))))
		b.Next(y.Own(), b.Sample(x))
	},
	"saga that seldom writes": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x, y := b.State("x"), b.Table("y")
		b.Next(x, b.Prox(h, alpha, x.Minus(b.Sample(x).Minus(y.Own()).Plus(y.Mean()).Times(alpha))))
		b.Sometimes(exact.Frac(1, 3), func() { b.Next(y.Own(), b.Sample(x)) })
		b.Sometimes(exact.Frac(1, 20), func() { b.Next(x, x.Times(half)) })
	},
	"prox-lsvrg": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x, z := b.State("x"), b.State("z")
		b.Next(x, b.Prox(h, alpha, x.Minus(b.Sample(x).Minus(b.Sample(z)).Plus(b.Grad(z)).Times(alpha))))
		b.Sometimes(exact.Frac(1, 10), func() { b.Next(z, x) })
	},
	"prox-sg": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x := b.State("x")
		b.Next(x, b.Prox(h, alpha, x.Minus(b.Sample(x).Times(alpha))))
	},
	"point-saga, then h": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x, y := b.State("x"), b.Table("y")
		z := x.Plus(y.Own().Minus(y.Mean()).Times(alpha))
		next := b.SampleProx(alpha, z)
		b.Next(x, b.Prox(h, alpha, next))
		b.Next(y.Own(), z.Minus(next).Times(alpha.Inv()))
	},
}

func svrg(length int64, after bool) update {
	return func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x, z := b.State("x"), b.State("z")
		b.Next(x, b.Prox(h, alpha, x.Minus(b.Sample(x).Minus(b.Sample(z)).Plus(b.Grad(z)).Times(alpha))))
		b.Epoch(length)
		average := b.AverageBefore
		if after {
			average = b.AverageAfter
		}
		b.Restart(z, average(x, one))
		b.Output(z)
	}
}

var otherMethods = map[string]update{
	"douglas-rachford": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		z := b.State("z")
		x := b.Prox(b.G(), alpha, z)
		b.Next(z, z.Plus(b.Prox(h, alpha, x.Plus(x).Minus(z))).Minus(x))
		b.Output(x)
	},
	"admm": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		z, u := b.State("z"), b.State("u")
		x := b.Prox(b.G(), alpha, z.Minus(u))
		next := b.Prox(h, alpha, x.Plus(u))
		b.Next(z, next)
		b.Next(u, u.Plus(x).Minus(next))
	},
	"extragradient on samples": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x := b.State("x")
		b.Next(x, b.Prox(h, alpha, x.Minus(b.Sample(x.Minus(b.Sample(x).Times(alpha))).Times(alpha))))
	},
	"steps that change, from a declared start": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x, old := b.State("x"), b.State("old")
		b.StartAt(old, b.Grad(b.Origin()).Times(alpha))
		b.Horizon(60, func(k int) {
			y := x.Plus(x.Minus(old).Times(exact.Frac(int64(k), int64(k+3))))
			if b.Next(old, x); k%3 == 0 {
				b.Next(x, b.Prox(h, alpha, y))
			} else {
				b.Next(x, y.Minus(b.Grad(y).Times(alpha)))
			}
		})
	},
	"a kept gradient between proximal steps": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x := b.State("x")
		b.Horizon(60, func(k int) {
			if k%2 == 0 {
				b.Next(x, b.Prox(h, alpha, x))
			} else {
				b.Next(x, x.Minus(b.Grad(b.Origin()).Times(alpha)))
			}
		})
	},
	"a full gradient that moves": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x := b.State("x")
		b.Next(x, b.Prox(h, alpha, x.Minus(b.Sample(x).Plus(b.Grad(x)).Times(alpha))))
	},
	"momentum on samples": func(b *rule.Builder, _ rule.Oracle, alpha exact.Number) {
		x, v := b.State("x"), b.State("v")
		b.Next(x, x.Minus(v.Times(alpha)))
		b.Next(v, v.Plus(b.Sample(x)).Times(half))
	},
	"a table renewed at random": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x, y := b.State("x"), b.Table("y")
		b.Next(x, b.Prox(h, alpha, x.Minus(b.Sample(x).Minus(y.Own()).Plus(y.Mean()).Times(alpha))))
		b.Sometimes(exact.Frac(1, 5), func() { b.Next(y.Own(), b.Sample(x)); b.Next(y.Other(), b.OtherSample(x)) })
		b.Sometimes(exact.Frac(3, 5), func() { b.Next(y.Other(), y.Other().Plus(x).Times(half)) })
	},
	"a point for each term": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		x, phi, y := b.State("x"), b.Table("phi"), b.Table("y")
		w := b.Sample(phi.Own().Plus(x).Times(half))
		b.Next(phi.Own(), x.Minus(w.Times(alpha)))
		b.Next(y.Own(), w)
		b.Next(x, b.Prox(h, alpha, phi.Own().Plus(phi.Mean()).Times(half).Minus(y.Own().Times(alpha))))
	},
}

// samples returns a random sparse problem with about `filled` entries in a row, and the same dense.
func samples(random *rand.Rand, n, width, filled int, loss regression.Loss) (sparse, dense *regression.Problem) {
	sparse = &regression.Problem{Rows: input.Rows{Count: n, Width: width, Starts: []int{0}}, Loss: loss}
	for range n {
		var columns []int32
		for range filled {
			columns = append(columns, int32(float64(width)*random.Float64()*random.Float64())) // some features are rare
		}
		slices.Sort(columns)
		for _, j := range slices.Compact(columns) {
			sparse.Rows.Columns, sparse.Rows.Values = append(sparse.Rows.Columns, j), append(sparse.Rows.Values, random.NormFloat64())
		}
		sparse.Rows.Starts, sparse.Labels = append(sparse.Rows.Starts, len(sparse.Rows.Values)), append(sparse.Labels, float64(2*random.IntN(2)-1))
	}
	if n*width > 1<<24 {
		return sparse, nil
	}
	dense = &regression.Problem{Rows: regression.DenseRows(n, width), Labels: sparse.Labels, Loss: loss}
	for i := range n {
		sparse.AddRow(dense.Rows.Values[i*width:], 1, i)
	}
	return sparse, dense
}

// A trial is a method with the shares of a problem.
type trial struct {
	method *firstorder.Method
	parts  []regression.Part
}

func newTrial(t interface{ Fatal(...any) }, write update, n, batch int, alpha float64, g, h regression.Part) trial {
	b := rule.NewBuilder()
	b.Assume(one, exact.Int(8))
	b.Count(exact.Int(int64(n)))
	b.G()
	write(b, b.Function("h", rule.Is("convex")), exact.Float(alpha))
	m, err := b.Build()
	if err == nil && batch > 1 && m.Draws() {
		m, err = m.WithBatch(exact.Int(int64(batch)), m.N)
	}
	if err != nil {
		t.Fatal(err)
	}
	return trial{m, []regression.Part{g, h}}
}

func (c trial) compile(t interface{ Fatal(...any) }, p *regression.Problem) *Program {
	p.L1 = c.parts[1].L1.Float64()
	program, err := Compile(c.method, p, c.parts)
	if err != nil {
		t.Fatal(err)
	}
	return program
}

// output runs a program, and looks at it now and then on the way, as a plan does.
func output(p *Program, seed uint64, steps int) []float64 {
	m := newMachine(context.Background(), func(err error) { panic(err) }, p, stream(seed, 0))
	for k := 21; k <= steps; k += 1500 {
		m.advanceTo(int64(k))
		m.estimate()
	}
	m.advanceTo(int64(steps))
	return m.estimate()
}

func near(got, want []float64, tolerance float64) bool {
	return floats.Distance(got, want, math.Inf(1)) <= tolerance*(1+floats.Norm(want, math.Inf(1))) && !floats.HasNaN(got)
}

func weight(t *rapid.T, name string) exact.Number {
	return exact.Float(rapid.SampledFrom([]float64{0.03, 0, 0.001, 0.01, 0.3}).Draw(t, name))
}

func TestAgainstTheDescriptionWordForWord(t *testing.T) {
	methods := maps.Clone(otherMethods)
	maps.Copy(methods, lazyMethods)
	for name, write := range methods {
		random := rand.New(rand.NewPCG(uint64(len(name)), 1))
		for round := range 8 {
			const n, steps = 6, 30
			sparse, dense := samples(random, n, 48, 2, regression.Loss(round%2))
			g, h := regression.Part{Loss: one}, regression.Part{L1: exact.Frac(1, 50), Ridge: exact.Frac(1, 7)}
			if round/2%2 == 1 {
				g.Ridge = exact.Frac(1, 9)
			}
			c := newTrial(t, write, n, 1+2*(round/4), 0.5/sparse.GreatestCurvature(), g, h)
			want := follow(c.compile(t, dense), stream(5, 0), steps)
			for _, p := range []*regression.Problem{sparse, dense} {
				if got := output(c.compile(t, p), 5, steps); !near(got, want, 1e-10) || floats.Norm(want, 2) < 1e-3 {
					t.Errorf("%s, round %d, sparse %t: got %.6g, want %.6g", name, round, p.Rows.Sparse(), got, want)
				}
			}
		}
	}
}

func TestLazyStepsAgainstPlainOnes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, n, batch := rapid.Uint64().Draw(t, "seed"), rapid.IntRange(3, 40).Draw(t, "n"), rapid.IntRange(1, 2).Draw(t, "batch")
		sparse, dense := samples(rand.New(rand.NewPCG(seed, 2)), n, 50, 3, regression.Loss(seed%2))
		methods := maps.Clone(lazyMethods)
		methods["svrg"] = svrg(rapid.Int64Range(1, 300).Draw(t, "epoch"), rapid.Bool().Draw(t, "after"))
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(methods))).Draw(t, "method")
		g, h := regression.Part{Loss: one}, regression.Part{L1: weight(t, "l1"), Ridge: weight(t, "ridge")}
		if !strings.Contains(name, "saga") {
			g.Ridge = weight(t, "ridge in the terms")
		}
		if name == "svrg" {
			h.L1 = exact.Number{}
		}
		c := newTrial(t, methods[name], n, batch, rapid.Float64Range(0.01, 0.4).Draw(t, "step")/(1+sparse.GreatestCurvature()), g, h)
		lazy, steps := c.compile(t, sparse), rapid.IntRange(1, 1600).Draw(t, "steps")
		if lazy.lazy == nil && len(lazy.steps[0].modes[0].sets) > 0 || lazy.stride > 1 {
			t.Fatalf("the step is not lazy, or a row takes %d numbers", lazy.stride)
		}
		plain := c.compile(t, dense)
		plain.streak, plain.steps[0].modes[0].lazy = nil, nil
		want := output(plain, seed, steps)
		for _, p := range []*Program{lazy, c.compile(t, dense)} {
			if got := output(p, seed, steps); !near(got, want, 1e-11) {
				t.Fatalf("sparse %t: got %v, want %v", p == lazy, got, want)
			}
		}
	})
}

func TestMissedStepsAgainstALoop(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		keep, cut := rapid.SampledFrom([]float64{1, 0.999, 0.9, 0.3}).Draw(t, "keep"), rapid.SampledFrom([]float64{0.1, 0, 0.01, 1}).Draw(t, "cut")
		r := newLazyRule(keep, cut, 200)
		for _, start := range []float64{-30, -1, -0.05, 0, 0.02, 0.7, 11} {
			push := rapid.Float64Range(-2, 2).Draw(t, "push") * (cut + 0.01)
			for k, x := 0, start; k < len(r.powers); k++ {
				f := lazyFeatures{cells: [][2]float64{{start, push}}, stamps: []int32{0}, now: k}
				if got := f.predict(r, []float64{1}, []int32{0}); math.Abs(got-x) > 1e-12*(30+math.Abs(x)) {
					t.Fatalf("from %v, after %d steps: got %v, want %v", start, k, got, x)
				}
				x = math.Copysign(max(0, math.Abs(keep*x+push)-cut), keep*x+push)
			}
		}
	})
}

func TestProxSAGAAgainstAPlainLoop(t *testing.T) {
	const n, width, alpha, ridge, l1, steps = 30, 40, 0.1, 0.02, 0.01, 2000
	sparse, dense := samples(rand.New(rand.NewPCG(3, 3)), n, width, 3, regression.Logistic)
	gradient := func(i int, x []float64) []float64 {
		a, b := dense.Rows.Values[i*width:][:width], dense.Labels[i]
		return floats.ScaleTo(make([]float64, width), -b/(1+math.Exp(b*floats.Dot(a, x))), a)
	}
	x, y, random := make([]float64, width), make([][]float64, n), stream(9, 0)
	for i := range y {
		y[i] = gradient(i, x)
	}
	for range steps {
		i := random.IntN(n)
		w := gradient(i, x)
		for j := range x {
			z := x[j] - alpha*(w[j]-y[i][j])
			for _, row := range y {
				z -= alpha * row[j] / n
			}
			x[j] = math.Copysign(max(0, math.Abs(z)-alpha*l1), z) / (1 + alpha*ridge)
		}
		y[i] = w
	}
	c := newTrial(t, proxSAGA, n, 1, alpha, regression.Part{Loss: one}, regression.Part{Ridge: exact.Float(ridge), L1: exact.Float(l1)})
	got := output(c.compile(t, sparse), 9, steps)
	if !near(got, x, 1e-12) || !slices.EqualFunc(got, x, func(a, b float64) bool { return (a == 0) == (b == 0) }) {
		t.Errorf("got %v, want %v", got, x)
	}
}

func TestBatchesHoldDifferentRowsEquallyOften(t *testing.T) {
	p, _ := samples(rand.New(rand.NewPCG(4, 4)), 5, 3, 1, regression.Squared)
	c := newTrial(t, proxSAGA, 5, 2, 0.01, regression.Part{Loss: one}, regression.Part{})
	m, counts := newMachine(t.Context(), nil, c.compile(t, p), stream(1, 0)), map[[2]int]int{}
	for range 20000 {
		m.advance()
		counts[[2]int{slices.Min(m.rows), slices.Max(m.rows)}]++
	}
	for pair, count := range counts {
		if pair[0] == pair[1] || math.Abs(float64(count)-2000) > 200 || len(counts) != 10 {
			t.Errorf("the pair %v was drawn %d times", pair, count)
		}
	}
}

func TestRefusalsNameTheirCause(t *testing.T) {
	p, _ := line()
	for cause, write := range map[string]update{
		"argmin": func(b *rule.Builder, h rule.Oracle, _ exact.Number) {
			x := b.State("x")
			b.Next(x, b.Argmin(h, b.Grad(x)))
		},
		"several answers at once": func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
			x := b.State("x")
			b.Next(x, b.Prox(b.G().Plus(h), alpha, x))
		},
		"holds the lasso term": func(b *rule.Builder, h rule.Oracle, _ exact.Number) {
			x := b.State("x")
			b.Next(x, x.Minus(b.Gradient(h, x)))
		},
		"nothing bounds": func(b *rule.Builder, _ rule.Oracle, _ exact.Number) {
			x := b.State("x")
			b.Next(x, b.Grad(x).Plus(b.Any("e")))
		},
		"what it assumes": func(b *rule.Builder, _ rule.Oracle, _ exact.Number) {
			x, e := b.State("x"), b.Any("e")
			b.Require(rule.Norm2(e).AtMost(rule.Norm2(x.Minus(b.Solution()))))
			b.Next(x, b.Grad(x).Plus(e))
		},
	} {
		c := newTrial(t, write, 4, 1, 1, regression.Part{Loss: one}, regression.Part{L1: one})
		if _, err := Compile(c.method, p, c.parts); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v, want %q", err, cause)
		}
	}
}

// With |d − ∇g|² ≤ |∇g|²/4 in one variable, a step takes half or one and a half times the gradient.
func TestErrorAboutACentre(t *testing.T) {
	p := &regression.Problem{Rows: input.Rows{Count: 1, Width: 1, Values: []float64{1}}, Labels: []float64{1}}
	c := newTrial(t, func(b *rule.Builder, _ rule.Oracle, _ exact.Number) {
		x, d := b.State("x"), b.Any("d")
		b.Require(rule.Norm2(d.Minus(b.Grad(x))).AtMost(rule.Norm2(b.Grad(x)).Times(exact.Frac(1, 4))))
		b.Next(x, x.Minus(d))
	}, 1, 1, 1, regression.Part{Loss: one}, regression.Part{})
	ends := map[float64]bool{}
	for seed := range uint64(20) {
		ends[output(c.compile(t, p), seed, 1)[0]] = true
	}
	if !maps.Equal(ends, map[float64]bool{1: true, 3: true}) {
		t.Errorf("a step ends at %v", ends)
	}
}

// BenchmarkStep times a step of proximal SAGA, lazy and plain.
func BenchmarkStep(b *testing.B) {
	for _, shape := range [][3]int{{200000, 10, 0}, {100000, 18, 0}, {100000, 100, 0}, {5000, 1000, 0}, {100000, 100, 12}, {100000, 1000, 20}, {20000, 1000, 120}, {20000, 10000, 50}} {
		n, width, filled := shape[0], shape[1], shape[2]
		random := rand.New(rand.NewPCG(5, 5))
		p, dense := samples(random, n, width, max(1, filled), regression.Logistic)
		if filled == 0 {
			p = dense
			for k := range p.Rows.Values {
				p.Rows.Values[k] = random.NormFloat64()
			}
		}
		for _, l1 := range []float64{0, 1e-4} {
			c := newTrial(b, proxSAGA, n, 1, 1/(3*p.GreatestCurvature()), regression.Part{Loss: one}, regression.Part{Ridge: exact.Float(1e-4), L1: exact.Float(l1)})
			for program := c.compile(b, p); ; program.steps[0].modes[0].lazy, program.streak = nil, nil {
				lazy := program.steps[0].modes[0].lazy != nil
				b.Run(fmt.Sprintf("%v,l1=%g,lazy=%t", shape, l1, lazy), func(b *testing.B) {
					m := newMachine(b.Context(), nil, program, stream(0, 0))
					b.ResetTimer()
					m.advanceTo(int64(b.N))
				})
				if !lazy {
					break
				}
			}
		}
	}
}
