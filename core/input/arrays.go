// Package input holds the typed values that files become. The host reads a file
// once, and a plugin receives one of these.
package input

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// An Array is a dense array of numbers in row-major order. A scalar has no
// Shape and one number; an absent array has neither.
type Array struct {
	Shape []int
	Data  []float64
}

// Arrays is a file of named arrays: a JSON object or a NumPy .npz archive.
type Arrays struct {
	File    string // as the user named it, for messages
	Entries []Entry
}

// An Entry is one key of an Arrays file. It holds an Array or, if that is absent, Text.
type Entry struct {
	Name  string
	Array Array
	Text  string
	// Boolean says that the file wrote the array as true and false. Only the host knows it.
	Boolean bool
}

// Any stands for a length that [Arrays.Get] should not check.
const Any = -1

// Find returns the entry with the given name.
func (a *Arrays) Find(name string) (Entry, bool) {
	i := slices.IndexFunc(a.Entries, func(e Entry) bool { return e.Name == name })
	if i < 0 {
		return Entry{}, false
	}
	return a.Entries[i], true
}

// Has reports whether the file has the key.
func (a *Arrays) Has(name string) bool {
	_, ok := a.Find(name)
	return ok
}

// Get returns the array under a key, which must have the given shape. No shape
// asks for one number, and [Any] stands for any length but 0. A number or a
// vector also serves with axes of length 1 added or dropped, since MATLAB and R
// write a matrix of one row or column as a vector, and a 1 × 1 matrix as a number.
func (a *Arrays) Get(name string, shape ...int) (Array, error) {
	entry, ok := a.Find(name)
	if !ok {
		return Array{}, fmt.Errorf("%s: the key %q is missing", a.File, name)
	}
	array := entry.Array
	if array.Shape == nil && array.Data == nil {
		return Array{}, fmt.Errorf("%s: %s must be %s, not the text %.30q", a.File, name, shapeName(shape), entry.Text)
	}
	if isVector := len(array.Data) == 1 || slices.Contains(array.Shape, len(array.Data)); isVector && len(array.Shape) != len(shape) {
		array.Shape = vectorShape(len(array.Data), shape)
	}
	fits := slices.EqualFunc(array.Shape, shape, func(got, want int) bool { return got == want || want == Any && got > 0 })
	if !fits || len(shape) == 0 && len(array.Data) != 1 {
		return Array{}, fmt.Errorf("%s: %s must be %s, not %s", a.File, name, shapeName(shape), shapeName(entry.Array.Shape))
	}
	return array, nil
}

// vectorShape lays a vector along the axis that wants its length, or else along the first that takes any.
func vectorShape(length int, wanted []int) []int {
	if len(wanted) == 0 {
		return nil
	}
	axis := slices.Index(wanted, length)
	if axis < 0 {
		axis = max(0, slices.Index(wanted, Any))
	}
	shape := slices.Repeat([]int{1}, len(wanted))
	shape[axis] = length
	return shape
}

// Only returns an error if the file has a key that is not among the known ones.
func (a *Arrays) Only(known ...string) error {
	for _, entry := range a.Entries {
		if !slices.Contains(known, entry.Name) {
			return fmt.Errorf("%s: unknown key %.40q; the keys are %s", a.File, entry.Name, strings.Join(known, ", "))
		}
	}
	return nil
}

// Place returns the indices of Data[k], such as "[2][0]".
func (a Array) Place(k int) string {
	index := make([]int, len(a.Shape))
	for axis, length := range slices.Backward(a.Shape) {
		index[axis], k = k%length, k/length
	}
	return Brackets(index)
}

// Brackets writes a shape or an index as messages do: "[3][any]".
func Brackets(numbers []int) string {
	var text strings.Builder
	for _, n := range numbers {
		if n == Any {
			text.WriteString("[any]")
		} else {
			fmt.Fprintf(&text, "[%d]", n)
		}
	}
	return text.String()
}

func shapeName(shape []int) string {
	if len(shape) == 0 {
		return "one number"
	}
	return "an array of shape " + Brackets(shape)
}

// Finite reports whether x holds no infinity and no NaN. It serves the descriptions, which every
// plugin links, and which therefore keep clear of the engines' kernels and linear algebra.
func Finite(x ...float64) bool {
	return !slices.ContainsFunc(x, func(x float64) bool { return !(math.Abs(x) <= math.MaxFloat64) })
}
