package simulate

import (
	"math/rand/v2"
	"testing"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/regression"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// randomRelative returns a relative of SAGA that nobody would write: each part is there by chance, with any weight.
func randomRelative(random *rand.Rand) update {
	return func(b *rule.Builder, h rule.Oracle, alpha exact.Number) {
		seldom := func() bool { return random.IntN(5) == 0 }
		weight := func() exact.Number { return exact.Frac(random.Int64N(9)-2, 7) }
		x := b.State("x")
		centre := x
		if seldom() {
			centre = x.Times(half)
		}
		var y rule.Table
		tabled := !seldom()
		if tabled {
			y = b.Table("y")
			centre = centre.Plus(y.Own().Times(weight().Mul(alpha)))
			if seldom() {
				centre = centre.Plus(y.Mean().Times(alpha))
			}
		}
		w := b.Sample(centre)
		if seldom() {
			w = centre.Minus(b.SampleProx(alpha, centre)).Times(alpha.Inv())
		}
		step := w
		if tabled {
			step = step.Minus(y.Own().Times(weight())).Plus(y.Mean().Times(weight()))
			if !seldom() {
				b.Next(y.Own(), w.Times(weight()).Plus(y.Own().Times(weight())))
			}
			if random.IntN(16) == 0 {
				b.Next(y.Other(), y.Other().Times(half))
			}
		}
		if seldom() {
			z := b.State("z")
			b.StartAt(z, b.Grad(b.Origin()))
			step = step.Plus([]rule.Vector{z, b.Grad(z)}[random.IntN(2)].Times(weight()))
			if seldom() {
				b.Next(z, z.Plus(w.Times(alpha)))
			}
		}
		next := x.Minus(step.Times(alpha))
		if !seldom() {
			next = b.Prox(h, alpha, next)
		}
		b.Next(x, next)
		if tabled && seldom() {
			b.Output(x.Minus(y.Mean()))
		}
	}
}

func TestStreaksAgainstTheDescription(t *testing.T) {
	const rounds, steps = 150, 300
	streaks := 0
	for seed := range uint64(rounds) {
		random := rand.New(rand.NewPCG(seed, 6))
		n := 2 + random.IntN(6)
		sparse, dense := samples(random, n, 1+random.IntN(40), 3, regression.Loss(seed%2))
		h := regression.Part{L1: exact.Frac(random.Int64N(2), 50), Ridge: exact.Frac(random.Int64N(2), 7)}
		c := newTrial(t, randomRelative(random), n, 1, 0.05/sparse.GreatestCurvature(), regression.Part{Loss: one}, h)
		want := follow(c.compile(t, dense), stream(seed, 0), steps)
		for _, p := range []*regression.Problem{sparse, dense} {
			program := c.compile(t, p)
			if program.streak != nil {
				streaks++
			}
			if got := output(program, seed, steps); !near(got, want, 1e-9) {
				t.Errorf("seed %d, sparse %t, streak %t: got %.6g, want %.6g", seed, p == sparse, program.streak != nil, got[0], want[0])
			}
		}
	}
	if streaks < rounds/2 {
		t.Errorf("only %d programs had a streak", streaks)
	}
}
