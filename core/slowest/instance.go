package slowest

import (
	"fmt"
	"strings"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// An Instance is a concrete problem in a method's class.
type Instance struct {
	// Groups are the terms f_j = ½c x². Under explicit matrices there is one for each term, in order.
	Groups []Group
	// N is the number of terms, or 0 if only their shares matter.
	N exact.Number
	// ErrorSign is 1 if each relative error is δw, and −1 if it has that size and slows the approach to x*.
	ErrorSign int
	// Plane, if set, makes the problem two terms in the plane, with the groups'
	// curvatures along a = (Plane[0], ±Plane[1]) and across it. An error is then −δ(aᵀw, 0).
	Plane exact.Vector
	// Knee, if positive, is the |x − x*|/|x₀ − x*| at which g turns from the first
	// group's curvature to the second's.
	Knee float64
	// Spread says that ∇f_j(x*) = ±σ, and Push that each error is the constant ν.
	Spread, Push bool
}

// A Group is a share of the terms, all of one curvature.
type Group struct{ Curvature, Share exact.Number }

// String names the instance as a noun phrase, such as "quadratics with
// curvature 10 for 2 terms and 0 for the rest".
func (in Instance) String() string {
	text := in.functions()
	var notes []string
	for _, note := range []struct {
		applies bool
		text    string
	}{
		{in.Spread, "gradients ±σ at x*"},
		{in.Push, "a constant error at its limit"},
		{in.Plane != nil, "the largest error against the flattest direction"},
		{in.ErrorSign < 0, "the largest error away from x*"},
		{in.ErrorSign > 0, "the largest error along the gradient"},
	} {
		if note.applies {
			notes = append(notes, note.text)
		}
	}
	if len(notes) > 0 {
		text += " (with " + list(notes) + ")"
	}
	return text
}

func (in Instance) functions() string {
	curvatures := make([]string, len(in.Groups))
	for k, g := range in.Groups {
		curvatures[k] = short(g.Curvature)
	}
	switch {
	case in.Knee > 0:
		return fmt.Sprintf("a Huber function with curvature %s up to %.4g·|x₀ − x*| and %s beyond", curvatures[0], in.Knee, curvatures[1])
	case in.Plane != nil:
		return fmt.Sprintf("two quadratics in the plane, with curvature %s along (%s, ±%s) and %s across",
			curvatures[0], short(in.Plane[0]), short(in.Plane[1]), curvatures[1])
	case len(in.Groups) == 1:
		return "the quadratic with curvature " + curvatures[0]
	case in.N.Equal(exact.Int(int64(len(in.Groups)))):
		return "quadratics with curvatures " + list(curvatures)
	}
	for k, g := range in.Groups {
		switch count := g.Share.Mul(in.N); {
		case k == len(in.Groups)-1:
			curvatures[k] += " for the rest"
		case in.N.IsZero():
			curvatures[k] += fmt.Sprintf(" for %.4g%% of the terms", 100*g.Share.Float64())
		case count.Equal(exact.Int(1)):
			curvatures[k] += " for 1 term"
		default:
			curvatures[k] += " for " + count.Short() + " terms"
		}
	}
	return "quadratics with curvature " + list(curvatures)
}

func short(x exact.Number) string {
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(fmt.Sprintf("%.6g", x.Float64()))
}

func list(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}

func (in Instance) dimension() int { return max(1, len(in.Plane)) }

func (in Instance) meanCurvature() (mean exact.Number) {
	for _, g := range in.Groups {
		mean = mean.Add(g.Curvature.Mul(g.Share))
	}
	return mean
}
