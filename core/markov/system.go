// Package markov describes a Markov jump linear system as plain data.
//
// A chain moves between nodes along edges. On edge e, a vector x of Blocks
// blocks, each of Width numbers, takes the affine step
//
//	x ← x + (Shared ⊗ I) x + Σ_j u_ej (v_ej·x + c_ej)  =  x + Δ_e x + G_e
//
// with every right side read from the old x. A description holds Δ and never
// I + Δ, in which a step size of 1e-12 would be lost. The first block is θ, the
// part of x that results are about.
package markov

// A System is a chain with an affine step on each edge.
type System struct {
	Blocks, Width int
	X0            []float64 // [Blocks*Width]
	Shared        []float64 // [Blocks][Blocks]; nil for zero
	Vectors       []float64 // [·][Width], the pool that each Part points into

	Start []float64 // the law of the first node; its length is the number of nodes
	Edges []Edge    // ordered by From; the probabilities out of each node sum to 1
	Hubs  []Hub

	// Centre marks a learning rule. Its error is measured from the point x* where
	// the long-run average step vanishes, and only within the span of the vectors in use.
	Centre bool
	// Target is the value function that θ estimates, if there is one.
	Target *Target
}

// An Edge is one outcome of a step from a node.
type Edge struct {
	From        int
	To          int // a node, or Nodes()+h for hub h
	Probability float64
	Terms       []Term
}

// A Hub passes on at once whatever enters it: the next node is drawn from its
// law and no step is spent. It saves an edge for each pair of source and target.
type Hub struct {
	Nodes         []int
	Probabilities []float64
}

// A Term adds u (v·x + C) to x, where u and v are the sums of their parts.
type Term struct {
	U, V []Part
	C    float64
}

// A Part is a multiple of one pooled vector, placed in one block.
type Part struct {
	Block, Vector int32
	Scale         float64
}

// A Target defines the true value V(s) = Σ_e Ratios[e] p_e (Rewards[e] + Discount V(to)),
// over the edges e out of s. An edge into a hub ends the episode, so V(to) is 0 there.
// The estimate of V(s) is θ·Vector(Features[s]).
type Target struct {
	Discount        float64
	Features        []int     // for each node
	Ratios, Rewards []float64 // for each edge
}

// Nodes returns the number of nodes.
func (s *System) Nodes() int { return len(s.Start) }

// Dim returns the length of x.
func (s *System) Dim() int { return s.Blocks * s.Width }

// Vector returns vector i of the pool, not a copy.
func (s *System) Vector(i int) []float64 { return s.Vectors[i*s.Width : (i+1)*s.Width] }
