package jump

import (
	"fmt"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/core/markov"
)

// none stands for the node, and so the feature vector, of a terminal state.
const none = -1

// maxTable bounds the states of an MDP without features, whose unit vectors take their square.
const maxTable = 2000

// Learn describes a learner that follows the MDP's behavior policy, restarts
// after a terminal state, and applies rule to each transition. The rule is called
// once for each possible transition. An error says that the MDP does not suit.
func (b *Builder) Learn(mdp *input.MDP, rule func(*Sample)) error {
	if len(mdp.Features.Shape) > 2 {
		return fmt.Errorf("%s: features must be [states][d] to learn the values of states, not %s", mdp.File, input.Brackets(mdp.Features.Shape))
	}
	if mdp.Features.Data == nil && mdp.States > maxTable {
		return fmt.Errorf("%s: %d states are past the limit of %d for an MDP without features: a weight for each would need about %.0f GB of memory for one set of second moments; give features",
			mdp.File, mdp.States, maxTable, 4e-9*math.Pow(float64(mdp.States), 3))
	}
	s, node := states(mdp)
	b.begin(s)
	sample := &Sample{Gamma: mdp.Gamma}
	for _, e := range mdp.Edges {
		pair := e.State*mdp.Actions + e.Action
		p := mdp.Behavior[pair] * e.Probability
		if p == 0 || node[e.State] == none {
			continue
		}
		sample.Reward, sample.Rho = e.Reward, mdp.Policy[pair]/mdp.Behavior[pair]
		sample.updates = sample.updates[:0]
		rule(sample)

		edge := markov.Edge{From: node[e.State], To: node[e.Next], Probability: p}
		edge.Terms = b.lower(sample.updates, [features]int{edge.From, edge.To})
		if edge.To == none {
			edge.To = s.Nodes()
		}
		s.Edges = append(s.Edges, edge)
		s.Target.Ratios = append(s.Target.Ratios, sample.Rho)
		s.Target.Rewards = append(s.Target.Rewards, e.Reward)
	}
	return nil
}

// states returns a system without edges whose nodes are the non-terminal
// states, and the node of each state. Node i has feature vector i.
func states(mdp *input.MDP) (*markov.System, []int) {
	s := &markov.System{
		Centre: true,
		Edges:  make([]markov.Edge, 0, len(mdp.Edges)),
		Target: &markov.Target{Discount: mdp.Gamma},
	}
	if len(mdp.Features.Shape) == 2 {
		s.Width = mdp.Features.Shape[1]
	}
	node := slices.Repeat([]int{none}, mdp.States)
	for state, terminal := range mdp.Terminal {
		if !terminal {
			node[state] = s.Nodes()
			s.Target.Features = append(s.Target.Features, node[state])
			s.Start = append(s.Start, mdp.Start[state])
			s.Vectors = append(s.Vectors, mdp.Features.Data[state*s.Width:(state+1)*s.Width]...)
		}
	}
	if s.Width == 0 {
		s.Width, s.Vectors = s.Nodes(), identity(s.Nodes())
	}
	if s.Nodes() < mdp.States {
		s.Hubs = []markov.Hub{hub(s.Start)}
	}
	s.X0 = make([]float64, 2*s.Width)
	copy(s.X0[:s.Width], mdp.Theta0)
	copy(s.X0[s.Width:], mdp.Aux0)
	return s, node
}

// lower turns the updates of one transition into terms.
func (b *Builder) lower(updates []update, vectors [features]int) []markov.Term {
	terms := make([]markov.Term, 0, maxWeights)
	for i := range updates {
		u := &updates[i]
		if direction := b.place(&u.direction, vectors); len(direction) > 0 {
			terms = append(terms, markov.Term{U: direction, V: b.place(&u.scalar.slope, vectors), C: u.scalar.constant})
		}
	}
	return keep(&b.terms, terms...)
}

func (b *Builder) place(scales *[maxWeights][features]float64, vectors [features]int) []markov.Part {
	parts := make([]markov.Part, 0, maxWeights*features)
	for w := range scales {
		for f, scale := range scales[w] {
			if scale != 0 && vectors[f] != none {
				parts = append(parts, markov.Part{Block: int32(w), Vector: int32(vectors[f]), Scale: scale})
				b.blocks = max(b.blocks, w+1)
			}
		}
	}
	return keep(&b.parts, parts...)
}
