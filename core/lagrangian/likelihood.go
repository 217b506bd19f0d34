package lagrangian

import (
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A parameter is not identified if the others explain all but this share of its squared score.
const leastIndependence = 1e-12

// standardErrors returns √(vᵀI⁻¹v) for each entry of theta, where v is its
// derivative in θ: a unit vector, unless the parameter is shown as something else.
func (r *run) standardErrors(theta Values, measured bool) Values {
	errors := make(Values, len(theta))
	for i, v := range theta {
		errors[i] = Value{v.Name, input.Array{Shape: v.Shape}}
	}
	if !measured || largest(r.penalty.forces) > 0 {
		return errors
	}
	model, ok := r.model.(*reduced)
	if !ok {
		model = r.newReduced()
		ok = model.factor(r.at)
	}
	f := model.newInformation(r.n)
	if !ok || f == nil || r.graph.shown.Len() > maxStored/r.n || !f.form() || !f.identified || !f.matrix.Factor(leastIndependence) {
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
		f.differentiate(view, func(j int, column []float64) { // its solves succeeded in form
			for i, v := range column {
				derivatives[i*f.n+j] = v
			}
		})
	}
	return derivatives
}
