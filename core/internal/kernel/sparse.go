package kernel

// SparseDot returns the product of a sparse row with x.
func SparseDot(values []float64, columns []int32, x []float64) (sum float64) {
	values = values[:len(columns)]
	for k, j := range columns {
		sum += values[k] * x[j]
	}
	return sum
}

// SparseAxpy adds alpha times a sparse row to y.
func SparseAxpy(alpha float64, values []float64, columns []int32, y []float64) {
	values = values[:len(columns)]
	for k, j := range columns {
		y[j] += alpha * values[k]
	}
}

// Pairs are two vectors side by side, so that a sparse row finds both its numbers for a column
// in one load. Their kernels do not check that the columns are in range.
type Pairs [][2]float64

// Dot returns the products of a sparse row with both vectors.
func (p Pairs) Dot(values []float64, columns []int32) (first, second float64) {
	return dotPairs(p, values[:len(columns)], columns)
}

// Add adds a multiple of a sparse row to each vector.
func (p Pairs) Add(first, second float64, values []float64, columns []int32) {
	addPairs(p, first, second, values[:len(columns)], columns)
}

func dotPairsGo(p Pairs, values []float64, columns []int32) (first, second float64) {
	values = values[:len(columns)]
	for k, j := range columns {
		pair := &p[j]
		first += values[k] * pair[0]
		second += values[k] * pair[1]
	}
	return first, second
}

func addPairsGo(p Pairs, first, second float64, values []float64, columns []int32) {
	values = values[:len(columns)]
	for k, j := range columns {
		pair, a := &p[j], values[k]
		pair[0] += first * a
		pair[1] += second * a
	}
}
