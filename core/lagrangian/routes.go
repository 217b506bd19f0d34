package lagrangian

// A Route says how a run took its last steps.
type Route struct {
	Metric Metric
	// Exact says that x = f(x, θ) was solved at each trial point, and not only approached.
	Exact bool
	// Linear is how systems in G were solved: "substitution", "dense-lu", "sparse-lu", "gmres" or
	// "stein". It is "riccati" under that metric, and empty if the problem has no state.
	Linear string
}

// A Metric names the H of update (2), or what takes its place.
type Metric string

// The metrics.
const (
	LBFGS         Metric = "l-bfgs"
	GaussNewton   Metric = "gauss-newton" // the information of a fit, corrected by L-BFGS
	Newton        Metric = "newton"       // the exact reduced Hessian
	Riccati       Metric = "riccati"      // Newton's, by a recursion over the stages
	Reinforce     Metric = "reinforce"    // a normalised step on a sampled gradient
	ConstantSteps Metric = "constant-steps"
)

// A plannedRoute is one entry in a solver's list of routes.
type plannedRoute struct {
	metric Metric
	exact  bool
	until  int // if positive, the iteration at which to leave it for the next
}

func (p plannedRoute) expired(iterations int) bool { return p.until > 0 && iterations >= p.until }

// quasiNewtonSteps is the number of steps after which a small problem has shown
// itself so ill conditioned that the exact Hessian is worth its cost.
const quasiNewtonSteps = 100

// routes lists the routes of a self-tuning solver. A run takes the next when the steps of
// one are spent, or its line search fails. So the cheap routes come first, and the sure ones last.
func (r *run) routes() []plannedRoute {
	_, staged := r.model.(*staged)
	// With a bound the optimum is at infinity, where the Hessian says little.
	newtonPays := r.graph != nil && r.problem.Bound == nil && r.n <= largestFormedHessian
	// Each metric is tried with x only approaching the fixed point, and then with x solved for.
	// A solver that always solves for x thus gets a second try, with what the metric learned forgotten.
	exact := r.settings.Solver == Implicit || r.settings.Solver == Adjoint
	both := func(metric Metric, until int) []plannedRoute {
		return []plannedRoute{{metric, exact, until}, {metric, true, until}}
	}
	switch {
	case r.problem.Sampling != nil:
		return []plannedRoute{{metric: Reinforce}}
	case staged:
		return both(Riccati, 0)
	case r.settings.Solver == SQP:
		return both(Newton, 0)
	case newtonPays:
		return append(both(LBFGS, quasiNewtonSteps), both(Newton, 0)...)
	default:
		return both(LBFGS, 0)
	}
}
