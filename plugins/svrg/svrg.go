// Package svrg describes the methods that correct a sampled gradient by a snapshot.
package svrg

import (
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/class"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

const innerStep = "x⁺ = x − alpha·(∇f_i(x) − ∇f_i(snapshot) + ∇g(snapshot))\n"

// Plugin serves svrg and lsvrg.
var Plugin = sdk.Plugin{Name: "svrg", Version: sdk.Version, Methods: []sdk.Method{{
	Name:    "svrg",
	Summary: "SVRG: sampled gradients corrected by a snapshot, in epochs",
	Source:  "Johnson and Zhang 2013",
	Rule:    innerStep + "after each epoch, x and snapshot become the last x (option 1) or a random earlier one (option 2)",
	Params: []sdk.Param{class.M, class.L, class.Terms, class.Step("1/(10*L)"), class.Epoch("ceil(50*L/m)"),
		{Name: "option", Type: sdk.Whole, Help: "1 keeps the last iterate, 2 picks one at random", Default: "2", AtLeast: "1", AtMost: "2"},
	},
	FirstOrder: svrg,
}, {
	Name:    "lsvrg",
	Summary: "loopless SVRG: the snapshot is renewed at random",
	Source:  "Kovalev, Horváth and Richtárik 2020",
	Rule:    innerStep + "with probability p, snapshot⁺ = x",
	Params: []sdk.Param{class.M, class.L, class.Terms, class.Step("1/(6*L)"),
		{Name: "p", Help: "probability of renewing the snapshot", Default: "m/L", Above: "0", AtMost: "1"},
	},
	FirstOrder: loopless,
}}}

func step(b *rule.Builder, v sdk.Values) (x, snapshot rule.Vector) {
	class.Assume(b, v)
	x, snapshot = b.State("x"), b.State("snapshot")
	u := b.Sample(x).Minus(b.Sample(snapshot)).Plus(b.Grad(snapshot))
	b.Next(x, x.Minus(u.Times(v.Number("alpha"))))
	return x, snapshot
}

func svrg(b *rule.Builder, v sdk.Values) error {
	x, snapshot := step(b, v)
	b.Epoch(v.Number("epoch").Int64())
	next := x
	if v.Int("option") == 2 {
		next = b.Pick(b.AverageBefore(x, exact.Int(1)))
	}
	b.Restart(x, next)
	b.Restart(snapshot, next)
	return nil
}

func loopless(b *rule.Builder, v sdk.Values) error {
	x, snapshot := step(b, v)
	b.Sometimes(v.Number("p"), func() { b.Next(snapshot, x) })
	return nil
}
