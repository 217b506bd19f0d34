// Package lagrangian solves a [constrained.Problem] by competitive gradient ascent
// (CGA) and its relatives, after Bacon et al., "A Lagrangian method for inverse
// problems in reinforcement learning".
//
// Maximise J(x, θ) subject to h = x − f(x, θ) = 0. Write z = (x, θ), L = J − λᵀh,
// A = ∂h/∂z = [G, −f_θ] with G = I − f_x, and g = ∇J − Aᵀλ. In CGA each player
// answers the other's simultaneous move, Δz = η(g − AᵀΔλ) and Δλ = σ(h + AΔz), so
//
//	(I/σ + ηAAᵀ) Δλ = h + ηAg,   Δz = η(g − AᵀΔλ).                      (1)
//
// With a metric diag(η_x I, H) in place of η, and η_x, σ → ∞, no step is left to
// choose for x or λ:
//
//	λ = G⁻ᵀJ_x,   r = J_θ + f_θᵀλ,   Δθ = H r,   Δx = G⁻¹(f_θ Δθ − h).   (2)
//
// The self-tuning solvers all take (2) with a line search on L. They differ in their
// [Route]: in H, and in whether they solve x = f(x, θ) at each trial point. Further
// constraints enter J as an augmented Lagrangian. All solvers are local.
//
// Start reading at iterate in ascend.go, which is the loop. Each of these calls the next:
//
//	Solve                tries one start or several, and keeps the best   solve.go
//	anneal               passes through easier problems, if need be       anneal.go
//	methodOfMultipliers  meets the further constraints, if there are any  penalty.go
//	ascend               takes the routes in turn, until one answers      ascend.go, routes.go
//	iterate              finds λ and r, tests them, and steps             ascend.go, stop.go
//	a model              does the linear algebra of (2)                   reduced.go, staged.go
//	a function           evaluates and differentiates J and f             function.go, callbacks.go
//
// Update (1) has its own short loop, in constant.go.
package lagrangian
