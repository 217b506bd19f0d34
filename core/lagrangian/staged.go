package lagrangian

import (
	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/lurie-toolbox/lurie/core/constrained"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// staged is the model for x_t = f_t(x_{t−1}, θ_t). Its metric is Newton's, applied
// in time linear in the horizon by Riccati's recursion. With w_t = (x_{t−1}, θ_t),
// F_t = ∂f_t/∂w_t and W_t the Hessian of −L in w_t, going backward:
//
//	Q = W_t + F_tᵀP F_t,   K_t = −Q_θθ⁻¹Q_θx,   P ← Q_xx + Q_xθ K_t.
//
// Every solve closes the loop with Δθ_t = K_t Δx_{t−1}, so nothing grows along an
// unstable system. In particular the costates are
//
//	r_t = J_θ + B_tᵀλ_t,   λ_{t−1} = J_x + A_tᵀλ_t + K_tᵀr_t,
//
// whose last term vanishes at a solution, and is counted in the norm of the gradient.
type staged struct {
	*run
	horizon, states, width int // T, and the lengths of x_t and w_t
	// places[t·width+j] is the place in z of entry j of w_t, for t from 0 to T, or −1.
	// stageOf inverts it.
	places, stageOf []int

	dynamics, curvature, gains, factors []float64 // F_t, W_t, K_tᵀ and the factor of Q_θθ
	cost, product, q                    []float64 // P, P F and Q
	pulled, probe, image, w, feedback   []float64
	damping                             float64 // added to Q_θθ, where it is not positive definite
}

func (r *run) newStaged() (*staged, error) {
	horizon := r.problem.Stages
	n, k := r.m/horizon, r.n/horizon
	if (horizon+1)*(n+k) > maxStored/(n+k) {
		return nil, refuse("%d stages of %d states and %d parameters are past the limit of %d numbers", horizon, n, k, maxStored)
	}
	s := &staged{
		run: r, horizon: horizon, states: n, width: n + k, stageOf: make([]int, 0, r.m+r.n), places: make([]int, (horizon+1)*(n+k)),
		dynamics: r.vector(horizon * n * (n + k)), curvature: r.vector((horizon + 1) * (n + k) * (n + k)),
		gains: r.vector(horizon * n * k), factors: r.vector(horizon * k * k),
		cost: r.vector(n * n), product: r.vector(n * (n + k)), q: r.vector((n + k) * (n + k)),
		pulled: r.vector(r.m + r.n), probe: r.vector(r.m + r.n), image: r.vector(r.m + r.n), w: r.vector(n + k), feedback: r.vector(k),
	}
	s.locate(r.problem.States, s.width)
	s.locate(r.problem.Parameters, n)
	for i := range s.places {
		s.places[i] = -1
	}
	for i, place := range s.stageOf {
		s.places[place] = i
	}
	return s, s.checkPattern()
}

func (s *staged) locate(blocks []constrained.Variable, first int) {
	for _, v := range blocks {
		length := len(v.Initial) / s.horizon
		for i := range v.Initial {
			s.stageOf = append(s.stageOf, i/length*s.width+first+i%length)
		}
		first += length
	}
}

func (s *staged) checkPattern() error {
	a := s.function.jacobian(s.m + s.n)
	if a == nil {
		return s.failure()
	}
	for i := range s.m {
		columns, _ := a.Row(i)
		for _, j := range columns[1:] {
			if t := s.stageOf[i]/s.width - 1; s.stageOf[j]/s.width != t {
				return refuse("the problem declares stages, but f at stage %d reads more than the state before it and its own parameters", t)
			}
		}
	}
	return nil
}

func (s *staged) stage(t int) []int { return s.places[t*s.width : (t+1)*s.width] }

func block(all []float64, t, rows, columns int) blas64.General {
	return kernel.Matrix(rows, columns, all[t*rows*columns:(t+1)*rows*columns])
}

func row(a blas64.General, i int) []float64 { return a.Data[i*a.Stride : i*a.Stride+a.Cols] }

func (s *staged) cholesky(t int) dense.Cholesky {
	k := s.width - s.states
	return dense.Cholesky{Entries: block(s.factors, t, k, k).Data, N: k}
}

func (s *staged) gain(t int) blas64.General { return block(s.gains, t, s.states, s.width-s.states) }

// factor uses the multipliers of the last iterate in W. Where that is not concave
// it leaves them out, as Gauss-Newton does, and failing that it damps.
func (s *staged) factor(p *point) bool {
	a := s.function.jacobian(s.m + s.n)
	for i := range s.m {
		t, local := s.stageOf[i]/s.width-1, s.stageOf[i]%s.width
		dst := row(block(s.dynamics, t, s.states, s.width), local)
		columns, values := a.Row(i)
		for k := 1; k < len(columns); k++ {
			dst[s.stageOf[columns[k]]-t*s.width] = -values[k]
		}
	}
	if s.findCurvature(p, s.lambda); s.recurse(0) {
		return true
	}
	if s.findCurvature(p, nil); s.recurse(0) {
		return true
	}
	size := max(dense.Largest(s.curvature), dense.Largest(s.pulled)/s.scale, 0x1p-200)
	for s.damping = max(s.damping/100, size*1e-8); s.damping < size*1e20; s.damping *= 10 {
		if s.recurse(s.damping) {
			return true
		}
	}
	return false
}

// findCurvature takes one Hessian product for each entry of w, in all stages at once.
func (s *staged) findCurvature(p *point, lambda []float64) {
	s.lagrangianGradient(s.pulled, p, lambda)
	for j := range s.width {
		clear(s.probe)
		for at := j; at < len(s.places); at += s.width {
			if i := s.places[at]; i >= 0 {
				s.probe[i] = -1
			}
		}
		s.curve(s.image, s.probe)
		for i, place := range s.stageOf {
			s.curvature[place*s.width+j] = s.image[i]
		}
	}
}

// recurse reports whether every Q_θθ is positive definite.
func (s *staged) recurse(damping float64) bool {
	const leastPivot = 1e-13 // relative; below it, a pivot is rounding error
	n, width := s.states, s.width
	cost, product, q := kernel.Matrix(n, n, s.cost), kernel.Matrix(n, width, s.product), kernel.Matrix(width, width, s.q)
	copy(s.q, block(s.curvature, s.horizon, width, width).Data)
	for t := s.horizon - 1; t >= 0; t-- {
		for i := range n {
			for j := range n {
				s.cost[i*n+j] = (s.q[i*width+j] + s.q[j*width+i]) / 2
			}
		}
		dynamics, factor, gain := block(s.dynamics, t, n, width), s.cholesky(t), s.gain(t)
		copy(s.q, block(s.curvature, t, width, width).Data)
		kernel.Mul(product, cost, dynamics)
		kernel.Gemm(blas.Trans, blas.NoTrans, 1, dynamics, product, 1, q)
		for i := range factor.N {
			copy(factor.Entries[i*factor.N:], row(q, n+i)[n:])
			factor.Entries[i*factor.N+i] += damping
		}
		if !factor.Factor(leastPivot) {
			return false
		}
		for i := range n {
			copy(row(gain, i), row(q, i)[n:])
			factor.Solve(row(gain, i))
			rescale(row(gain, i), -1)
			for j, k := range row(gain, i) {
				kernel.Axpy(k, row(q, n+j)[:n], row(q, i))
			}
		}
	}
	return dense.Finite(s.gains...)
}

func (s *staged) reduce() bool {
	s.lagrangianGradient(s.pulled, s.at, nil)
	n, w, gradientNorm := s.states, s.w, 0.0
	clear(w)
	for t := s.horizon - 1; t >= 0; t-- {
		next, dynamics := s.stage(t + 1)[:n], block(s.dynamics, t, n, s.width)
		for j, i := range next {
			s.lambda[i] = s.pulled[i] + w[j]
		}
		clear(w)
		for j, i := range next {
			kernel.Axpy(s.lambda[i], row(dynamics, j), w)
		}
		for j, i := range s.stage(t)[n:] {
			w[n+j] += s.pulled[i]
			s.gradient[i-s.m] = w[n+j]
		}
		for j := 0; j < n && t > 0; j++ {
			closing := kernel.Dot(row(s.gain(t), j), w[n:])
			w[j], gradientNorm = w[j]+closing, max(gradientNorm, closing, -closing)
		}
	}
	s.gradientNorm = max(gradientNorm, dense.Largest(s.gradient))
	return true
}

// roll adds to dz the closed loop's response to what dz holds: offsets of each x_t and θ_t.
func (s *staged) roll(dz []float64) bool {
	n, w := s.states, s.w
	clear(w)
	for t := range s.horizon {
		clear(s.feedback)
		for j := range n {
			kernel.Axpy(w[j], row(s.gain(t), j), s.feedback)
		}
		for j, i := range s.stage(t)[n:] {
			dz[i] += s.feedback[j]
			w[n+j] = dz[i]
		}
		next, dynamics := s.stage(t + 1)[:n], block(s.dynamics, t, n, s.width)
		for j, i := range next {
			dz[i] += kernel.Dot(row(dynamics, j), w)
		}
		for j, i := range next {
			w[j] = dz[i]
		}
	}
	return dense.Finite(dz...)
}

func (s *staged) restore(dz, h []float64) bool {
	clear(dz)
	kernel.Axpy(-1, h, dz)
	return s.roll(dz)
}

func (s *staged) direction(dz []float64, limit float64) (rise float64, ok bool) {
	clear(dz)
	for t := range s.horizon {
		places := s.stage(t)[s.states:]
		for j, i := range places {
			s.feedback[j] = s.gradient[i-s.m]
		}
		s.cholesky(t).Solve(s.feedback)
		for j, i := range places {
			dz[i] = s.feedback[j]
		}
	}
	rise, ok = kernel.Dot(s.gradient, dz[s.m:]), s.roll(dz)
	share := min(1, limit/dense.Largest(dz[s.m:]))
	rescale(dz, share)
	return share * rise, ok
}

func (*staged) use(Metric) {}

func (*staged) describe(route *Route) { route.Metric, route.Linear = Riccati, "riccati" }

func (*staged) learn(float64) {}

func (*staged) forget() {}
