// Package finito describes Finito, which stores a point and a gradient for each term.
package finito

import (
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/class"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// Plugin serves finito.
var Plugin = sdk.Plugin{Name: "finito", Version: sdk.Version, Methods: []sdk.Method{{
	Name:       "finito",
	Summary:    "Finito: a step from tables of past points and gradients",
	Source:     "Defazio, Caetano and Domke 2014",
	Rule:       "v = mean(phi) − alpha·n·mean(y)\ny[i]⁺ = ∇f_i(v)\nphi[i]⁺ = v",
	Params:     []sdk.Param{class.N, class.M, class.L, class.Terms, class.Step("1/(5*L)")},
	FirstOrder: step,
}}}

func step(b *rule.Builder, values sdk.Values) error {
	class.Assume(b, values)
	y, phi := b.Table("y"), b.Table("phi")
	v := phi.Mean().Minus(y.Mean().Times(values.Number("alpha").Mul(values.Number("n"))))
	b.Next(y.Own(), b.Sample(v))
	b.Next(phi.Own(), v)
	b.Output(v)
	return nil
}
