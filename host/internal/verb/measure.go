package verb

import "io"

// A Measure is a number in a verb's result that is worth plotting against a parameter.
// A sweep draws from its file, so a Measure holds the paths that head the columns
// there. They come from the result's own fields, through report.Paths.
type Measure struct {
	Field string // its path, with dots: "steady.mse"
	Label string // for an axis
	Per   string // if set, the path of a word that completes the label: "iteration"

	// Why, if set, is the path of a word that says why there is no value, and Lacking is the word otherwise: "unstable".
	Why, Lacking string

	// Beside, if set, is the path of a reference to draw with it, and BesideLabel its name in a legend.
	Beside, BesideLabel string
}

// A Tabular result writes its own rows for --csv, in place of the numbers of its figures.
type Tabular interface {
	WriteCSV(io.Writer) error
}
