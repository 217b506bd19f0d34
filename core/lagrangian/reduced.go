package lagrangian

import (
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/kernel"
)

// A metric is the H of update (2).
type metric interface {
	// direction sets d = H r. It need not keep to the limit, but may use it.
	direction(d []float64, limit float64) bool
	// learn is told what share of d was taken.
	learn(d []float64, share float64)
	forget()
	name() Metric
}

// reduced is the model that eliminates x by factoring G.
type reduced struct {
	*run
	metric      metric
	system      *system // once G has been needed
	pulled      []float64
	forward     []float64
	d           []float64    // the last direction in θ
	information *information // once there is one
}

func (r *run) newReduced() *reduced {
	m := &reduced{run: r, pulled: r.vector(r.m + r.n), forward: r.vector(r.m), d: r.vector(r.n)}
	m.metric = &lbfgs{reduced: m}
	if r.graph != nil && (r.graph.Opaque(r.graph.f) || r.settings.Step == 0 && isRiccati(r.problem)) {
		m.system = r.newSystem(nil)
	}
	return m
}

// use keeps Newton's metric once it has been needed: the later rounds of a run are as ill conditioned.
func (m *reduced) use(name Metric) {
	if _, ok := m.metric.(*hessian); name == Newton && !ok {
		m.metric = m.newHessian()
	}
}

func (m *reduced) describe(route *Route) {
	if route.Metric == "" {
		route.Metric = m.metric.name()
	}
	if m.system != nil && m.m > 0 {
		route.Linear = m.system.methods[0].name
	}
}

func (m *reduced) factor(*point) bool {
	if m.system == nil || m.system.g != nil {
		g := m.function.jacobian(m.m)
		if g == nil {
			return false
		}
		if m.system == nil || g != m.system.g {
			m.system = m.newSystem(g)
		}
	}
	return m.system.factor()
}

func (m *reduced) restore(dz, h []float64) bool {
	clear(dz)
	kernel.Axpy(-1, h, dz)
	return m.system.solve(dz[:m.m], false)
}

func (m *reduced) reduce() bool {
	m.lagrangianGradient(m.pulled, m.at, nil)
	return m.reduceFrom(m.pulled)
}

// reduceFrom sets λ and r from ∇J, which it overwrites.
func (m *reduced) reduceFrom(objectiveGradient []float64) bool {
	ok := m.eliminate(m.gradient, m.lambda, objectiveGradient)
	m.gradientNorm = dense.Largest(m.gradient)
	return ok
}

// eliminate sets dst = Zᵀv = v_θ + f_θᵀy and y = G⁻ᵀv_x, and overwrites v.
func (m *reduced) eliminate(dst, y, v []float64) bool {
	copy(y, v[:m.m])
	copy(dst, v[m.m:])
	if m.m == 0 {
		return true
	}
	ok := m.system.solve(y, true)
	m.function.pull(v, y)
	kernel.Axpy(1, v[m.m:], dst)
	return ok
}

// lift sets dz = Z d = (G⁻¹f_θ d, d), the step along the constraint.
func (m *reduced) lift(dz, d []float64) bool {
	clear(dz[:m.m])
	copy(dz[m.m:], d)
	m.function.push(m.forward, dz)
	copy(dz, m.forward)
	return m.system.solve(dz[:m.m], false)
}

func (m *reduced) direction(dz []float64, limit float64) (rise float64, ok bool) {
	if !m.metric.direction(m.d, limit) {
		return 0, false
	}
	if length := dense.Largest(m.d); length > limit {
		rescale(m.d, limit/length)
	}
	return kernel.Dot(m.gradient, m.d), m.lift(dz, m.d)
}

func (m *reduced) learn(share float64) { m.metric.learn(m.d, share) }

func (m *reduced) forget() { m.metric.forget() }
