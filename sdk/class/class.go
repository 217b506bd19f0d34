// Package class holds the parameters that most first-order methods share: the
// class of problems and the step size. Their names give them their roles: the
// host fills in m, L, n and class from a data file, and `lurie tune` chooses alpha.
package class

import (
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// The rows of a parameter table that describe the problem.
var (
	M = sdk.Param{Name: "m", Help: "strong convexity of the objective", Above: "0", AtMost: "L"}
	L = sdk.Param{Name: "L", Help: "smoothness: the largest curvature", Above: "0"}
	N = sdk.Param{Name: "n", Type: sdk.Whole, Help: "number of terms in the sum", AtLeast: "1"}

	Terms = sdk.Param{Name: "class", Type: sdk.Choice, Help: "what is known of each term: curvature at least m, 0 or -L",
		Choices: []string{rule.StronglyConvex, rule.Convex, rule.Smooth}, Default: rule.Convex}
)

// Step returns the row for the step size alpha, with a default.
func Step(byDefault string) sdk.Param {
	return sdk.Param{Name: "alpha", Help: "step size", Default: byDefault, Above: "0"}
}

// Assume tells the builder the values of M and L, and of N and Terms if the
// method declares them.
func Assume(b *rule.Builder, v sdk.Values) {
	b.Assume(v.Number(M.Name), v.Number(L.Name))
	if v.Has(Terms.Name) {
		b.Terms(v.Text(Terms.Name))
	}
	if v.Has(N.Name) {
		b.Count(v.Number(N.Name))
	}
}

// Epoch returns the row for the number of steps in an epoch, with a default.
func Epoch(byDefault string) sdk.Param {
	return sdk.Param{Name: "epoch", Type: sdk.Whole, Help: "steps in an epoch", Default: byDefault, AtLeast: "1", AtMost: "1e18"}
}
