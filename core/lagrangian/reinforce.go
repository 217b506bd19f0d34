package lagrangian

import (
	"math"
	"math/rand/v2"
	"sort"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

const (
	episodeTail      = 0.001 // the discount at which an episode is cut off
	maxEpisodeLength = 1 << 22
	sampledStep      = 0.25 // of a cautious step
	gradientMemory   = 0.9  // of the running mean square that normalises the step
)

func episodeLength(gamma float64) float64 {
	return max(1, math.Ceil(math.Log(episodeTail)/math.Log(gamma)))
}

// reinforce is update (2) with J_x estimated from episodes. Noise rules out a
// secant metric and a line search, so the step is normalised by the recent size of r.
func (r *run) reinforce() Status {
	model := r.model.(*reduced)
	sampler := newSampler(&r.problem.Sampling.MDP, r.random())
	meanSquare, settled := 0.0, true
	for {
		if status := r.measure(); status != running {
			return status
		}
		if r.optimal() {
			if settled {
				return Converged
			}
			if settled = r.settle(); settled {
				continue
			}
			return NoFixedPoint
		}
		if r.spent() {
			return IterationLimit
		}
		r.graph.Values(sampler.policy, r.graph.logPolicy)
		sampler.sample(r.problem.Sampling.Episodes, r.failure)
		r.graph.Pull(model.pulled, r.graph.logPolicy, sampler.omega)
		if !model.reduceFrom(model.pulled) {
			return InnerSolveFailed
		}
		r.iterations++
		meanSquare = gradientMemory*meanSquare + (1-gradientMemory)*r.slope*r.slope
		if meanSquare > 0 {
			rescale(r.gradient, sampledStep*r.scale/math.Sqrt(meanSquare/(1-math.Pow(gradientMemory, float64(r.iterations)))))
		}
		if !model.lift(r.step, r.gradient) || !model.restore(r.correction, r.at.h) {
			return InnerSolveFailed
		}
		kernel.Axpy(1, r.correction, r.step)
		kernel.Axpy(1, r.step, r.at.z)
		r.evaluate(r.at, true)
		settled = false
	}
}

// A sampler estimates Ω(s, a), the derivative of the return in log π(a|s).
type sampler struct {
	mdp    *input.MDP
	random *rand.Rand
	// Laws are held as cumulative sums.
	start, policy []float64
	chances       [][]float64 // of the outcomes of each state and action
	outcomes      [][]*input.Edge

	episode               []visit
	omega                 []float64
	baseline, sum, weight []float64 // the discounted mean return from each state, and its parts in this batch
}

type visit struct {
	*input.Edge
	discount float64
}

func newSampler(m *input.MDP, random *rand.Rand) *sampler {
	pairs := m.States * m.Actions
	s := &sampler{
		mdp: m, random: random, policy: make([]float64, pairs), omega: make([]float64, pairs),
		chances: make([][]float64, pairs), outcomes: make([][]*input.Edge, pairs), episode: make([]visit, int(episodeLength(m.Gamma))),
		baseline: make([]float64, m.States), sum: make([]float64, m.States), weight: make([]float64, m.States),
	}
	for _, p := range m.Start {
		s.start = accumulate(s.start, p)
	}
	for i := range m.Edges {
		e := &m.Edges[i]
		pair := e.State*m.Actions + e.Action
		s.chances[pair], s.outcomes[pair] = accumulate(s.chances[pair], e.Probability), append(s.outcomes[pair], e)
	}
	return s
}

func accumulate(sums []float64, p float64) []float64 {
	if len(sums) > 0 {
		p += sums[len(sums)-1]
	}
	return append(sums, p)
}

func (s *sampler) draw(sums []float64) int {
	u := s.random.Float64() * sums[len(sums)-1]
	return sort.Search(len(sums)-1, func(i int) bool { return sums[i] > u })
}

// sample sets Ω = Σ γᵗ(U_t − b(s))/N over the visits of a batch, where U_t is the
// return from t. It expects log π in s.policy. The baseline b comes from earlier
// batches, so it adds no bias.
func (s *sampler) sample(episodes int, failure func() error) {
	actions := s.mdp.Actions
	for i, logChance := range s.policy {
		if s.policy[i] = math.Exp(logChance); i%actions > 0 {
			s.policy[i] += s.policy[i-1]
		}
	}
	clear(s.omega)
	clear(s.sum)
	clear(s.weight)
	for k := 0; k < episodes && failure() == nil; k++ {
		s.walk()
		future := 0.0
		for t := len(s.episode) - 1; t >= 0; t-- {
			v := s.episode[t]
			future = v.Reward + s.mdp.Gamma*future
			s.omega[v.State*actions+v.Action] += v.discount * (future - s.baseline[v.State]) / float64(episodes)
			s.sum[v.State] += v.discount * future
			s.weight[v.State] += v.discount
		}
	}
	for state, weight := range s.weight {
		if weight > 0 {
			s.baseline[state] = s.sum[state] / weight
		}
	}
}

func (s *sampler) walk() {
	state, discount := s.draw(s.start), 1.0
	for t := range s.episode {
		first := state * s.mdp.Actions
		pair := first + s.draw(s.policy[first:first+s.mdp.Actions])
		for s.outcomes[pair] == nil { // a faulty policy drew an action that is not offered
			pair = first + (pair-first+1)%s.mdp.Actions
		}
		edge := s.outcomes[pair][s.draw(s.chances[pair])]
		s.episode[t] = visit{edge, discount}
		state, discount = edge.Next, discount*s.mdp.Gamma
	}
}
