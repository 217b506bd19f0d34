// Package spell finds what a mistyped name was meant to be.
package spell

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// Hint returns "; did you mean NAME?" for the one of names nearest to typed, or
// nothing if none is near.
func Hint(typed string, names []string) string {
	const longest = 100 // the distance takes time in the product of the lengths
	if len(typed) > longest {
		return ""
	}
	nearest, least := "", min(len(typed), 3+len(typed)/8)
	for _, name := range names {
		if d := levenshtein.ComputeDistance(strings.ToLower(typed), strings.ToLower(name)); d < least {
			nearest, least = name, d
		}
	}
	if nearest == "" {
		return ""
	}
	return fmt.Sprintf("; did you mean %s?", nearest)
}
