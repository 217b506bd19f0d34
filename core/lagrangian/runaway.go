package lagrangian

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// followRidge tells a maximum of a likelihood from a point on the way to a supremum at
// infinity, which passes the test on the gradient just as well. That happens when some
// direction in θ makes some observations ever more certain, and none less so.
//
// The information vanishes along such a direction. So take the part of the way from the
// start that has next to no information, and go as far again. At a maximum J falls both ways,
// and where the data do not identify θ it falls neither way. Here it falls only going back.
//
// It returns the parameters that run off, or none. If their shown values settle
// nonetheless, as a probability does at 1, the maximum lies on the boundary of their range.
func (r *run) followRidge(f *information) (names []string, boundary bool) {
	const (
		unseen    = 1e-9 // a change of J, relative to it
		visible   = 1e-5
		certainty = 1e-6 // minus a log-likelihood
		settled   = 1e-2 // the change of a shown value going on, over that going back
	)
	way := r.uninformed(f)
	if dense.Largest(way) < r.scale/10 {
		return nil, false
	}
	defer func() { // the model goes back to r.at, where it has been factored before
		r.evaluate(r.at, true)
		r.model.factor(r.at)
	}()
	size, here := max(1, math.Abs(r.at.objective)), r.theta(r.at)
	if !r.moveAlong(way, -1) || r.trial.objective > r.at.objective-min(visible*size, 1e-2) {
		return nil, false
	}
	back := r.theta(r.trial)
	// Only infinite parameters predict every observation with certainty, even if the way there is curved.
	certain := -certainty < r.at.objective && r.at.objective <= 0 && r.problem.Residuals == 0
	if rises := r.moveAlong(way, 1) && r.trial.objective >= r.at.objective-unseen*size; !rises && !certain {
		return nil, false
	}
	boundary = true
	steps, onward := split(r.problem.Parameters, way), r.theta(r.trial)
	for i, v := range onward {
		if dense.Largest(steps[i].Data) > dense.Largest(way)/10 {
			names = append(names, v.Name)
			boundary = boundary && floats.Distance(v.Data, here[i].Data, 2) <= settled*floats.Distance(back[i].Data, here[i].Data, 2)
		}
	}
	return names, boundary
}

// uninformed returns the part of θ − θ₀ along which the information I is negligible. It
// applies μ(I + μ)⁻¹ a few times, which keeps what lies well under μ and removes the rest.
func (r *run) uninformed(f *information) []float64 {
	const (
		negligible = 1e-2 // the squares of the changes in all log-probabilities, over the whole way
		rounding   = 1e-13
		passes     = 4
	)
	way := r.problem.Start()[r.m:]
	move(way, r.at.z[r.m:], -1, way)
	if f == nil {
		return way
	}
	mu := max(negligible/max(kernel.Dot(way, way), r.scale*r.scale), rounding*dense.Largest(f.matrix.Entries))
	damped := dense.Cholesky{Entries: slices.Clone(f.matrix.Entries), N: r.n}
	for i := range r.n {
		damped.Entries[i*r.n+i] += mu
	}
	for pass, ok := 0, damped.Factor(0); ok && pass < passes; pass++ {
		damped.Solve(way)
		rescale(way, mu)
	}
	return way
}

// moveAlong solves x = f(x, θ + t·way) into r.trial.
func (r *run) moveAlong(way []float64, t float64) bool {
	copy(r.trial.z, r.at.z)
	kernel.Axpy(t, way, r.trial.z[r.m:])
	r.evaluate(r.trial, true)
	return r.newton(r.trial, firstNewtonSteps, false)
}
