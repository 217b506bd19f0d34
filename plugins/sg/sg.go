// Package sg describes the stochastic gradient method, with an inexact gradient.
package sg

import (
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/class"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// Plugin serves sg.
var Plugin = sdk.Plugin{Name: "sg", Version: sdk.Version, Methods: []sdk.Method{{
	Name:    "sg",
	Summary: "stochastic gradient with a constant step, which converges to a ball",
	Source:  "Robbins and Monro 1951; with errors, Hu, Seiler and Lessard 2017",
	Rule:    "x⁺ = x − alpha·(∇f_i(x) + e), where |e|² ≤ delta²·|∇f_i(x)|² + noise²",
	Params: []sdk.Param{class.M, class.L, class.Terms, class.Step("1/(2*L)"),
		{Name: "sigma2", Help: "bound on the mean of |∇f_i(x*)|²", Default: "1", AtLeast: "0"},
		{Name: "delta", Help: "relative error of each gradient", Default: "0", AtLeast: "0"},
		{Name: "noise", Help: "absolute error of each gradient", Default: "0", AtLeast: "0"},
	},
	FirstOrder: step,
}}}

func step(b *rule.Builder, v sdk.Values) error {
	class.Assume(b, v)
	b.Sigma2(v.Number("sigma2"))
	x := b.State("x")
	w := b.Inexact(b.Sample(x), v.Number("delta"), v.Number("noise"))
	b.Next(x, x.Minus(w.Times(v.Number("alpha"))))
	return nil
}
