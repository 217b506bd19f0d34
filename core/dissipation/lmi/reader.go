package lmi

import (
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// A reader gives the vector that each variable of a description stands for.
type reader func(role firstorder.Role, index int) vector

func (read reader) sum(l firstorder.Linear) (sum vector) {
	for _, t := range l {
		sum = sum.plus(t.Coefficient, read(t.Role, t.Index))
	}
	return sum
}

func (read reader) each(rules []firstorder.Linear) []vector {
	vectors := make([]vector, len(rules))
	for k, rule := range rules {
		vectors[k] = read.sum(rule)
	}
	return vectors
}

// reading returns the reader for shared variables and inputs.
func reading(state, inputs []vector) reader {
	return func(role firstorder.Role, k int) vector {
		if role == firstorder.State {
			return state[k]
		}
		return inputs[k]
	}
}
