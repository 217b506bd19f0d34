package sdp

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A continuation follows the centres of the feasible sets as γ grows, with γ as one more unknown of the Newton system.
// The slack is bilinear in x and γ, so a step of length α changes it by α·dS − α²·dγ·B(dx).
type continuation struct {
	*solver
	ceiling   float64 // the least γ that is known to be out of reach
	tolerance float64

	bOfX      matrix    // B(x) in the frame: what a unit of γ takes from the slack
	quadratic matrix    // that second-order term −dγ·B(dx), in the frame, for the last direction
	tangent   []float64 // dx per unit of γ
	slope     matrix    // dŜ per unit of γ
}

func newContinuation(s *solver, ceiling, tolerance float64) continuation {
	c := continuation{solver: s, ceiling: ceiling, tolerance: tolerance, tangent: make([]float64, s.unknowns)}
	s.allocate(&c.bOfX, &c.quadratic, &c.slope)
	return c
}

// jammed is the step length below which a step is given up for one that only recentres.
const jammed = 0.3

// plan finds the corrector in x, Z and γ. It returns how much further γ seems
// able to go, and the steps that the slack allows by its linear model and in truth.
func (c *continuation) plan() (left, straight, curved float64) {
	// With no aim and no target, the step is along the tangent alone.
	p, d := &c.predictor, &c.corrector
	left = c.findTangent()
	clear(c.aim)
	clear(p.x)
	clear(p.s)
	c.addTangent(p, left)
	reach, curved := c.stepLengths(p, 1, predictorBits)
	sigma := c.centring(reach, reach)

	// The corrector also makes up for the predictor's product dγ·B(dx), unless that dominates it.
	c.aimAt(sigma, reach)
	weight := reach
	if curved < reach/2 {
		weight = 0
	}
	c.jordan(c.one, c.quadratic, c.zHat)
	kernel.Axpy(-weight, c.one, c.aim)
	c.towards(d, sigma, (1-sigma)*left)
	straight, curved = c.stepLengths(d, boldness(reach), correctorBits)
	if max(straight, curved) < jammed && c.gamma+d.gamma < c.ceiling {
		c.aimAt(1, 0)
		c.towards(d, 1, 0)
		straight, curved = c.stepLengths(d, boldness(0), correctorBits)
	}
	return left, straight, curved
}

// towards sets d to the step towards c.aim that keeps the share σ of the load, and changes γ as given.
func (c *continuation) towards(d *direction, sigma, change float64) {
	clear(c.target)
	kernel.Axpy(sigma, c.load, c.target)
	c.fromFrame(c.one, c.aim)
	c.adjoint(d.x, c.one, c.gamma)
	kernel.Axpy(-1, c.target, d.x)
	c.newton.solve(d.x)
	c.apply(d.s, d.x, c.gamma)
	c.toFrame(d.s)
	c.addTangent(d, change)
}

func (c *continuation) setB(dst matrix, x []float64) {
	clear(dst)
	c.b.addTo(dst, 1, x)
	c.toFrame(dst)
}

// findTangent solves for the change of x that goes with a unit change of γ, and
// returns the change of γ at which the slack would be used up along it.
func (c *continuation) findTangent() (left float64) {
	c.setB(c.bOfX, c.x)
	c.jordan(c.two, c.bOfX, c.zHat)
	c.fromFrame(c.one, c.two)
	c.adjoint(c.tangent, c.one, c.gamma)
	c.b.addAdjointTo(c.tangent, -1, c.z)
	c.newton.solve(c.tangent)
	c.apply(c.slope, c.tangent, c.gamma)
	c.toFrame(c.slope)
	kernel.Axpy(-1, c.bOfX, c.slope)

	// If the slope has no eigenvalue below −1/far, it is all but positive.
	far := float64(c.order) / norm(c.slope)
	if !dense.Finite(far) {
		return c.ceiling - c.gamma
	}
	clear(c.one)
	kernel.Axpy(far, c.slope, c.one)
	return far * c.reach(curve{slope: c.one}, 1, 1, correctorBits+2)
}

// addTangent finishes a direction whose d.x and d.s are the step at fixed γ.
func (c *continuation) addTangent(d *direction, change float64) {
	d.gamma = change
	kernel.Axpy(change, c.tangent, d.x)
	kernel.Axpy(change, c.slope, d.s)
	c.jordan(c.one, d.s, c.zHat)
	for i, v := range c.one {
		d.z[i] = c.aim[i] - c.zHat[i] - v
	}
}

// stepLengths returns the steps that the linear model of the slack allows, and that the slack itself does.
func (c *continuation) stepLengths(d *direction, fraction float64, bits int) (straight, curved float64) {
	limit := 1.0
	if room := c.ceiling - c.gamma; d.gamma > room {
		limit = (room - min(room, c.tolerance*math.Abs(c.ceiling))/4) / d.gamma
	}
	c.setB(c.quadratic, d.x)
	floats.Scale(-d.gamma, c.quadratic)
	limit = c.reach(c.dualCurve(d), fraction, limit, bits)
	straight = c.reach(curve{slope: d.s}, fraction, limit, bits)
	return straight, c.reach(curve{slope: d.s, quadratic: c.quadratic}, fraction, limit, bits)
}

// extrapolate saves the iterate that the linear model predicts for a step along the corrector.
func (c *continuation) extrapolate(to *snapshot, step float64) bool {
	d := &c.corrector
	c.save(to)
	to.Gamma += step * d.gamma
	kernel.Axpy(step, d.x, to.X)
	c.transpose(c.two, c.u)
	c.sandwich(c.one, c.two, d.s, c.u, dense.Lower)
	kernel.Axpy(step, c.one, to.s)
	if !c.dualRoot(d, step) {
		return false
	}
	c.product(to.k, c.w, c.one, dense.Upper, dense.Upper)
	return true
}
