package lmi

import (
	"fmt"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

const (
	// maxWork bounds the estimate of the word operations that building a system
	// takes: some ten seconds.
	maxWork = 1e8
	// maxVisited bounds the points of one inequality, whose pairs are unknowns.
	maxVisited = 40
	// wordCost is the length in bits at which arithmetic costs twice its overhead.
	wordCost = 512
)

// checkSize refuses a method whose system would take too long to build, before
// any arithmetic is done on it.
func checkSize(m *firstorder.Method, shape Shape) error {
	var shared exact.Scale
	if !includeShared(&shared, m) {
		return tooLarge("its numbers have no common denominator of reasonable length")
	}
	variables := float64(len(m.States) + 2*len(m.Tables) + 3)
	var work, longest float64
	for _, step := range m.Steps {
		scale, terms := shared, 0.0
		for _, mode := range step.Modes {
			rules := slices.Concat(mode.States, mode.Own, mode.Others)
			if scale.Include(mode.Probability); !include(&scale, rules...) {
				return tooLarge("its coefficients have no common denominator of reasonable length")
			}
			terms += square(float64(len(slices.Concat(rules...))))
		}
		visited := 1 + len(m.Points)*(1+len(step.Modes))
		switch {
		case m.Has(firstorder.Component):
			visited = 2 * len(m.Points)
		case m.Plain():
			terms = square(square(variables))
		}
		if visited > maxVisited {
			return tooLarge(fmt.Sprintf("a step visits up to %d points, and the limit is %d", visited, maxVisited))
		}
		length := float64(scale.Bits()) / wordCost
		longest = max(longest, length)
		work += (terms + square(float64(visited)*(variables+float64(len(m.Inputs))))) * (1 + square(length))
	}
	for _, supply := range m.Supplies {
		for _, p := range supply.Products {
			work += square(float64(len(p.Left)+len(p.Right))+variables) * (1 + square(longest)) * float64(len(m.Steps))
		}
	}
	if shape.PerStep {
		if work *= float64(m.Epoch.Length); m.Epoch.Length > firstorder.MaxHorizon {
			return tooLarge(fmt.Sprintf("with a storage per step, an epoch can have at most %d steps", firstorder.MaxHorizon))
		}
	}
	// Elimination makes numbers longer by up to the number of variables.
	if work += square(square(variables) * longest); work > maxWork {
		return tooLarge("it has too many variables, steps or digits")
	}
	return nil
}

func square(x float64) float64 { return x * x }

func tooLarge(why string) error {
	return &firstorder.RuleError{Reason: "the method is too large to certify: " + why}
}

// maxScale is the most bits that one step's numbers may need as integers.
const maxScale = 4 * firstorder.MaxBits

func include(scale *exact.Scale, sums ...firstorder.Linear) bool {
	for _, sum := range sums {
		for _, t := range sum {
			if scale.Include(t.Coefficient); scale.Bits() > maxScale {
				return false
			}
		}
	}
	return true
}

// includeShared includes the numbers that belong to no one step.
func includeShared(scale *exact.Scale, m *firstorder.Method) bool {
	c := m.Class
	numbers := exact.Vector{c.L, c.LeastG, c.LeastF, c.Regulariser, c.N}
	for _, f := range c.Components {
		numbers = append(numbers, f.Least, f.L)
	}
	for _, in := range m.Inputs {
		numbers = append(numbers, in.Relative, in.Absolute)
	}
	sums := []firstorder.Linear{m.Output}
	for _, p := range m.Points {
		sums = append(sums, p.At)
	}
	for _, supply := range m.Supplies {
		numbers = append(numbers, supply.Bound)
		for _, p := range supply.Products {
			sums = append(sums, p.Left, p.Right)
		}
	}
	if m.Epoch != nil {
		sums = slices.Concat(sums, m.Epoch.Keep, m.Epoch.Restart)
		if m.Epoch.Average != nil {
			sums = append(sums, m.Epoch.Average.Of)
		}
	}
	return include(scale, append(sums, firstorder.Combination(firstorder.State, numbers))...)
}
