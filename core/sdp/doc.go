// Package sdp is lurie's semidefinite solver. It works in float64, and proposes
// points for an exact check to decide on.
//
// A [Problem] is a block-diagonal matrix that is linear in x at each γ:
//
//	S(x, γ) = C + Σ x_i (A_i − γ B_i).
//
// [Minimize] minimises c·x subject to S ⪰ 0 at a fixed γ. [Largest] finds the
// largest γ at which some x makes S ≻ 0, when C = 0.
//
// Both follow the central path S·Z = μI by one primal-dual step. With
// S = UᵀU, W = U⁻¹ and Z = KKᵀ, the Newton matrix is M = JᵀJ, where column i of J
// is Wᵀ(A_i − γB_i)K. It is factorised by a sparse QR of J, which is blind to the
// units of x and of the blocks and costs time linear in the length of a chain of
// blocks, or, for large blocks, by Cholesky's method. Largest lets γ move along the
// tangent of the path, and probes at fixed γ only to confirm the end or to pass a
// bend. Where float64 runs out, it restates the problem in twofold precision.
// docs/math/sdp.md has the details.
package sdp
