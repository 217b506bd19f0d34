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
	if rises := r.moveAlong(way, 1) && r.trial.objective >= r.at.objective-unseen*size; !rises && !certain && !r.crestRises(f, way, size) {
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
	damped, ok := f.plus(mu)
	for pass := 0; ok && pass < passes; pass++ {
		damped.Solve(way)
		rescale(way, mu)
	}
	return way
}

// plus factors I + μ.
func (f *information) plus(mu float64) (dense.Cholesky, bool) {
	damped := dense.Cholesky{Entries: slices.Clone(f.matrix.Entries), N: f.n}
	for i := range f.n {
		damped.Entries[i*f.n+i] += mu
	}
	return damped, damped.Factor(0)
}

// crestRises follows a ridge that bends, off which a straight line falls: it goes as far again, and climbs across
// the way. A bent ridge of equal maxima can also run off to infinity. So J has to end higher than a
// last step from here would take it, yet by as little as is left near a supremum. If the way has
// made an observation certain, what is left may be lost in rounding, and J need only not fall. The end is left in r.trial.
func (r *run) crestRises(f *information, way []float64, size float64) bool {
	const rounding, slight = 1e-12, 1e-6 // changes of J, relative to it
	if f == nil || !r.moveAlong(way, -1) {
		return false
	}
	least := rounding * size
	if f.certainties(r.at) > f.certainties(r.trial) {
		least = -least
	}
	mu := 1 / kernel.Dot(way, way)
	damped, ok := f.plus(mu)
	if !ok || !r.moveAlong(way, 1) {
		return false
	}
	z, lambda, gradient, last := slices.Clone(r.at.z), slices.Clone(r.lambda), slices.Clone(r.gradient), slices.Clone(r.gradient)
	damped.Solve(last)
	here := r.at.objective + 2*kernel.Dot(gradient, last) // four times the rise that scoring expects
	rise := r.climbAcross(f, way, mu) - here
	copy(r.at.z, z)
	copy(r.lambda, lambda)
	copy(r.gradient, gradient)
	r.evaluate(r.at, true)
	f.identified = f.factor(r.at) && f.form(true) && f.identified
	return least < rise && rise < slight*size
}

// certainties counts the observations whose probability at a point is all but 1.
func (f *information) certainties(p *point) (count int) {
	const doubt = 1e-10
	values := make([]float64, f.graph.fitted.Len())
	f.graph.Evaluate(f.graph.fitted, p.z)
	f.graph.Values(values, f.graph.fitted)
	for _, i := range f.observed {
		if i < len(f.problem.Likelihood.Counts) && math.Abs(values[i]) < doubt {
			count++
		}
	}
	return count
}

// climbAcross takes damped scoring steps from r.trial, at right angles to the way, and returns J where they end. It moves r.at.
func (r *run) climbAcross(f *information, way []float64, mu float64) float64 {
	const steps, tries = 30, 12
	climbs := func() bool {
		for try := 0; try < tries; try, mu = try+1, 10*mu {
			if damped, ok := f.plus(mu); ok {
				step, normal := slices.Clone(r.gradient), slices.Clone(way)
				damped.Solve(step)
				damped.Solve(normal)
				kernel.Axpy(-kernel.Dot(step, way)/kernel.Dot(normal, way), normal, step)
				if r.moveAlong(step, 1) && r.trial.objective > r.at.objective {
					return true
				}
			}
		}
		return false
	}
	for k := 0; ; k, mu = k+1, mu/100 {
		copy(r.at.z, r.trial.z)
		if r.evaluate(r.at, true); k == steps || !f.factor(r.at) || !f.reduce() || !f.form(false) || !climbs() {
			copy(r.trial.z, r.at.z)
			r.evaluate(r.trial, true)
			return r.at.objective
		}
	}
}

// moveAlong solves x = f(x, θ + t·way) into r.trial.
func (r *run) moveAlong(way []float64, t float64) bool {
	copy(r.trial.z, r.at.z)
	kernel.Axpy(t, way, r.trial.z[r.m:])
	r.evaluate(r.trial, true)
	return r.newton(r.trial, firstNewtonSteps, false)
}
