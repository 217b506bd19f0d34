package lagrangian

import "slices"

const (
	stageReduction  = 0.03 // of its first gradient norm, at which an easier problem is solved well enough
	stageIterations = 60
)

// An annealingStage is one of the easier problems.
type annealingStage struct{ firstNorm float64 }

func (s *annealingStage) done(gradientNorm float64) bool {
	if s.firstNorm == 0 {
		s.firstNorm = gradientNorm
	}
	return gradientNorm <= stageReduction*s.firstNorm
}

// anneal runs a solver. If that stalls, it starts again and follows the problem's
// annealing down to the problem itself, and keeps the better end.
func (r *run) anneal(solver func() Status) Status {
	if len(r.problem.Annealing) == 0 || r.problem.Sampling != nil { // the sampled gradient is that of the problem itself, at any heat
		return solver()
	}
	if r.problem.AnnealFirst {
		return r.cool(solver)
	}
	start, budget := slices.Clone(r.at.z), r.budget
	r.budget = min(budget, max(budget/5, 100)) // so that slow progress leaves room for the second try
	first := solver()
	if r.budget = budget; first == Converged || first == Truncated || r.spent() {
		return first
	}
	stalled, reached := slices.Clone(r.at.z), r.objective()
	copy(r.at.z, start)
	r.annealed = true
	second := r.cool(solver)
	if second == Converged || r.objective() >= reached {
		return second
	}
	copy(r.at.z, stalled)
	r.evaluate(r.at, true)
	return first
}

// cool solves each easier problem roughly, and then the problem itself.
func (r *run) cool(solver func() Status) Status {
	budget := r.budget
	for i, heat := range r.problem.Annealing {
		r.done = max(r.done, float64(i)/float64(len(r.problem.Annealing)+1))
		r.stage, r.budget = &annealingStage{}, min(budget, r.iterations+stageIterations)
		r.reheat(heat)
		solver()
	}
	r.stage, r.budget = nil, budget
	r.reheat(0)
	return solver()
}

func (r *run) reheat(heat float64) {
	r.graph.SetHeat(heat)
	r.model.forget()
	r.evaluate(r.at, true)
}
