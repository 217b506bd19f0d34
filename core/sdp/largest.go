package sdp

import (
	"cmp"
	"context"
	"fmt"
	"math"
)

// A Search is the interval in which Largest looks for γ.
type Search struct {
	// Low must be feasible for there to be an answer. It may be zero or negative.
	Low, High float64
	// Tolerance is the relative error in γ at which to stop. Zero stands for 1e-6.
	Tolerance float64
	// Start is the result of a problem of the same shape with nearby
	// coefficients. It may be nil, and only affects the speed.
	Start *Result
}

const searchTolerance = 1e-6

// Largest finds the largest γ in the interval at which some x makes every block
// positive definite. The problem must have no constants, and the feasible γ
// must form an interval that holds Low. If Low is not feasible, the status is
// PrimalInfeasible and there are no points.
func Largest(ctx context.Context, p *Problem, search Search) (Result, error) {
	if !finite(search.Low) || !finite(search.High) || search.Low > search.High {
		return Result{}, fmt.Errorf("[%g, %g] is not a finite interval", search.Low, search.High)
	}
	s, err := newSolver(p, search.Low)
	if err != nil {
		return Result{}, err
	}
	if s.constant != nil {
		return Result{}, errNotHomogeneous
	}
	search.Tolerance = cmp.Or(search.Tolerance, searchTolerance)
	c := &climb{solver: s, Search: search}
	inside := s.restart(nil, search.Low, s.equilibrate(search.Low).row, 1)
	if inside {
		if inside, err = s.enter(ctx, maxSteps); err != nil {
			return Result{}, err
		}
	}
	if !inside {
		return Result{Status: PrimalInfeasible, Iterations: s.iterations}, nil
	}
	status, err := c.run(ctx)
	points := s.shortlist(c.path, func(p Point) float64 { return p.Gamma }, search.Tolerance/2)
	if len(points) == 0 {
		status = PrimalInfeasible
	}
	return Result{Status: status, Points: points, Iterations: s.iterations}, err
}

// A climb follows the centres of the feasible sets as γ grows, with γ as one more
// unknown of the Newton system. Every iterate is strictly feasible.
type climb struct {
	*solver
	Search
	path []Point

	push      matrix    // B(x) in the frame: what a unit of γ takes from the slack
	bend      matrix    // −dγ·B(dx) in the frame, for the last direction
	pull      []float64 // right side of the tangent
	tangent   []float64 // dx per unit of γ
	price     float64   // ⟨B(x), Z⟩
	stiffness float64   // the pivot of γ in the Newton system
}

func (c *climb) run(ctx context.Context) (Status, error) {
	c.allocate(&c.push, &c.bend)
	carve(c.unknowns, &c.pull, &c.tangent)
	for range maxSteps {
		c.path = append(c.path, c.point())
		if c.High-c.gamma <= c.Tolerance*math.Abs(c.gamma) {
			return Optimal, nil
		}
		c.setPush(c.push, c.x)
		c.price = dot(c.push, c.zHat)
		if c.mu*float64(c.order) <= c.Tolerance*math.Abs(c.gamma)*c.price*0.5 {
			return Optimal, nil
		}
		if moved, err := c.rise(ctx); !moved {
			return Undecided, err
		}
	}
	return Undecided, nil
}

func (c *climb) setPush(dst matrix, x []float64) {
	clear(dst)
	c.b.addTo(dst, 1, x)
	c.toFrame(dst)
}

// rise is one predictor-corrector step in x, Z and γ.
func (c *climb) rise(ctx context.Context) (bool, error) {
	c.iterations++
	if err := c.newton.factor(ctx, &c.iterate); err != nil {
		return false, err
	}
	c.findTangent()

	// With no aim and no target, the step is along the tangent alone.
	p, d := &c.predictor, &c.corrector
	clear(c.aim)
	clear(p.x)
	c.addTangent(p, c.price/c.stiffness)
	reach := c.stepLength(p, 1, predictorBits)
	sigma := c.centring(reach, reach)

	// The corrector also makes up for the predictor's products dγ·B(dx) and dγ·⟨B, dZ⟩.
	weight := reach
	c.aimAt(sigma, weight)
	c.product(c.one, c.bend, c.zHat)
	axpy(-weight, c.one, c.aim)
	copy(c.target, c.load)
	scale(c.target, sigma)
	c.fromFrame(c.one, p.z)
	c.b.addAdjointTo(c.target, weight*p.gamma, c.one)
	c.fromFrame(c.one, c.aim)
	c.adjoint(d.x, c.one, c.gamma)
	axpy(-1, c.target, d.x)
	c.newton.solve(d.x)
	c.addTangent(d, (1-sigma)*p.gamma)
	step := c.stepLength(d, boldness(reach), correctorBits)
	return c.move(d, step, step), nil
}

// findTangent solves for the change of x that goes with a unit change of γ.
func (c *climb) findTangent() {
	c.product(c.two, c.push, c.zHat)
	square := dot(c.two, c.push)
	c.fromFrame(c.one, c.two)
	c.adjoint(c.pull, c.one, c.gamma)
	c.b.addAdjointTo(c.pull, -1, c.z)
	copy(c.tangent, c.pull)
	c.newton.solve(c.tangent)
	c.price = max(c.price, math.Sqrt(c.mu*square))
	// Where the path folds, the pivot is kept at the least value that it has
	// in a linear problem, which limits dγ to the duality gap.
	c.stiffness = max(square-dot(c.pull, c.tangent), c.price*c.price/(c.mu*float64(c.order)))
}

// addTangent finishes a direction whose d.x is the step at fixed γ.
func (c *climb) addTangent(d *direction, change float64) {
	d.gamma = change
	axpy(d.gamma, c.tangent, d.x)
	c.apply(d.s, d.x, c.gamma)
	c.toFrame(d.s)
	axpy(-d.gamma, c.push, d.s)
	c.complete(d)
}

func (c *climb) stepLength(d *direction, fraction float64, bits int) float64 {
	limit := 1.0
	if room := c.High - c.gamma; d.gamma > room {
		limit = (room - min(room, c.Tolerance*math.Abs(c.High))/4) / d.gamma
	}
	c.setPush(c.bend, d.x)
	scale(c.bend, -d.gamma)
	limit = c.reach(curve{base: c.zHat, slope: d.z}, fraction, limit, bits)
	return c.reach(curve{slope: d.s, bend: c.bend}, fraction, limit, bits)
}
