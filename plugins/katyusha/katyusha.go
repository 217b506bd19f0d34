// Package katyusha describes the accelerated form of SVRG.
package katyusha

import (
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/class"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// Plugin serves katyusha, with Allen-Zhu's second form of y⁺ and (m/2)|x|² as the proximal term.
var Plugin = sdk.Plugin{Name: "katyusha", Version: sdk.Version, Methods: []sdk.Method{{
	Name:    "katyusha",
	Summary: "Katyusha: SVRG with momentum and a pull to the snapshot",
	Source:  "Allen-Zhu 2017",
	Rule: `x = tau1·z + tau2·snapshot + (1 − tau1 − tau2)·y
u = ∇f_i(x) − ∇f_i(snapshot) + ∇g(snapshot)
z⁺ = (z + alpha·m·x − alpha·u)/theta, where theta = 1 + alpha·m
y⁺ = x + tau1·(z⁺ − z)
after each epoch, snapshot becomes the mean of its y⁺, with weights that grow by theta`,
	Params: []sdk.Param{class.M, class.L, class.Terms, class.Epoch("ceil(L/m)"),
		{Name: "tau1", Help: "weight of z", Default: "min(sqrt(epoch*m/(3*L)), 1/2)", Above: "0", AtMost: "1 - tau2"},
		{Name: "tau2", Help: "weight of the snapshot", Default: "1/2", AtLeast: "0", Below: "1"},
		class.Step("1/(3*tau1*L)"),
	},
	FirstOrder: step,
}}}

func step(b *rule.Builder, v sdk.Values) error {
	class.Assume(b, v)
	one, alpha, m := exact.Int(1), v.Number("alpha"), v.Number("m")
	tau1, tau2, theta := v.Number("tau1"), v.Number("tau2"), one.Add(alpha.Mul(m))

	y, z, snapshot := b.State("y"), b.State("z"), b.State("snapshot")
	x := b.Point("x", z.Times(tau1).Plus(snapshot.Times(tau2)).Plus(y.Times(one.Sub(tau1).Sub(tau2))))
	u := b.Sample(x).Minus(b.Sample(snapshot)).Plus(b.Grad(snapshot))
	nextZ := z.Plus(x.Times(m).Minus(u).Times(alpha)).Times(theta.Inv())
	b.Next(z, nextZ)
	b.Next(y, x.Plus(nextZ.Minus(z).Times(tau1)))

	b.Epoch(v.Number("epoch").Int64())
	b.Restart(snapshot, b.AverageAfter(b.Point("", y), theta))
	b.Output(snapshot)
	return nil
}
