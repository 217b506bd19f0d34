// Package input holds the typed values that files become. The host reads a file
// once, and a plugin receives one of these.
package input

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
}
