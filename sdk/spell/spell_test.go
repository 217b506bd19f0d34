package spell_test

import (
	"fmt"

	"github.com/lurie-toolbox/lurie/sdk/spell"
)

func ExampleHint() {
	names := []string{"m", "L", "alpha"}
	for _, typed := range []string{"alhpa", "l", "x", "stepsize"} {
		fmt.Println("unknown " + typed + spell.Hint(typed, names))
	}
	// Output:
	// unknown alhpa; did you mean alpha?
	// unknown l; did you mean L?
	// unknown x
	// unknown stepsize
}
