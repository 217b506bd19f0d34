package lagrangian

import (
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A parameter is not identified if the others explain all but this share of its squared score.
const leastIndependence = 1e-12

// assess says what the estimates of a likelihood are worth.
func (r *run) assess(res *Result, measured bool) {
	var f *information
	if measured {
		f = r.wholeInformation()
	}
	if measured && slices.Contains([]Status{Converged, Stalled, IterationLimit}, res.Status) {
		var boundary bool
		if res.Runaway, boundary = r.followRidge(f); res.Runaway != nil && !boundary {
			res.Status = NoMaximum
		}
	}
	if res.Runaway != nil || dense.Largest(r.penalty.estimates) > 0 {
		f = nil
	}
	res.StandardErrors = r.standardErrors(res.Theta, f)
}

// wholeInformation returns the information of all of θ at r.at, or nil if it is too large.
func (r *run) wholeInformation() *information {
	model, ok := r.model.(*reduced)
	if !ok {
		model = r.newReduced()
		ok = model.factor(r.at)
	}
	if f := model.newInformation(r.n); ok && f != nil && f.form(true) {
		return f
	}
	return nil
}

// standardErrors returns √(vᵀI⁻¹v) for each entry of theta, where v is its
// derivative in θ: a unit vector, unless the parameter is shown as something else.
func (r *run) standardErrors(theta Values, f *information) Values {
	errors := make(Values, len(theta))
	for i, v := range theta {
		errors[i] = Value{v.Name, input.Array{Shape: v.Shape}}
	}
	if f == nil || r.graph.shown.Len() > maxStored/r.n || !f.identified || !f.matrix.Factor(leastIndependence) {
		return errors
	}
	shown, first := f.shownDerivatives(), 0
	for i, v := range r.problem.Parameters {
		for k := range theta[i].Data {
			clear(f.unit)
			if v.Shown == 0 {
				f.unit[first+k] = 1
			} else {
				shown = shown[copy(f.unit, shown):]
			}
			solved := slices.Clone(f.unit)
			f.matrix.Solve(solved)
			errors[i].Data = append(errors[i].Data, math.Sqrt(kernel.Dot(f.unit, solved)))
		}
		first += len(v.Initial)
	}
	return errors
}

// shownDerivatives returns the derivatives in θ of all that is shown, a row for each entry.
func (f *information) shownDerivatives() []float64 {
	view := f.graph.shown
	derivatives := make([]float64, view.Len()*f.n)
	if view.Len() > 0 {
		f.differentiate(view, f.graph.shownOnState, func(j int, column []float64) { // its solves succeeded in form
			for i, v := range column {
				derivatives[i*f.n+j] = v
			}
		})
	}
	return derivatives
}
