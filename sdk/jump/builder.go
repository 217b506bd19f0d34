// Package jump builds the description of a Markov jump linear system.
//
// A temporal-difference method is its update rule, given to [Builder.Learn]:
//
//	return b.Learn(mdp, func(s *jump.Sample) {
//		s.Add(jump.Theta, alpha*s.Rho, s.Error(jump.Theta, jump.Theta), jump.Phi)
//	})
//
// Any other system is a list of modes, given to [Builder.Switch].
package jump

import (
	"errors"

	"github.com/lurie-toolbox/lurie/core/markov"
)

// A Builder collects one system, from one call of Learn or Switch.
type Builder struct {
	system *markov.System
	shared [maxWeights][maxWeights]float64
	blocks int // how many weight vectors have been named
	err    error

	// Edges take their terms and parts from these, to spare an allocation each.
	terms []markov.Term
	parts []markov.Part
}

// NewBuilder returns an empty Builder.
func NewBuilder() *Builder { return &Builder{blocks: 1} }

// Build returns the system, or the first mistake made in describing it.
func (b *Builder) Build() (*markov.System, error) {
	if b.err != nil {
		return nil, b.err
	}
	s := b.system
	if s == nil {
		return nil, errors.New("jump: the method called neither Learn nor Switch")
	}
	s.Blocks = b.blocks
	s.X0 = append(s.X0, make([]float64, max(0, s.Dim()-len(s.X0)))...)[:s.Dim()]
	if b.shared != [maxWeights][maxWeights]float64{} {
		s.Shared = nil
		for _, row := range b.shared[:b.blocks] {
			s.Shared = append(s.Shared, row[:b.blocks]...)
		}
	}
	return s, s.Validate()
}

func (b *Builder) begin(s *markov.System) {
	if b.system != nil {
		b.fail(errors.New("jump: a method calls Learn or Switch only once"))
	}
	b.system = s
}

func (b *Builder) fail(err error) {
	if b.err == nil {
		b.err = err
	}
}

// keep copies items to the end of an arena and returns the copy.
func keep[T any](arena *[]T, items ...T) []T {
	const chunk = 4096
	if cap(*arena)-len(*arena) < len(items) {
		*arena = make([]T, 0, max(chunk, len(items)))
	}
	from := len(*arena)
	*arena = append(*arena, items...)
	return (*arena)[from:len(*arena):len(*arena)]
}

// hub returns the hub that draws a node from law.
func hub(law []float64) markov.Hub {
	var h markov.Hub
	for node, p := range law {
		if p != 0 {
			h.Nodes = append(h.Nodes, node)
			h.Probabilities = append(h.Probabilities, p)
		}
	}
	return h
}
