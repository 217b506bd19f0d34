// Package sdca describes stochastic dual coordinate ascent without duality.
package sdca

import (
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/class"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// Plugin serves sdca.
var Plugin = sdk.Plugin{Name: "sdca", Version: sdk.Version, Methods: []sdk.Method{{
	Name:       "sdca",
	Summary:    "SDCA without duality, which minimises g + (m/2)|x|²",
	Source:     "Shalev-Shwartz 2016",
	Rule:       "v = mean(y)/m\ny[i]⁺ = y[i] − alpha·m·n·(∇f_i(v) + y[i])",
	Params:     []sdk.Param{class.N, class.M, class.L, class.Terms, class.Step("1/(L + m*n)")},
	FirstOrder: step,
}}}

func step(b *rule.Builder, values sdk.Values) error {
	m, n, terms := values.Number("m"), values.Number("n"), values.Text("class")
	class.Assume(b, values)
	b.Regulariser(m)
	if terms != rule.StronglyConvex {
		// The regulariser brings the strong convexity, and g need only be convex.
		b.Assume(exact.Number{}, values.Number("L"))
		b.Terms(terms)
	}

	y := b.Table("y")
	v := y.Mean().Times(m.Inv())
	b.Next(y.Own(), y.Own().Minus(b.Sample(v).Plus(y.Own()).Times(values.Number("alpha").Mul(m).Mul(n))))
	b.Output(v)
	return nil
}
