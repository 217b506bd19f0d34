package constrained

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
)

// MaxEpisodes limits Sampling.Episodes.
const MaxEpisodes = 1 << 20

// Validate reports the first way in which p is malformed. Engines trust a
// problem that has passed. Callbacks need not be attached yet.
func (p *Problem) Validate() error {
	checks := []func() error{p.checkVariables, p.checkSettings, p.checkCallbacks}
	if p.Derivatives == FromGraph {
		checks = []func() error{p.checkVariables, p.checkSettings, p.checkNodes, p.checkRoles, p.checkOutputs, p.checkSampling}
	}
	for _, check := range checks {
		if err := check(); err != nil {
			return err
		}
	}
	return nil
}

func checkNumbers(data []float64, shape []int) error {
	if len(data) != Size(shape) {
		return fmt.Errorf("%d numbers do not fill shape %v", len(data), shape)
	}
	for i, v := range data {
		if !input.Finite(v) {
			return fmt.Errorf("entry %d is %v", i, v)
		}
	}
	return nil
}

// A nameSet holds names that must differ, since they become keys of one JSON object.
type nameSet map[string]bool

func (s nameSet) add(name string) error {
	if name == "" || s[name] {
		return errors.New("the name is empty or taken")
	}
	s[name] = true
	return nil
}

func (p *Problem) checkVariables() error {
	if len(p.Parameters) == 0 || len(p.States) == 0 && p.Stages > 0 {
		return errors.New("a problem needs a parameter, and one with stages needs a state")
	}
	names := nameSet{}
	for _, v := range slices.Concat(p.States, p.Parameters) {
		err := errors.Join(names.add(v.Name), CheckShape(v.Shape))
		if err == nil {
			err = checkNumbers(v.Initial, v.Shape)
		}
		if err == nil && p.Stages > 0 && (len(v.Shape) == 0 || v.Shape[0] != p.Stages) {
			err = fmt.Errorf("shape %v does not start with the %d stages", v.Shape, p.Stages)
		}
		if err != nil {
			return fmt.Errorf("variable %q: %w", v.Name, err)
		}
	}
	return nil
}

func (p *Problem) checkSettings() error {
	switch {
	case !input.Finite(p.Scale) || p.Scale < 0:
		return fmt.Errorf("the scale is %v", p.Scale)
	case p.Bound != nil && !input.Finite(*p.Bound):
		return fmt.Errorf("the bound is %v", *p.Bound)
	case p.Stages < 0:
		return fmt.Errorf("there are %d stages", p.Stages)
	case !input.Finite(p.Annealing...):
		return errors.New("an annealing value is not finite")
	}
	return nil
}

func (p *Problem) checkCallbacks() error {
	if p.Derivatives != FromJacobian && p.Derivatives != FromProducts {
		return fmt.Errorf("no such source of derivatives: %d", p.Derivatives)
	}
	refers := func(v Variable) bool { return v.Next != 0 || v.Shown != 0 }
	if len(p.Nodes)+len(p.Equalities)+len(p.Inequalities)+len(p.Outputs)+len(p.Annealing) > 0 ||
		p.Objective != 0 || p.Stable != 0 || p.Residuals != 0 || p.Likelihood != nil || p.Sampling != nil ||
		slices.ContainsFunc(p.States, refers) || slices.ContainsFunc(p.Parameters, refers) {
		return errors.New("a problem with callbacks cannot also have a graph, further constraints or outputs")
	}
	return nil
}

func (p *Problem) checkNodes() error {
	if len(p.Nodes) > MaxNodes {
		return fmt.Errorf("the graph has %d nodes, and the limit is %d", len(p.Nodes), MaxNodes)
	}
	for i := range p.Nodes {
		n := &p.Nodes[i]
		shape, err := n.ResultShape(p.Nodes[:i])
		if err == nil && (n.Op == State || n.Op == Parameter) {
			shape, err = p.blockShape(n)
		}
		if err == nil && !slices.Equal(shape, n.Shape) {
			err = fmt.Errorf("has shape %v, want %v", n.Shape, shape)
		}
		if err != nil {
			return fmt.Errorf("node %d (%v): %w", i+1, n.Op, err)
		}
	}
	return nil
}

func (p *Problem) blockShape(n *Node) ([]int, error) {
	blocks := p.States
	if n.Op == Parameter {
		blocks = p.Parameters
	}
	if len(n.Index) != 1 || n.Index[0] < 0 || n.Index[0] >= len(blocks) {
		return nil, fmt.Errorf("there is no block %v", n.Index)
	}
	return blocks[n.Index[0]].Shape, nil
}

func (p *Problem) has(r Ref) bool { return r >= 1 && int(r) <= len(p.Nodes) }

func (p *Problem) hasShape(r Ref, shape ...int) bool {
	return p.has(r) && slices.Equal(p.Node(r).Shape, shape)
}

func (p *Problem) isSquare(r Ref) bool {
	return p.has(r) && len(p.Node(r).Shape) == 2 && p.Node(r).Shape[0] == p.Node(r).Shape[1]
}

func (p *Problem) checkRoles() error {
	if !p.has(p.Objective) || Size(p.Node(p.Objective).Shape) != 1 {
		return errors.New("the objective is missing, or is not one number")
	}
	names := nameSet{}
	for _, v := range p.States {
		names[v.Name] = true
		if !p.hasShape(v.Next, v.Shape...) || v.Shown != 0 {
			return fmt.Errorf("state %q needs a fixed-point map of its own shape %v, and is not shown", v.Name, v.Shape)
		}
	}
	for _, v := range p.Parameters {
		if v.Next != 0 || v.Shown != 0 && !p.has(v.Shown) {
			return fmt.Errorf("parameter %q has a fixed-point map, or is shown as no node", v.Name)
		}
	}
	for _, c := range slices.Concat(p.Equalities, p.Inequalities) {
		if names.add(c.Name) != nil || !p.has(c.Node) {
			return fmt.Errorf("constraint %q needs a name of its own and a node", c.Name)
		}
	}
	if p.Stable != 0 && !p.isSquare(p.Stable) {
		return errors.New("the matrix that must be stable is not square")
	}
	if p.Residuals != 0 && !p.has(p.Residuals) {
		return errors.New("the residuals are no node")
	}
	if l := p.Likelihood; l != nil {
		if !p.has(l.LogProbabilities) || checkNumbers(l.Counts, p.Node(l.LogProbabilities).Shape) != nil || slices.Min(l.Counts) < 0 {
			return errors.New("the likelihood needs a count, at least 0, for each log-probability")
		}
	}
	return nil
}

// StandardErrors is the name in a report that a Likelihood takes.
const StandardErrors = "standard_errors"

func (p *Problem) checkOutputs() error {
	names := nameSet{StandardErrors: p.Likelihood != nil}
	for _, o := range p.Outputs {
		err := names.add(o.Name)
		switch {
		case !p.has(o.Node) || o.Kind < NodeValue || o.Kind > Multipliers:
			err = errors.New("no such node or kind")
		case o.Kind == SpectralRadius && !p.isSquare(o.Node):
			err = errors.New("only a square matrix has a spectral radius")
		case o.Kind == Multipliers && p.Node(o.Node).Op != State:
			err = errors.New("only a state has multipliers")
		}
		if err != nil {
			return fmt.Errorf("output %q: %w", o.Name, err)
		}
	}
	return nil
}

func (p *Problem) checkSampling() error {
	s := p.Sampling
	if s == nil {
		return nil
	}
	m := &s.MDP
	switch {
	case s.Episodes < 1 || s.Episodes > MaxEpisodes:
		return fmt.Errorf("sampling has %d episodes, want 1 to %d", s.Episodes, MaxEpisodes)
	case p.Bound == nil:
		return errors.New("sampling needs a bound, since a noisy gradient never vanishes")
	case !p.hasShape(s.LogPolicy, m.States, m.Actions):
		return fmt.Errorf("sampling needs a log-policy of shape [%d %d]", m.States, m.Actions)
	case !(m.Gamma >= 0 && m.Gamma < 1) || checkNumbers(m.Start, []int{m.States}) != nil:
		return errors.New("the sampled MDP needs a discount in [0, 1) and a start distribution")
	}
	mass := make([]float64, m.States*m.Actions)
	for i, e := range m.Edges {
		if min(e.State, e.Action, e.Next) < 0 || max(e.State, e.Next) >= m.States || e.Action >= m.Actions ||
			!(e.Probability >= 0) || !input.Finite(e.Reward) {
			return fmt.Errorf("edge %d of the sampled MDP is out of range", i)
		}
		mass[e.State*m.Actions+e.Action] += e.Probability
	}
	const slack = 1e-5 // above what the MDP reader lets through
	// A sum of 0 is an action that is not offered.
	if slices.ContainsFunc(mass, func(sum float64) bool { return sum != 0 && math.Abs(sum-1) > slack }) {
		return errors.New("the transitions of the sampled MDP do not sum to 1")
	}
	for actions := range slices.Chunk(mass, m.Actions) {
		if slices.Max(actions) == 0 {
			return errors.New("a state of the sampled MDP offers no action")
		}
	}
	return nil
}
