package jump

import (
	"fmt"
	"slices"
)

// Weights names one of a learner's weight vectors, which all have a number for each feature.
type Weights int

// Theta starts at the MDP's theta0 and Aux at its aux0. Weights(2) and Weights(3) start at zero.
const (
	Theta Weights = iota // the estimate that results are about
	Aux                  // the w of two-vector methods

	maxWeights = 4
)

// A Feature is one of the two feature vectors of a transition.
type Feature int

// The feature vectors of the state left and the state entered. A terminal state's is zero.
const (
	Phi Feature = iota
	PhiNext

	features = 2
)

// A Scalar is an affine function of the weights as they were before the step.
type Scalar struct {
	constant float64
	slope    [maxWeights][features]float64
}

// Constant returns the Scalar c.
func Constant(c float64) Scalar { return Scalar{constant: c} }

// Dot returns the inner product of f and w.
func Dot(f Feature, w Weights) Scalar {
	var s Scalar
	s.slope[w][f] = 1
	return s
}

// Plus returns s + scale × t.
func (s Scalar) Plus(scale float64, t Scalar) Scalar {
	s.constant += scale * t.constant
	for w := range s.slope {
		for f := range features {
			s.slope[w][f] += scale * t.slope[w][f]
		}
	}
	return s
}

// A Sample is one transition, and collects the update that a method makes on it.
type Sample struct {
	Reward float64
	Gamma  float64
	Rho    float64 // policy(a|s) / behavior(a|s)

	updates []update
}

// An update adds scalar × Σ direction[w][f] f to each w. Additions that share
// their scalar share an update, and the cost of the analysis goes by updates.
type update struct {
	scalar    Scalar
	direction [maxWeights][features]float64
}

// Error returns the temporal-difference error r + γ φ'·target − φ·estimate.
func (s *Sample) Error(target, estimate Weights) Scalar {
	e := Constant(s.Reward)
	e.slope[target][PhiNext] = s.Gamma
	e.slope[estimate][Phi] = -1
	return e
}

// Add makes the update w += step × scalar × f.
func (s *Sample) Add(w Weights, step float64, scalar Scalar, f Feature) {
	i := slices.IndexFunc(s.updates, func(u update) bool { return u.scalar == scalar })
	if i < 0 {
		i, s.updates = len(s.updates), append(s.updates, update{scalar: scalar})
	}
	s.updates[i].direction[w][f] += step
}

// Add makes the update w += step × from at every step, whatever the sample.
func (b *Builder) Add(w Weights, step float64, from Weights) {
	if min(w, from) < 0 || max(w, from) >= maxWeights {
		b.fail(fmt.Errorf("jump: a method has at most %d weight vectors", maxWeights))
		return
	}
	b.shared[w][from] += step
	b.blocks = max(b.blocks, int(w)+1, int(from)+1)
}
