// Package moments computes the exact mean and covariance of a Markov jump linear
// system, such as a temporal-difference learner, without simulating it.
//
// On edge e: s → t, of probability p, the system takes x to H x + G with H = I + Δ.
// The moments held at each node,
//
//	m_s = P(s_k = s)    q_s = E[x 1(s_k = s)]    Q_s = E[x x' 1(s_k = s)]
//
// follow linear recursions, summed over the edges into t:
//
//	m_t ← Σ p m_s    q_t ← Σ p (H q_s + m_s G)    Q_t ← Σ p (H Q_s H' + H q_s G' + G q_s' H' + m_s G G')
//
// Write T for the map of the q alone (order 1) or of the Q alone (order 2), and
// D = T − I. The system is stable when the spectral radius of the second is below 1.
// The same maps for the lifted vector (x, 1) hold the whole recursion.
//
// Moments X are held split, as their sum X̄ over the nodes and the rest R_s = X_s − π_s X̄.
// The row of D for X̄ is made from Δ alone, and never meets the chain's terms of size 1:
// that keeps the digits at a step size of 1e-12. It also shows how to precondition:
// X̄ moves almost as under the average step Ā = Σ π_s p Δ, and R almost as under the chain.
//
// A small D is formed and squared, and a sparse one is factored. Any other is only applied, by low-rank updates
// of packed triangles, within Krylov methods or a Chebyshev series. Each route checks its result, and one that fails
// gives an error, never a number. routes.go lists them, and docs/math/moments.md has the details.
package moments
