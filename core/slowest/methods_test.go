package slowest_test

import (
	"testing"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

func q(text string) exact.Number {
	x, err := exact.Parse(text)
	if err != nil {
		panic(err)
	}
	return x
}

type update func(*rule.Builder)

// describe returns a method with m = 1. n is 0 for a method without tables.
func describe(t testing.TB, n int64, L, class string, u update) *firstorder.Method {
	t.Helper()
	b := rule.NewBuilder()
	b.Assume(exact.Int(1), q(L))
	b.Terms(class)
	b.Count(exact.Int(n))
	u(b)
	m, err := b.Build()
	if err == nil {
		err = m.CheckRules()
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func momentum(alpha, beta, lookAhead string) update {
	return func(b *rule.Builder) {
		x, old := b.State("x"), b.State("old")
		v := x.Plus(x.Minus(old).Times(q(lookAhead)))
		b.Next(x, x.Plus(x.Minus(old).Times(q(beta))).Minus(b.Grad(v).Times(q(alpha))))
		b.Next(old, x)
	}
}

func saga(alpha string) update {
	return func(b *rule.Builder) {
		x, y := b.State("x"), b.Table("y")
		b.Next(x, x.Minus(b.Sample(x).Minus(y.Own()).Plus(y.Mean()).Times(q(alpha))))
		b.Next(y.Own(), b.Sample(x))
	}
}

func finito(alphaTimesN string) update {
	return func(b *rule.Builder) {
		phi, y := b.Table("phi"), b.Table("y")
		v := phi.Mean().Minus(y.Mean().Times(q(alphaTimesN)))
		b.Next(phi.Own(), v)
		b.Next(y.Own(), b.Sample(v))
	}
}

// relaxed moves every row of its table in every step.
func relaxed(b *rule.Builder) {
	x, y := b.State("x"), b.Table("y")
	w := b.Sample(x)
	b.Next(x, x.Minus(w.Minus(y.Own()).Plus(y.Mean()).Times(q("1/20"))))
	b.Next(y.Own(), w.Times(q("0.7")).Plus(y.Own().Times(q("0.3"))))
	b.Next(y.Other(), y.Other().Plus(b.OtherSample(x).Minus(y.Other()).Times(q("0.1"))).Plus(w.Minus(y.Own()).Times(q("0.05"))))
}

func sg(alpha, sigma2, delta, noise string) update {
	return func(b *rule.Builder) {
		b.Sigma2(q(sigma2))
		x := b.State("x")
		b.Next(x, x.Minus(b.Inexact(b.Sample(x), q(delta), q(noise)).Times(q(alpha))))
	}
}

func svrg(alpha string, refresh func(b *rule.Builder, x, z rule.Vector)) update {
	return func(b *rule.Builder) {
		x, z := b.State("x"), b.State("z")
		b.Next(x, x.Minus(b.Sample(x).Minus(b.Sample(z)).Plus(b.Grad(z)).Times(q(alpha))))
		refresh(b, x, z)
	}
}

func atRandom(p string) func(b *rule.Builder, x, z rule.Vector) {
	return func(b *rule.Builder, x, z rule.Vector) { b.Sometimes(q(p), func() { b.Next(z, x) }) }
}

func byEpoch(length int64, average bool) func(b *rule.Builder, x, z rule.Vector) {
	return func(b *rule.Builder, x, z rule.Vector) {
		b.Epoch(length)
		end := x
		if average {
			end = b.Pick(b.AverageBefore(x, exact.Int(1)))
		}
		b.Restart(x, end)
		b.Restart(z, end)
	}
}

func katyusha(length int64, tau1, tau2, alpha string) update {
	return func(b *rule.Builder) {
		y, z, snapshot := b.State("y"), b.State("z"), b.State("snapshot")
		x := y.Plus(z.Minus(y).Times(q(tau1))).Plus(snapshot.Minus(y).Times(q(tau2)))
		u, theta := b.Sample(x).Minus(b.Sample(snapshot)).Plus(b.Grad(snapshot)), q(alpha).Add(exact.Int(1))
		next := z.Plus(x.Minus(u).Times(q(alpha))).Times(theta.Inv())
		b.Next(z, next)
		b.Next(y, x.Plus(next.Minus(z).Times(q(tau1))))
		b.Epoch(length)
		b.Restart(snapshot, b.AverageAfter(y, theta))
		b.Output(snapshot)
	}
}

func damped(damping string) update {
	return func(b *rule.Builder) {
		x, v := b.State("x"), b.State("v")
		b.Derivative(x, v)
		b.Derivative(v, v.Times(q(damping).Neg()).Minus(b.Grad(x)))
	}
}
