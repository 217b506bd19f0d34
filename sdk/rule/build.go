package rule

import (
	"errors"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// Build returns the description, which is valid. Whether it keeps the rules for
// a certificate is left to [firstorder.Method.CheckRules].
func (b *Builder) Build() (*firstorder.Method, error) {
	switch {
	case b.err != nil:
		return nil, b.err
	case b.matrices != nil:
		return b.buildExplicit()
	case b.method.Epoch == nil && (b.average != nil || len(b.restarts) > 0):
		return nil, errors.New("a restart or an average needs an epoch")
	case len(b.method.Inputs) == 0:
		return nil, errors.New("the method takes no gradient")
	}
	m := b.method
	switch {
	case b.output != nil:
		m.Output = b.output.sum
	case len(m.States) > 0:
		m.Output = firstorder.Variable(firstorder.State, 0)
	default:
		m.Output = m.Points[0].At
	}
	for _, s := range b.steps {
		m.Steps = append(m.Steps, b.buildStep(slices.Concat(b.common.sometimes, s.sometimes), s.always.rules))
	}
	if b.steps == nil {
		m.Steps = []firstorder.Step{b.buildStep(b.common.sometimes, nil)}
	}
	if m.Epoch != nil {
		m.Epoch = b.buildEpoch(m.Output)
	}
	if err := m.Validate(); err != nil {
		return nil, err
	}
	b.prune(&m)
	if len(m.Inputs) == 0 {
		return nil, errors.New("the method uses none of its gradients")
	}
	return &m, nil
}

func (b *Builder) buildExplicit() (*firstorder.Method, error) {
	if len(b.method.States)+len(b.method.Tables)+len(b.method.Points) > 0 || b.method.Schedule != firstorder.Iteration {
		return nil, errors.New("a method is either explicit matrices or a rule")
	}
	m, err := b.matrices.Method(b.method.Class)
	if err != nil {
		return nil, err
	}
	if b.output != nil {
		m.Output = b.output.sum
	}
	m.Supplies = b.method.Supplies
	return m, m.Validate()
}

func (b *Builder) buildStep(sometimes []*mode, own rules) (step firstorder.Step) {
	rest := exact.Int(1)
	add := func(probability exact.Number, special rules) {
		layers := []rules{special, own, b.common.always.rules}
		step.Modes = append(step.Modes, firstorder.Mode{
			Probability: probability,
			States:      b.resolve(firstorder.State, len(b.method.States), layers...),
			Own:         b.resolve(firstorder.Own, len(b.method.Tables), layers...),
			Others:      b.resolve(firstorder.Other, len(b.method.Tables), layers...),
		})
	}
	for _, mode := range sometimes {
		add(mode.probability, mode.rules)
		rest = rest.Sub(mode.probability)
	}
	if rest.Sign() > 0 {
		add(rest, nil)
	}
	return step
}

// resolve returns, for each variable of a role, its rule in the first layer
// that has one. A variable without a rule stays.
func (b *Builder) resolve(role firstorder.Role, count int, layers ...rules) (next []firstorder.Linear) {
	for k := range count {
		var rule firstorder.Linear
		if b.method.Schedule != firstorder.Flow {
			rule = firstorder.Variable(role, k)
		}
		for _, layer := range slices.Backward(layers) {
			if given, ok := layer[target{role, k}]; ok {
				rule = given
			}
		}
		next = append(next, rule)
	}
	return next
}

// buildEpoch keeps a basis of what the restart reads. It prefers the output and
// the points as its rows, since a certificate can say most about those.
func (b *Builder) buildEpoch(output firstorder.Linear) *firstorder.Epoch {
	epoch := &firstorder.Epoch{Length: b.method.Epoch.Length, Average: b.average}
	states := len(b.method.States)
	ends := b.resolve(firstorder.State, states, b.restarts)
	var read, kept exact.Span
	for _, end := range ends {
		read.Include(end.Row(firstorder.State, states))
	}
	candidates := []firstorder.Linear{output}
	for _, p := range b.method.Points {
		candidates = append(candidates, p.At)
	}
	for _, candidate := range append(candidates, ends...) {
		row := candidate.Row(firstorder.State, states)
		if _, ok := read.Express(row); ok {
			if _, added := kept.Include(row); added {
				epoch.Keep = append(epoch.Keep, firstorder.Combination(firstorder.State, row))
			}
		}
	}
	for _, end := range ends {
		weights, _ := kept.Express(end.Row(firstorder.State, states))
		epoch.Restart = append(epoch.Restart, firstorder.Combination(firstorder.Kept, weights).
			Plus(end.At(firstorder.Averaged, 0), firstorder.Variable(firstorder.Averaged, 0)))
	}
	return epoch
}

// prune drops the inputs that nothing reads, and the points that only they
// needed: a gradient with the coefficient 0 must not change the analysis.
func (b *Builder) prune(m *firstorder.Method) {
	*m = *m.Clone()
	sums, inputs, points := m.Sums(), m.Inputs, m.Points
	m.Inputs, m.Points = nil, nil
	used := make([]bool, len(inputs))
	for _, sum := range sums {
		for _, t := range *sum {
			if isInput(t.Role) {
				used[t.Index] = true
				if in := inputs[t.Index]; in.Kind == firstorder.Error {
					used[in.Of] = true
				}
			}
		}
	}
	pointAt, inputAt := make([]int, len(points)), make([]int, len(inputs))
	for q, p := range points {
		needed := slices.Contains(b.named, q)
		for k, in := range inputs {
			needed = needed || used[k] && in.Kind != firstorder.Error && in.Point == q
		}
		if pointAt[q] = len(m.Points); needed {
			m.Points = append(m.Points, p)
		}
	}
	for k, in := range inputs {
		if inputAt[k] = len(m.Inputs); used[k] {
			in.Point, in.Of = pointAt[in.Point], inputAt[in.Of]
			m.Inputs = append(m.Inputs, in)
		}
	}
	for _, sum := range sums {
		*sum = slices.Clone(*sum)
		for k, t := range *sum {
			if isInput(t.Role) {
				(*sum)[k].Index = inputAt[t.Index]
			}
		}
	}
}

func isInput(role firstorder.Role) bool {
	return role == firstorder.Read || role == firstorder.OtherRead
}
