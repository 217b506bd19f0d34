package markov

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/lurie-toolbox/lurie/core/input"
)

// Limits on a description, far above what any engine can run.
const (
	MaxBlocks = 16
	MaxWidth  = 1 << 20
)

// sumTolerance allows for the rounding of products of probabilities, and nothing more.
const sumTolerance = 1e-9

// Validate reports the first way in which s is malformed. Engines trust a system that passes.
func (s *System) Validate() error {
	for _, check := range []func() error{s.checkShapes, s.checkHubs, s.checkEdges, s.checkMemory, s.checkTarget} {
		if err := check(); err != nil {
			return fmt.Errorf("jump system: %w", err)
		}
	}
	return nil
}

func (s *System) checkShapes() error {
	switch {
	case s.Blocks < 1 || s.Blocks > MaxBlocks || s.Width < 1 || s.Width > MaxWidth:
		return fmt.Errorf("x has %d blocks of %d numbers; the ranges are 1 to %d and 1 to %d", s.Blocks, s.Width, MaxBlocks, MaxWidth)
	case len(s.X0) != s.Dim():
		return fmt.Errorf("x0 has %d numbers, not %d", len(s.X0), s.Dim())
	case len(s.Shared) != 0 && len(s.Shared) != s.Blocks*s.Blocks:
		return fmt.Errorf("the shared matrix has %d numbers, not %d", len(s.Shared), s.Blocks*s.Blocks)
	case len(s.Vectors)%s.Width != 0:
		return fmt.Errorf("the pool of %d numbers is not made of vectors of %d", len(s.Vectors), s.Width)
	case !input.Finite(s.X0...) || !input.Finite(s.Shared...) || !input.Finite(s.Vectors...):
		return errors.New("x0, the shared matrix or a vector is not finite")
	case !isLaw(s.Start):
		return errors.New("the start is not a probability distribution")
	}
	return nil
}

func (s *System) checkHubs() error {
	for h, hub := range s.Hubs {
		if len(hub.Nodes) != len(hub.Probabilities) || !isLaw(hub.Probabilities) {
			return fmt.Errorf("hub %d is not a probability distribution", h)
		}
		if slices.Min(hub.Nodes) < 0 || slices.Max(hub.Nodes) >= s.Nodes() {
			return fmt.Errorf("hub %d leads to a node that does not exist", h)
		}
	}
	return nil
}

func (s *System) checkEdges() error {
	out := make([]float64, s.Nodes())
	previous := 0
	for i, e := range s.Edges {
		switch {
		case e.From < previous || e.From >= s.Nodes():
			return fmt.Errorf("edge %d is out of order or leaves a node that does not exist", i)
		case e.To < 0 || e.To >= s.Nodes()+len(s.Hubs):
			return fmt.Errorf("edge %d leads to a node that does not exist", i)
		case !(e.Probability >= 0):
			return fmt.Errorf("edge %d has probability %g", i, e.Probability)
		}
		for _, term := range e.Terms {
			if !input.Finite(term.C) || !s.validParts(term.U) || !s.validParts(term.V) {
				return fmt.Errorf("edge %d has a term that is not finite or names a block or vector that does not exist", i)
			}
		}
		previous = e.From
		out[e.From] += e.Probability
	}
	for node, sum := range out {
		if math.Abs(sum-1) > sumTolerance {
			return fmt.Errorf("the probabilities out of node %d sum to %g", node, sum)
		}
	}
	return nil
}

func (s *System) checkMemory() error {
	if len(s.StepSizes) > s.Blocks {
		return fmt.Errorf("%d step sizes are named for %d blocks", len(s.StepSizes), s.Blocks)
	}
	for i, e := range s.Edges {
		if t := e.Trace; t != nil && (!s.Centre || !s.hasVector(int(t.Vector)) || !input.Finite(t.Decay+t.Gain+t.Emphasis+t.Follow) || min(t.Decay, t.Follow) < 0) {
			return fmt.Errorf("the trace on edge %d is not a learner's, is not finite, decays by a negative factor or names no vector", i)
		}
		for _, c := range e.Copies {
			if min(c.To, c.From) < 0 || max(c.To, c.From) >= s.Blocks || len(s.Shared) > 0 {
				return fmt.Errorf("edge %d copies a block that does not exist, or the system has a shared step as well", i)
			}
		}
		for _, term := range e.Terms {
			inU, inV := slices.ContainsFunc(term.U, Part.IsTrace), slices.ContainsFunc(term.V, Part.IsTrace)
			if inU && inV || (inU || inV) && e.Trace == nil {
				return fmt.Errorf("edge %d has a term that is quadratic in the trace, or reads a trace that it does not set", i)
			}
		}
	}
	return nil
}

func (s *System) validParts(parts []Part) bool {
	for _, p := range parts {
		if p.Block < 0 || int(p.Block) >= s.Blocks || !p.IsTrace() && !s.hasVector(int(p.Vector)) || !input.Finite(p.Scale) {
			return false
		}
	}
	return true
}

func (s *System) hasVector(i int) bool { return i >= 0 && i < len(s.Vectors)/s.Width }

func (s *System) checkTarget() error {
	t := s.Target
	switch {
	case t == nil:
		return nil
	case !(t.Discount >= 0 && t.Discount <= 1):
		return fmt.Errorf("the target's discount is %g", t.Discount)
	case len(t.Features) != s.Nodes() || !s.hasVector(slices.Min(t.Features)) || !s.hasVector(slices.Max(t.Features)):
		return errors.New("the target needs a feature vector for each node")
	case len(t.States) > 0 && (len(t.States) <= slices.Max(t.Features) || !s.hasVector(len(t.States)-1)) || len(t.Actions) > 0 && len(t.Actions) != len(t.States):
		return errors.New("the target's states and actions do not match its feature vectors")
	case len(t.Ratios) != len(s.Edges) || len(t.Rewards) != len(s.Edges):
		return errors.New("the target needs a ratio and a reward for each edge")
	case !input.Finite(t.Ratios...) || !input.Finite(t.Rewards...) || slices.Min(t.Ratios) < 0:
		return errors.New("a ratio or reward of the target is not finite, or a ratio is negative")
	}
	out := make([]float64, s.Nodes())
	for i, e := range s.Edges {
		out[e.From] += t.Ratios[i] * e.Probability
	}
	if slices.Min(out) < 1-sumTolerance || slices.Max(out) > 1+sumTolerance {
		return errors.New("the target's ratios do not turn each node's edges into a probability distribution")
	}
	return nil
}

func isLaw(p []float64) bool {
	sum := 0.0
	for _, x := range p {
		if x < 0 {
			return false
		}
		sum += x
	}
	return math.Abs(sum-1) <= sumTolerance
}
