package lagrangian

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
	"github.com/lurie-toolbox/lurie/core/lagrangian/internal/autodiff"
)

const (
	// A score this much smaller than the numbers it was computed from is rounding error.
	leastScore   = 1e-11
	mostInformed = 4000 // parameters, for standard errors
	// For a metric, each parameter costs a solve with G. Where G is dense, so that
	// its factors cost as much as m solves, as many as m are worth it.
	mostScored = 256
)

// information is Σ w u uᵀ, where u is the total derivative in θ of a
// log-probability with count w, or of a residual with w = 2. Near a good fit it is
// minus the Hessian of J.
type information struct {
	*reduced
	n          int       // it covers θ[:n]
	observed   []int     // the entries with a weight
	roots      []float64 // their √w
	scores     []float64 // √w u, a row for each parameter
	matrix     dense.Cholesky
	identified bool // whether each parameter has a score

	unit             []float64
	lifted, tangents [autodiff.Lanes][]float64
}

// newInformation returns nil if the matrix for θ[:n] would be too large.
func (m *reduced) newInformation(n int) *information {
	entries := m.graph.fitted.Len()
	if m.information != nil && m.information.n == n {
		return m.information
	}
	if n == 0 || n > mostInformed || entries > maxStored/n {
		return nil
	}
	f := &information{
		reduced: m, n: n, observed: make([]int, 0, entries), roots: m.vector(entries)[:0],
		unit: m.vector(m.n),
	}
	for i := range entries {
		weight := 2.0
		if l := m.problem.Likelihood; l != nil && i < len(l.Counts) {
			weight = l.Counts[i]
		}
		if weight > 0 {
			f.observed, f.roots = append(f.observed, i), append(f.roots, math.Sqrt(weight))
		}
	}
	f.scores, f.matrix = m.vector(len(f.observed)*n), dense.Cholesky{Entries: m.vector(n * n), N: n}
	m.information = f
	return f
}

// differentiate calls use with the total derivative of a view in each θ_j. Only
// a view that depends on x needs the solves.
func (f *information) differentiate(view autodiff.View, onState bool, use func(j int, derivative []float64)) bool {
	for lane := range autodiff.Lanes {
		if len(f.tangents[lane]) < max(view.Len(), f.m) {
			f.lifted[lane], f.tangents[lane] = f.vector(len(f.at.z)), f.vector(max(view.Len(), f.m))
		}
	}
	for first := 0; first < f.n; first += autodiff.Lanes {
		count := min(autodiff.Lanes, f.n-first)
		for lane := range count {
			clear(f.lifted[lane])
			f.lifted[lane][f.m+first+lane] = 1
		}
		if onState {
			f.graph.PushLanes(f.tangents, f.graph.f, f.lifted)
			for lane := range count {
				if copy(f.lifted[lane], f.tangents[lane][:f.m]); !f.system.solve(f.lifted[lane][:f.m], false) || f.failure() != nil {
					return false
				}
			}
		}
		f.graph.PushLanes(f.tangents, view, f.lifted)
		for lane := range count {
			use(first+lane, f.tangents[lane][:view.Len()])
		}
	}
	return true
}

// form fills in the matrix at the run's point. It finds out whether each parameter is identified only if asked.
func (f *information) form(judge bool) bool {
	view := f.graph.fitted
	var sizes [autodiff.Lanes]float64
	f.identified = true
	if !f.differentiate(view, true, func(j int, derivative []float64) {
		for k, i := range f.observed {
			f.scores[j*len(f.observed)+k] = f.roots[k] * derivative[i]
		}
		if !judge {
			return
		}
		if j%autodiff.Lanes == 0 {
			sizes = f.graph.LargestTangents(view, f.graph.early)
		}
		least := leastScore * sizes[j%autodiff.Lanes]
		f.identified = f.identified && slices.ContainsFunc(f.observed, func(i int) bool { return math.Abs(derivative[i]) > least })
	}) {
		return false
	}
	scores := kernel.Matrix(f.n, len(f.observed), f.scores)
	gram(kernel.Matrix(f.n, f.n, f.matrix.Entries), scores)
	return dense.Finite(f.matrix.Entries...)
}

// gram sets dst = AAᵀ. For a few long rows, a matrix product would spend its time on copying them.
func gram(dst, a blas64.General) {
	const few = 16
	if a.Rows > few {
		kernel.Gemm(blas.NoTrans, blas.Trans, 1, a, a, 0, dst)
		return
	}
	for i := range a.Rows {
		for j := range i + 1 {
			product := kernel.Dot(row(a, i), row(a, j))
			row(dst, i)[j], row(dst, j)[i] = product, product
		}
	}
}

// scoring is the information as a metric, damped as by Levenberg and Marquardt.
type scoring struct {
	*information
	damped    dense.Cholesky
	radius    radius
	objective float64   // at the last step
	formedAt  []float64 // θ
}

// newScoring covers as many of the first blocks of θ as it can afford. It returns
// nil if that is none, or if J is not a fit.
func (m *reduced) newScoring() *scoring {
	if m.graph == nil || m.graph.fitted.Len() == 0 || len(m.penalty.multipliers) > 0 {
		return nil
	}
	most, n := mostScored, 0
	if g := m.system.g; g == nil || 4*len(g.Values) > m.m*m.m {
		most = max(most, m.m)
	}
	for _, v := range m.problem.Parameters {
		if n+len(v.Initial) > most {
			break
		}
		n += len(v.Initial)
	}
	f := m.newInformation(n)
	if f == nil {
		return nil
	}
	return &scoring{information: f, damped: dense.Cholesky{Entries: m.vector(n * n), N: n}, formedAt: m.vector(m.n)}
}

// stale reports whether to form the matrix again instead of correcting it by
// secants: while the residuals vanish fast (Fletcher and Xu), or once θ has moved far.
func (s *scoring) stale() bool {
	const fast, far = 0.8, 0.25
	before := s.objective
	s.objective = s.at.objective
	move(s.unit, s.at.z[s.m:], -1, s.formedAt)
	return math.Abs(s.objective) < fast*math.Abs(before) || dense.Largest(s.unit[:s.n]) > far*s.stepLimit()
}

// refresh forms the matrix, and damps it until its step is within the limit.
func (s *scoring) refresh(limit float64) bool {
	const leastDamping, firstDamping = 1e-15, 1e-3
	if !s.form(false) {
		return false
	}
	s.objective, limit = s.at.objective, s.radius.within(limit)
	copy(s.formedAt, s.at.z[s.m:])
	for damping := max(leastDamping*dense.Largest(s.matrix.Entries), firstDamping*s.gradientNorm/limit); damping > 0 && dense.Finite(damping); damping *= 4 {
		copy(s.damped.Entries, s.matrix.Entries)
		for i := range s.n {
			s.damped.Entries[i*s.n+i] += damping
		}
		if copy(s.unit, s.gradient); s.damped.Factor(0) {
			if s.damped.Solve(s.unit); dense.Largest(s.unit[:s.n]) <= limit {
				return true
			}
		}
	}
	return false
}
