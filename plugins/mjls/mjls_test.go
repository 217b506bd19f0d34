package mjls

import (
	"testing"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/sdktest"
)

func TestPlugin(t *testing.T) {
	sdktest.Run(t, Plugin, sdk.Arg{Name: "system", Text: "two.json", Arrays: &input.Arrays{Entries: []input.Entry{
		{Name: "P", Array: input.Array{Shape: []int{2, 2}, Data: []float64{0.1, 0.9, 1, 0}}},
		{Name: "H", Array: input.Array{Shape: []int{2, 1, 1}, Data: []float64{2, 0.25}}},
	}}})
}
