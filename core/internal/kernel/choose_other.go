//go:build !amd64 || purego

package kernel

func dot(x, y []float64) float64 { return dotGo(x, y) }

func shortRow() int { return 0 }

func axpy(alpha float64, x, y []float64) { axpyGo(alpha, x, y) }

func shrink(threshold float64, x []float64) { shrinkGo(threshold, x) }

var descend = descendGo

func combine(dst, weights []float64, rows [][]float64, from int) { combineGo(dst, weights, rows, from) }

func multiply(m, n, k int, alpha float64, a []float64, aRow, aCol int, b []float64, bRow int, beta float64, c []float64, cRow int) {
	multiplyGo(m, n, k, alpha, a, aRow, aCol, b, bRow, beta, c, cRow)
}
