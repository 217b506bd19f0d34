package figure

import (
	"errors"
	"io"
)

// CheckFormat refuses a file extension that Draw does not know.
func CheckFormat(string) error { return errors.ErrUnsupported }

// Draw renders figures as the panels of one picture, in the format of a file extension.
func Draw(io.Writer, string, []Figure) error { return errors.ErrUnsupported }

// WriteCSV writes the numbers of figures.
func WriteCSV(io.Writer, []Figure) error { return errors.ErrUnsupported }
