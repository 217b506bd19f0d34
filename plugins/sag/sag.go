// Package sag describes the stochastic average gradient method.
package sag

import (
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/class"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// Plugin serves sag.
var Plugin = sdk.Plugin{Name: "sag", Version: sdk.Version, Methods: []sdk.Method{{
	Name:       "sag",
	Summary:    "SAG: a step along the mean of a table of past gradients",
	Source:     "Le Roux, Schmidt and Bach 2012",
	Rule:       "x⁺ = x − alpha·((∇f_i(x) − y[i])/n + mean(y))\ny[i]⁺ = ∇f_i(x)",
	Params:     []sdk.Param{class.N, class.M, class.L, class.Terms, class.Step("1/(16*L)")},
	FirstOrder: step,
}}}

func step(b *rule.Builder, v sdk.Values) error {
	class.Assume(b, v)
	x, y := b.State("x"), b.Table("y")
	w := b.Sample(x)
	newMean := y.Mean().Plus(w.Minus(y.Own()).Times(v.Number("n").Inv()))
	b.Next(x, x.Minus(newMean.Times(v.Number("alpha"))))
	b.Next(y.Own(), w)
	return nil
}
