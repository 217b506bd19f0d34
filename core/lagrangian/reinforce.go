package lagrangian

import (
	"math"

	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/lagrangian/internal/episodes"
)

const (
	sampledStep    = 0.25 // of a cautious step
	gradientMemory = 0.9  // of the running mean square that normalises the step
)

// reinforce is update (2) with J_x estimated from episodes. Noise rules out a
// lbfgs metric and a line search, so the step is normalised by the recent size of r.
type reinforce struct {
	*reduced
	sampler    *episodes.Sampler
	logPolicy  []float64
	meanSquare float64
}

func (r *run) newReinforce() *reinforce {
	r.route.Metric = Reinforce
	return &reinforce{
		reduced: r.model.(*reduced), sampler: episodes.NewSampler(&r.problem.Sampling.MDP, r.random()),
		logPolicy: r.vector(r.graph.logPolicy.Len()),
	}
}

func (r *reinforce) advance() Status {
	r.graph.Values(r.logPolicy, r.graph.logPolicy)
	r.graph.Pull(r.pulled, r.graph.logPolicy, r.sampler.Gradient(r.ctx, r.logPolicy, r.problem.Sampling.Episodes))
	if !r.reduceFrom(r.pulled) {
		return InnerSolveFailed
	}
	if r.meanSquare = gradientMemory*r.meanSquare + (1-gradientMemory)*r.gradientNorm*r.gradientNorm; r.meanSquare > 0 {
		unbiased := r.meanSquare / (1 - math.Pow(gradientMemory, float64(r.iterations+1)))
		rescale(r.gradient, sampledStep*r.scale/math.Sqrt(unbiased))
	}
	if !r.lift(r.step, r.gradient) || !r.restore(r.correction, r.at.h) {
		return InnerSolveFailed
	}
	kernel.Axpy(1, r.correction, r.step)
	kernel.Axpy(1, r.step, r.at.z)
	r.evaluate(r.at, true)
	return running
}
