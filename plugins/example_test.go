package plugins_test

import (
	"context"
	"fmt"
	"log"

	"github.com/lurie-toolbox/lurie/core/dissipation"
	"github.com/lurie-toolbox/lurie/plugins"
	"github.com/lurie-toolbox/lurie/sdk"
)

// An engine runs on a method's description, with no other process.
func Example() {
	saga, _ := plugins.Method("saga")
	d, err := saga.Describe(sdk.Args("n=20", "m=1", "L=10")...)
	if err != nil {
		log.Fatal(err)
	}
	theorem, err := dissipation.Certify(context.Background(), d.FirstOrder, dissipation.Settings{})
	if err != nil || theorem == nil {
		log.Fatal("no certificate: ", err)
	}
	fmt.Printf("%.4f\n", theorem.Gap.Float64())
	// Output: 0.0228
}
