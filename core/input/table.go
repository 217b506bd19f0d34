package input

// A Table is a CSV file with a header.
type Table struct {
	File    string // as the user named it, for messages
	Lines   []int  // the line of the file that each row came from
	Columns []Column
}

// A Column is one column of a Table.
type Column struct {
	Name    string
	Numbers []float64 // one for each row; NaN where the cell is empty or not a number
	Text    []string  // the cells as written; nil if each is a number or empty
}
