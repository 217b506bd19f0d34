package lagrangian

import (
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	stopPeriod      = 10  // steps between tests for convergence, each of which factors G
	largestFactored = 300 // past this many states, (1) is solved by conjugate gradients
)

// constantSteps is the paper's update (1), or gradient descent-ascent.
type constantSteps struct {
	*run
	eta, sigma     float64
	dual           []float64 // the player λ; run.lambda is the best answer to z instead
	g, change, row []float64

	schur     dense.Cholesky
	iterative *krylov.ConjugateGradient
}

func (r *run) newConstantSteps() *constantSteps {
	c := &constantSteps{
		run: r, eta: r.settings.Step, sigma: r.settings.DualStep,
		dual: r.vector(r.m), change: r.vector(r.m), g: r.vector(r.m + r.n), row: r.vector(r.m + r.n),
	}
	if r.m > largestFactored {
		c.iterative = &krylov.ConjugateGradient{Tolerance: 1e-12, Steps: 10 * r.m} // in exact arithmetic m steps would do
	} else {
		c.schur = dense.Cholesky{Entries: r.vector(r.m * r.m), N: r.m}
	}
	return c
}

func (c *constantSteps) solve() Status {
	for first := c.iterations; ; c.iterations++ {
		due, spent := c.iterations%stopPeriod == 0 && c.iterations > first || c.iterations == 0, c.spent()
		if due || spent || c.settings.MeasureAll {
			// The update needs no inverse of G, so a singular one only postpones the test.
			if c.linearise() == running && (due || spent) && c.optimal() && c.within(c.at, c.tolerance) {
				if c.attracts() {
					return Converged
				}
				return WrongRoot
			}
		}
		switch {
		case c.diverged() || !dense.Finite(c.dual...):
			return Diverged
		case spent:
			return IterationLimit
		case !c.update():
			return InnerSolveFailed
		}
		c.evaluate(c.at, true)
	}
}

func (c *constantSteps) update() bool {
	c.lagrangianGradient(c.g, c.at, c.dual)
	kernel.Axpy(-1, c.dual, c.g)
	if c.settings.Solver == GDA {
		kernel.Axpy(c.eta, c.g, c.at.z)
		kernel.Axpy(c.sigma, c.at.h, c.dual)
		return true
	}
	c.times(c.change, c.g)
	move(c.change, c.at.h, c.eta, c.change)
	if !c.solveSchur(c.change) {
		return false
	}
	c.timesT(c.row, c.change)
	kernel.Axpy(-1, c.row, c.g)
	kernel.Axpy(c.eta, c.g, c.at.z)
	kernel.Axpy(1, c.change, c.dual)
	return true
}

// times sets dst = A v.
func (c *constantSteps) times(dst, v []float64) {
	c.function.push(dst, v)
	move(dst, v, -1, dst)
}

// timesT sets dst = Aᵀv.
func (c *constantSteps) timesT(dst, v []float64) {
	c.function.pull(dst, v)
	rescale(dst, -1)
	kernel.Axpy(1, v, dst)
}

// solveSchur replaces b by (I/σ + ηAAᵀ)⁻¹b.
func (c *constantSteps) solveSchur(b []float64) bool {
	if c.iterative != nil {
		return c.iterative.Solve(c.schurProduct, b)
	}
	a := c.function.jacobian(c.m + c.n)
	if a == nil {
		return false
	}
	for i := range c.m {
		clear(c.row)
		a.AddRow(c.row, c.eta, i)
		a.MulVec(c.schur.Entries[i*c.m:][:c.m], c.row)
		c.schur.Entries[i*c.m+i] += 1 / c.sigma
	}
	if !c.schur.Factor(0) {
		return false
	}
	c.schur.Solve(b)
	return true
}

func (c *constantSteps) schurProduct(dst, v []float64) bool {
	c.timesT(c.row, v)
	c.times(dst, c.row)
	rescale(dst, c.eta)
	kernel.Axpy(1/c.sigma, v, dst)
	return true
}
