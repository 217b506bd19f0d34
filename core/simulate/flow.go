package simulate

import (
	"errors"
	"math"
	"math/cmplx"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// fastestChange is the step times the flow's largest eigenvalue. Runge–Kutta then errs by
// 0.04% a step in the fastest direction, and by far less in those that last.
const fastestChange = 0.5

// chooseTimeStep looks at the flow on the flattest and the steepest quadratic.
func (p *program) chooseTimeStep() error {
	m, rules := p.method, p.method.Steps[0].Modes[0].States
	if len(m.Tables) > 0 || m.Has(firstorder.Sample) || m.Has(firstorder.Error) {
		return errors.New("a flow can read full gradients only")
	}
	var queried []firstorder.Linear
	for _, in := range m.Inputs {
		queried = append(queried, m.Points[in.Point].At)
	}
	var feedback, closed mat.Dense
	feedback.Mul(coefficients(rules, firstorder.Read, len(m.Inputs)), coefficients(queried, firstorder.State, len(rules)))
	fastest := 0.0
	for _, curvature := range []float64{m.Class.LeastG.Float64(), m.Class.L.Float64()} {
		closed.Scale(curvature, &feedback)
		closed.Add(&closed, coefficients(rules, firstorder.State, len(rules)))
		var eigen mat.Eigen
		if !(mat.Norm(&closed, 1) <= math.MaxFloat64) || !eigen.Factorize(&closed, mat.EigenNone) {
			return errNoTimeScale
		}
		for _, value := range eigen.Values(nil) {
			fastest = max(fastest, cmplx.Abs(value))
		}
	}
	if fastest == 0 {
		return errNoTimeScale
	}
	p.timeStep = fastestChange / fastest
	return nil
}

var errNoTimeScale = errors.New("the flow has no time scale that floats can hold")

// rungeKutta takes one step of the classical method of order four.
func (m *machine) rungeKutta() {
	mode, states := &m.steps[0].modes[0], m.value[:m.means]
	start, end := make([][]float64, len(states)), make([][]float64, len(states))
	for k, state := range states {
		start[k], end[k] = append(start[k], state...), append(end[k], state...)
	}
	for _, stage := range [...]struct{ weight, reach float64 }{{1.0 / 6, 0.5}, {1.0 / 3, 0.5}, {1.0 / 3, 1}, {1.0 / 6, 0}} {
		m.read(mode)
		m.prepare(mode.sets)
		for k, state := range states {
			floats.AddScaled(end[k], stage.weight*m.timeStep, m.next[k])
			floats.AddScaledTo(state, start[k], stage.reach*m.timeStep, m.next[k])
		}
	}
	copy(states, end)
}
