// Package figure holds curves as plain data, and draws them.
package figure

// A Figure is one panel: curves, or a heat map.
type Figure struct {
	Title  string
	X, Y   Axis
	Series []Series
	Grid   *Grid
}

// An Axis is labelled, and linear or logarithmic.
type Axis struct {
	Label string
	Log   bool // points that are not positive are left out of the picture

	// Names, if set, make it an axis of categories, which lie at 0, 1, 2, ...
	Names []string
}

// A Series is a named curve. A point that is not finite leaves a gap.
type Series struct {
	Name      string
	X, Y      []float64
	Low, High []float64 // a band around Y, if not nil
	Dashed    bool      // for a bound or a reference
	Paired    bool      // it takes the colour of the series before it
	Points    bool      // marks with no line between them
}

// A Grid is a heat map with Values[i][j] at (X[j], Y[i]).
type Grid struct {
	Z      Axis
	X, Y   []float64
	Values [][]float64
}
