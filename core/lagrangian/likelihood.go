package lagrangian

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/lagrangian/internal/linear"
)

const (
	// A score this much smaller than the numbers it was computed from is rounding error.
	leastScore = 1e-11
	// Nor is a parameter identified if the others explain all but this share of its squared score.
	leastIndependence = 1e-12
	mostInformed      = 4000 // parameters, for standard errors
)

// information is Σ N u uᵀ, the outer product of the scores u = Zᵀ∇log π.
type information struct {
	*reduced
	observed []int     // the outcomes with a count
	roots    []float64 // their √N
	scores   []float64 // √N u, a row for each outcome
	matrix   linear.Cholesky

	unit, lifted, tangents []float64
}

func (m *reduced) newInformation() *information {
	counts := m.problem.Likelihood.Counts
	f := &information{reduced: m, unit: m.vector(m.n), lifted: m.vector(m.m + m.n), tangents: m.vector(len(counts))}
	for i, count := range counts {
		if count > 0 {
			f.observed, f.roots = append(f.observed, i), append(f.roots, math.Sqrt(count))
		}
	}
	if m.n > mostInformed || len(f.observed) > maxStored/m.n {
		return nil
	}
	f.scores, f.matrix = m.vector(len(f.observed)*m.n), linear.Cholesky{Entries: m.vector(m.n * m.n), N: m.n}
	return f
}

// pushParameter finds the total derivatives in θ_j, and leaves them on the tape.
func (f *information) pushParameter(j int) bool {
	clear(f.unit)
	f.unit[j] = 1
	return f.lift(f.lifted, f.unit)
}

// factor reports whether the parameters are identified.
func (f *information) factor() bool {
	view := f.graph.logProbabilities
	for j := range f.n {
		if !f.pushParameter(j) || f.failure() != nil {
			return false
		}
		f.graph.Push(view, f.lifted)
		f.graph.Tangents(f.tangents, view)
		top := 0.0
		for k, i := range f.observed {
			f.scores[k*f.n+j], top = f.roots[k]*f.tangents[i], max(top, math.Abs(f.tangents[i]))
		}
		if !(top > leastScore*f.graph.LargestTangent(view)) {
			return false
		}
	}
	scores := kernel.Matrix(len(f.observed), f.n, f.scores)
	kernel.Gemm(blas.Trans, blas.NoTrans, 1, scores, scores, 0, kernel.Matrix(f.n, f.n, f.matrix.Entries))
	return f.matrix.Factor(leastIndependence)
}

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
	f := model.newInformation()
	if !ok || f == nil || r.graph.shown.Len() > maxStored/r.n || !f.factor() {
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
			errors[i].Data = append(errors[i].Data, math.Sqrt(floats.Dot(f.unit, solved)))
		}
		first += len(v.Initial)
	}
	return errors
}

// shownDerivatives returns the derivatives in θ of all that is shown, a row for each entry.
func (f *information) shownDerivatives() []float64 {
	view := f.graph.shown
	derivatives, column := make([]float64, view.Len()*f.n), make([]float64, view.Len())
	for j := 0; j < f.n && view.Len() > 0; j++ {
		f.pushParameter(j)
		f.graph.Push(view, f.lifted)
		f.graph.Tangents(column, view)
		for i, v := range column {
			derivatives[i*f.n+j] = v
		}
	}
	return derivatives
}
