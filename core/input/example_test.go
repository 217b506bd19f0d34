package input_test

import (
	"fmt"

	"github.com/lurie-toolbox/lurie/core/input"
)

func ExampleArrays_Get() {
	file := input.Arrays{File: "plant.json", Entries: []input.Entry{
		{Name: "A", Array: input.Array{Shape: []int{2, 2}, Data: []float64{1, 1, 0, 1}}},
	}}
	a, _ := file.Get("A", input.Any, 2)
	_, err := file.Get("B", a.Shape[0], input.Any)
	fmt.Println(a.Shape, err)
	// Output: [2 2] plant.json: the key "B" is missing
}
