// Package saga describes SAGA, the unbiased method with a table of gradients.
package saga

import (
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/class"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// Plugin serves saga.
var Plugin = sdk.Plugin{Name: "saga", Version: sdk.Version, Methods: []sdk.Method{{
	Name:       "saga",
	Summary:    "SAGA: an unbiased step from a table of past gradients",
	Source:     "Defazio, Bach and Lacoste-Julien 2014",
	Rule:       "x⁺ = x − alpha·(∇f_i(x) − y[i] + mean(y))\ny[i]⁺ = ∇f_i(x)",
	Params:     []sdk.Param{class.N, class.M, class.L, class.Terms, class.Step("1/(3*L)")},
	FirstOrder: step,
}}}

func step(b *rule.Builder, v sdk.Values) error {
	class.Assume(b, v)
	x, y := b.State("x"), b.Table("y")
	w := b.Sample(x)
	b.Next(x, x.Minus(w.Minus(y.Own()).Plus(y.Mean()).Times(v.Number("alpha"))))
	b.Next(y.Own(), w)
	return nil
}
