package format1

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// The limits of this format, where the general description has wider ones.
const (
	maxPoints   = 8
	maxInputs   = 64
	maxSupplies = 64
)

// validate checks all but the sums, which are checked as they are read, and what the
// general description checks in the same way, such as names.
func (m *Method) validate() error {
	steps, modes := 1, firstorder.MaxModes
	switch m.Schedule {
	case firstorder.Horizon:
		steps = firstorder.MaxHorizon
	case firstorder.Flow:
		modes = 1
	case firstorder.Iteration, firstorder.Epochs:
	default:
		return fmt.Errorf("the schedule %.40q is not iteration, epoch, horizon or flow", m.Schedule)
	}
	if err := cmp.Or(
		firstorder.ValidCount("shared variables", len(m.States), max(0, 1-len(m.Tables)), firstorder.MaxStates),
		firstorder.ValidCount("tables", len(m.Tables), 0, firstorder.MaxTables),
		firstorder.ValidCount("inputs", len(m.Inputs), 1, maxInputs),
		firstorder.ValidCount("points", len(m.Points), 1, maxPoints),
		firstorder.ValidCount("steps", len(m.Steps), 1, steps),
		firstorder.ValidCount("components", len(m.Class.Components), 0, maxInputs),
		firstorder.ValidCount("supply rates", len(m.Supplies), 0, maxSupplies),
	); err != nil {
		return err
	}
	err := cmp.Or(m.validClass(), m.validEpoch())
	for k, in := range m.Inputs {
		err = cmp.Or(err, firstorder.Within(fmt.Sprint("input ", k), cmp.Or(m.validInput(in), firstorder.ValidNumbers(&in.Relative, &in.Absolute))))
	}
	for k, step := range m.Steps {
		if wrong := m.validStep(step, modes); wrong != nil {
			return fmt.Errorf("step %d: %w", k, wrong)
		}
	}
	for k, s := range m.Supplies {
		err = cmp.Or(err, firstorder.Within(fmt.Sprint("supply rate ", k), cmp.Or(firstorder.ValidNumbers(&s.Bound), firstorder.ValidCount("products", len(s.Products), 1, firstorder.MaxProducts))))
	}
	return err
}

func (m *Method) has(kind InputKind) bool {
	return slices.ContainsFunc(m.Inputs, func(in Input) bool { return in.Kind == kind })
}

func (m *Method) validClass() error {
	c := m.Class
	numbers := []*exact.Number{&c.L, &c.LeastG, &c.LeastF, &c.Regulariser, &c.N, c.Sigma2}
	for _, f := range c.Components {
		numbers = append(numbers, &f.Least, &f.L)
	}
	if (len(c.Components) > 0) != m.has(Component) {
		return errors.New("inputs of kind component and a curvature for each component go together")
	}
	return firstorder.Within("the class", firstorder.ValidNumbers(numbers...))
}

func (m *Method) validInput(in Input) error {
	switch in.Kind {
	case Error:
		if in.Of < 0 || in.Of >= len(m.Inputs) || m.Inputs[in.Of].Kind == Error {
			return fmt.Errorf("there is no gradient input %d for the error to refer to", in.Of)
		}
		return nil
	case Component:
		if in.Component < 0 || in.Component >= len(m.Class.Components) {
			return fmt.Errorf("there is no component %d", in.Component)
		}
	case Full, Sample:
	default:
		return fmt.Errorf("the kind %.40q is not full, sample, component or error", in.Kind)
	}
	if in.Point < 0 || in.Point >= len(m.Points) {
		return fmt.Errorf("there is no point %d", in.Point)
	}
	return nil
}

func (m *Method) validStep(step Step, modes int) error {
	err, states, tables := firstorder.ValidCount("modes", len(step.Modes), 1, modes), len(m.States), len(m.Tables)
	for _, mode := range step.Modes {
		err = cmp.Or(err, firstorder.ValidNumbers(&mode.Probability),
			firstorder.ValidCount("rules for shared variables", len(mode.States), states, states),
			firstorder.ValidCount("rules for row i", len(mode.Own), tables, tables),
			firstorder.ValidCount("rules for the other rows", len(mode.Others), tables, tables))
	}
	return err
}

func (m *Method) validEpoch() error {
	e := m.Epoch
	switch {
	case (e != nil) != (m.Schedule == firstorder.Epochs):
		return errors.New("the schedule epoch and the description of an epoch go together")
	case e == nil:
		return nil
	}
	return cmp.Or(firstorder.ValidCount("kept rows", len(e.Keep), 0, len(m.States)), firstorder.ValidCount("restart rules", len(e.Restart), len(m.States), len(m.States)))
}

// checkMeaning refuses what has no meaning in this format, but would be given one by the builder.
func (m *Method) checkMeaning() error {
	c := m.Class
	switch {
	case m.has(Component) && (len(m.Tables) > 0 || m.has(Sample) || c.Sigma2 != nil):
		return &firstorder.RuleError{Reason: "explicit matrices cannot be combined with tables, samples or sigma2"}
	case c.Sigma2 != nil && c.Sigma2.Sign() < 0:
		return &firstorder.RuleError{Reason: fmt.Sprintf("sigma2 is %s, but must not be negative", c.Sigma2.Short())}
	case c.Sigma2 != nil && !c.Regulariser.IsZero():
		// Then ∇g(x*) is not 0, so that avg |∇f_j(x*)|² is not the variance.
		return &firstorder.RuleError{Reason: "a regulariser together with sigma2 needs the general description of a method"}
	}
	for _, step := range m.Steps {
		if err := firstorder.CheckProbabilities(step.Modes); err != nil {
			return err
		}
	}
	return nil
}
