package lagrangian

import (
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
)

const (
	largestFormedHessian = 150   // past this many parameters, conjugate gradients are cheaper than eigenvectors
	leastShift           = 1e-12 // of the largest curvature, which is about the error of the least
)

// curve sets dst to the Hessian of L times dz, at the point of the last lagrangianGradient.
func (r *run) curve(dst, dz []float64) {
	extra := r.weights
	r.graph.push(extra, dz)
	clear(extra[:r.m+1])
	r.penalty.curve(extra[r.m+1:])
	r.graph.Curve(dst, r.graph.outputs, extra)
}

// hessian is Newton's metric: the inverse of −ZᵀWZ, with W the Hessian of L, made
// positive definite and shifted until the step is within a trusted radius.
type hessian struct {
	*reduced
	radius             radius
	lifted, curved, by []float64
}

func (m *reduced) newHessian() *hessian {
	return &hessian{reduced: m, lifted: m.vector(m.m + m.n), curved: m.vector(m.m + m.n), by: m.vector(m.m)}
}

// product sets dst = −ZᵀWZ v.
func (h *hessian) product(dst, v []float64) bool {
	if !h.lift(h.lifted, v) {
		return false
	}
	h.lagrangianGradient(h.curved, h.at, h.lambda)
	h.curve(h.curved, h.lifted)
	rescale(h.curved, -1)
	return h.eliminate(dst, h.by, h.curved)
}

func (h *hessian) direction(d []float64, limit float64) bool {
	limit = h.radius.within(limit)
	if h.n > largestFormedHessian {
		return h.truncated(d, limit)
	}
	var eigen mat.EigenSym
	if matrix := h.form(d); matrix == nil || !eigen.Factorize(matrix, true) {
		return false
	}
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	curvatures := eigen.Values(nil)
	along, scaled, step := mat.NewVecDense(h.n, nil), mat.NewVecDense(h.n, nil), mat.NewVecDense(h.n, d)
	along.MulVec(vectors.T(), mat.NewVecDense(h.n, h.gradient))
	for shift := leastShift * max(dense.Largest(curvatures), h.gradientNorm/limit); ; shift *= 2 {
		for i, w := range curvatures {
			scaled.SetVec(i, along.AtVec(i)/(math.Abs(w)+shift))
		}
		if step.MulVec(&vectors, scaled); dense.Largest(d) <= limit || !(shift > 0 && shift < math.MaxFloat64) {
			return dense.Largest(d) <= limit
		}
	}
}

// form returns −ZᵀWZ, or nil. It overwrites unit.
func (h *hessian) form(unit []float64) *mat.SymDense {
	entries := make([]float64, h.n*h.n)
	for j := range h.n {
		clear(unit)
		unit[j] = 1
		if !h.product(entries[j*h.n:(j+1)*h.n], unit) {
			return nil
		}
	}
	if !(dense.Largest(entries) <= math.MaxFloat64) {
		return nil
	}
	return mat.NewSymDense(h.n, entries)
}

// truncated solves Newton's equation roughly, by conjugate gradients that stop at the limit.
func (h *hessian) truncated(d []float64, limit float64) bool {
	solver, ok := krylov.ConjugateGradient{Tolerance: 1e-3, Steps: largestFormedHessian, Limit: limit}, true
	copy(d, h.gradient)
	solver.Solve(func(dst, v []float64) bool {
		ok = h.product(dst, v)
		return ok && h.failure() == nil
	}, d)
	return ok
}

func (h *hessian) learn(d []float64, share float64) { h.radius.adapt(d, share) }

func (*hessian) name() Metric { return Newton }

func (h *hessian) forget() { h.radius = 0 }

// A radius is how far a quadratic model is trusted, or 0 for any distance.
type radius float64

func (r radius) within(limit float64) float64 {
	if r > 0 {
		return min(limit, float64(r))
	}
	return limit
}

// adapt follows the share of d that a line search accepted.
func (r *radius) adapt(d []float64, share float64) {
	if share < 1 {
		*r = radius(share * dense.Largest(d))
	} else {
		*r *= 2
	}
}
