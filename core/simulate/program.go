package simulate

import (
	"errors"
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/core/regression"
)

// A program is a method as weighted sums of a machine's registers, each a vector.
type program struct {
	method  *firstorder.Method
	problem *regression.Problem
	ridge   float64 // the penalty inside each term

	// Where each kind of register starts. The shared variables come first.
	means, owns, commons, inputs, points, average, registers int

	at          []int // the register that holds each point
	located     []sum // each point, unless it is a register itself
	steps       []step
	output      sum
	earlyOutput sum // of an epoch that ends now
	averaged    sum
	restart     []assignment
	drift       *drift // nil if the rows j ≠ i stay
	timeStep    float64
	theta       float64 // by which the weights of the average grow
}

// A sum is Σ weights·registers, plus a multiple of the row aᵢ for each sampled gradient in it.
type sum struct {
	registers []int
	weights   []float64
	samples   []sample
}

type sample struct {
	input  int
	weight float64
}

type assignment struct {
	to    int
	value sum
}

type step struct {
	law   law
	modes []mode
}

type mode struct {
	reads []int // the inputs that it needs, with errors last
	sets  []assignment
}

func compile(m *firstorder.Method, problem *regression.Problem) (*program, error) {
	n, tables := problem.Rows.Count, len(m.Tables)
	if tables > 0 && m.Class.N.Int64() != int64(n) || m.Has(firstorder.Component) && len(m.Class.Components) != n {
		return nil, fmt.Errorf("the method is described for %s terms, but the data have %d rows", m.Class.N, n)
	}
	p := &program{method: m, problem: problem, ridge: problem.Lambda - m.Class.Regulariser.Float64(), means: len(m.States)}
	p.owns, p.commons, p.inputs = p.means+tables, p.means+2*tables, p.means+3*tables
	p.points = p.inputs + len(m.Inputs)
	p.average = p.points + len(m.Points)
	p.registers = p.average + 1
	for q, point := range m.Points {
		at, located := p.points+q, p.sum(point.At)
		if len(located.weights) == 1 && located.weights[0] == 1 {
			at = located.registers[0]
		}
		p.at, p.located = append(p.at, at), append(p.located, located)
	}
	p.output = p.sum(m.Output)
	var err error
	if p.drift, err = newDrift(m); err != nil {
		return nil, err
	}
	for _, s := range m.Steps {
		if err := p.addStep(s); err != nil {
			return nil, err
		}
	}
	switch m.Schedule {
	case firstorder.Epochs:
		return p, p.addEpoch(m.Epoch)
	case firstorder.Flow:
		return p, p.chooseTimeStep()
	}
	return p, nil
}

var errModes = errors.New("the probabilities of the modes must be positive and sum to 1")

func (p *program) addStep(s firstorder.Step) error {
	var total exact.Number
	var probabilities []float64
	var modes []mode
	for _, given := range s.Modes {
		if given.Probability.Sign() <= 0 {
			return errModes
		}
		total, probabilities = total.Add(given.Probability), append(probabilities, given.Probability.Float64())
		modes = append(modes, p.mode(given))
	}
	if !total.Equal(exact.Int(1)) {
		return errModes
	}
	p.steps = append(p.steps, step{newLaw(probabilities), modes})
	return nil
}

func (p *program) addEpoch(e *firstorder.Epoch) error {
	if e.Average != nil {
		if e.Average.Theta.Sign() <= 0 {
			return errors.New("the weights of the average must be positive")
		}
		p.averaged, p.theta = p.sum(e.Average.Of), e.Average.Theta.Float64()
	}
	ends := e.Ends()
	for k, end := range ends {
		p.restart = append(p.restart, assignment{k, p.sum(end)})
	}
	p.earlyOutput = p.sum(p.method.Output.Substitute(func(role firstorder.Role, k int) firstorder.Linear {
		if role == firstorder.State {
			return ends[k]
		}
		return firstorder.Variable(role, k)
	}))
	return nil
}

// common is a role of this package's own: the part that all rows of a table share.
const common firstorder.Role = "common"

func (p *program) mode(given firstorder.Mode) (result mode) {
	var read firstorder.Linear
	set := func(role firstorder.Role, k int, next firstorder.Linear) {
		if p.method.Schedule == firstorder.Flow || !next.Equal(firstorder.Variable(role, k)) {
			result.sets, read = append(result.sets, assignment{p.register(role, k), p.sum(next)}), append(read, next...)
		}
	}
	for k, next := range given.States {
		set(firstorder.State, k, next)
	}
	for t, others := range given.Others {
		// Where a rule reads ∇f_j, its input's register holds their mean.
		set(firstorder.Mean, t, given.NextMean(t, p.method.Class.N))
		set(common, t, others.Recast(common, ""))
		set(firstorder.Own, t, given.Own[t])
	}
	var errorInputs []int
	for k, in := range p.method.Inputs {
		if in.Kind == firstorder.Error && slices.ContainsFunc(read, reading(k)) {
			errorInputs, read = append(errorInputs, k), append(read, firstorder.Variable(firstorder.Read, in.Of)...)
		}
	}
	for k, in := range p.method.Inputs {
		if in.Kind != firstorder.Error && slices.ContainsFunc(read, reading(k)) {
			result.reads = append(result.reads, k)
		}
	}
	result.reads = append(result.reads, errorInputs...)
	return result
}

func reading(input int) func(firstorder.Term) bool {
	return func(t firstorder.Term) bool {
		return t.Index == input && (t.Role == firstorder.Read || t.Role == firstorder.OtherRead)
	}
}

func (p *program) register(role firstorder.Role, k int) int {
	switch role {
	case firstorder.Mean:
		return p.means + k
	case firstorder.Own:
		return p.owns + k
	case common:
		return p.commons + k
	case firstorder.Read, firstorder.OtherRead:
		return p.inputs + k
	case firstorder.Averaged:
		return p.average
	}
	return k
}

func (p *program) sum(l firstorder.Linear) (s sum) {
	for _, t := range l {
		register, weight := p.register(t.Role, t.Index), t.Coefficient.Float64()
		if t.Role == firstorder.Read && p.method.Inputs[t.Index].Kind == firstorder.Sample {
			s.samples = append(s.samples, sample{t.Index, weight})
			register, weight = p.at[p.method.Inputs[t.Index].Point], weight*p.ridge
		}
		if k := slices.Index(s.registers, register); k >= 0 {
			s.weights[k] += weight
		} else if weight != 0 {
			s.registers, s.weights = append(s.registers, register), append(s.weights, weight)
		}
	}
	return s
}
