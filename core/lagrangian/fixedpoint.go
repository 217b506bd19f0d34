package lagrangian

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/sparse"
)

const (
	solvedResidual = 1e-13 // relative to x: a few hundred roundings
	// Where rounding keeps Newton from solvedResidual, it may stop below this.
	roundedResidual = 1e-9
	// Newton on a Bellman equation is policy iteration, which may take a step for
	// each state along a chain. From a nearby root, a few are enough.
	firstNewtonSteps, laterNewtonSteps = 200, 30
	sweptEntries                       = 1 << 23 // bounds the sweeps at the start, times the length of x
	fewSweeps                          = 1024
	halvings                           = 30
)

// findFixedPoint solves x = f(x, θ) from r.at, and leaves r.at evaluated. When
// Newton fails, or finds a root that does not attract, it tries again after 1, 2,
// 4, ... more sweeps x ← f(x, θ).
func (r *run) findFixedPoint() bool {
	first, swept := slices.Clone(r.at.z), slices.Clone(r.at.z)
	from := func(z []float64) {
		copy(r.at.z, z)
		r.evaluate(r.at, true)
	}
	for sweeps, tries := 1, 0; r.failure() == nil && dense.Finite(swept...); sweeps *= 2 {
		// From where f repels, Newton tends to wander or to find another root.
		if from(swept); r.attracts() {
			if tries++; r.newton(r.at, firstNewtonSteps, tries%2 == 0) && r.attracts() {
				return true
			}
		}
		if sweeps > r.mostSweeps() {
			break
		}
		for k := 0; k < sweeps && r.ctx.Err() == nil; k++ {
			r.function.evaluate(r.at.outputs[:r.m], swept, false)
			copy(swept, r.at.outputs[:r.m])
		}
	}
	if from(first); r.newton(r.at, firstNewtonSteps, true) && r.attracts() {
		return true
	}
	from(first)
	return false
}

func (r *run) mostSweeps() int {
	// Many sweeps pay only where they must reach a slow root's basin, and are not calls.
	if r.graph == nil || r.problem.Unique {
		return max(fewSweeps, r.problem.Stages)
	}
	return max(fewSweeps, r.problem.Stages, sweptEntries/max(r.m, 16))
}

// newton solves x = f(x, θ) from p, which was evaluated last and is again at the end.
// Undamped, it lets |h| rise, as policy iteration does on its way.
func (r *run) newton(p *point, steps int, damped bool) bool {
	dz := r.base.z
	for before := math.Inf(1); ; steps-- {
		if r.within(p, solvedResidual) || p.residual > before/2 && r.within(p, roundedResidual) {
			return true
		}
		if steps == 0 || r.failure() != nil || !dense.Finite(p.residual) || !r.model.factor(p) || !r.model.restore(dz, p.h) {
			return false
		}
		before = p.residual
		ceiling := math.MaxFloat64
		if damped {
			ceiling = kernel.Dot(p.h, p.h)
		}
		kernel.Axpy(1, dz, p.z)
		r.evaluate(p, true)
		for k := 0; !(kernel.Dot(p.h, p.h) <= ceiling) && !r.within(p, roundedResidual); k++ {
			if k == halvings {
				return false
			}
			rescale(dz, 0.5)
			kernel.Axpy(-1, dz, p.z)
			r.evaluate(p, true)
		}
	}
}

// solveState solves x = f(x, θ) from r.at, which it keeps if that fails.
func (r *run) solveState() bool {
	copy(r.trial.z, r.at.z)
	r.evaluate(r.trial, true)
	if r.newton(r.trial, firstNewtonSteps, false) && r.attracts() {
		r.at, r.trial = r.trial, r.at
		return true
	}
	r.evaluate(r.at, true)
	return false
}

// largestSquared is the size up to which a spectral radius is tested by squaring.
const largestSquared = 400

// attracts reports whether the point evaluated last may be near the wanted root:
// whether the spectral radius of f_x, or of its stand-in, is below 1.
func (r *run) attracts() bool {
	p := r.problem
	if p.Unique || p.Stages > 0 || r.m == 0 {
		return true
	}
	if p.Stable != 0 {
		n := p.Node(p.Stable).Shape[0]
		matrix, work := r.squares(n)
		r.graph.Values(matrix, r.graph.stable)
		return dense.Contracts(matrix, work, n)
	}
	g := r.function.jacobian(r.m)
	if g == nil || r.m > largestSquared {
		return g != nil && powersVanish(g)
	}
	matrix, work := r.squares(r.m)
	g.Expand(matrix) // less I, this is −f_x
	for i := range r.m {
		matrix[i*r.m+i]--
	}
	return dense.Contracts(matrix, work, r.m)
}

func (r *run) squares(n int) (a, b []float64) {
	if r.squared == nil {
		r.squared = r.vector(2 * n * n)
	}
	return r.squared[:n*n], r.squared[n*n:]
}

// powersVanish estimates whether ρ(I − G) < 1 by power iteration, from the growth
// over the second half of its steps.
func powersVanish(g *sparse.Matrix) bool {
	const steps, vanished = 2000, 1e-9
	random := rand.New(rand.NewPCG(1, 1))
	v, image := make([]float64, g.Rows()), make([]float64, g.Rows())
	for i := range v {
		v[i] = random.NormFloat64()
	}
	size, halfway := 1.0, 0.0
	for k := 0; k < steps && size > vanished && dense.Finite(size); k++ {
		g.MulVec(image, v)
		kernel.Axpy(-1, image, v)
		if size = kernel.Dot(v, v); k == steps/2 {
			halfway = size
		}
	}
	return size <= vanished || size < halfway
}
