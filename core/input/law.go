package input

import (
	"fmt"
	"math"
)

// lawTolerance accepts probabilities that were typed to six or seven digits.
// The slack keeps a sum of 0.999999 from failing by its rounding.
const lawTolerance = 1e-6 * (1 + 1e-9)

// Normalise rescales a probability distribution to sum to 1. If it is not one,
// the error reads on from the distribution's name: " sums to 0.9, not 1".
func Normalise(law []float64) error {
	sum := 0.0
	for i, p := range law {
		if p < 0 {
			return fmt.Errorf("[%d] is a negative probability, %g", i, p)
		}
		sum += p
	}
	if !(math.Abs(sum-1) <= lawTolerance) {
		return fmt.Errorf(" sums to %.9g, not 1", sum)
	}
	for i := range law {
		law[i] /= sum
	}
	return nil
}
