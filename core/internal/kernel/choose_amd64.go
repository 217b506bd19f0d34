//go:build !purego

package kernel

import "golang.org/x/sys/cpu"

// The kernels are called by name, not through a table of functions, so that
// the compiler sees that their arguments do not escape.
var (
	useAVX2   = cpu.X86.HasAVX2 && cpu.X86.HasFMA
	useAVX512 = useAVX2 && cpu.X86.HasAVX512F && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL
)

func dot(x, y []float64) float64 {
	switch {
	case useAVX512:
		return dotAVX512(x, y)
	case useAVX2:
		return dotAVX2(x, y)
	}
	return dotGo(x, y)
}

// shortRow is the longest row for which a product, with one lane in use, beats a call of dot.
func shortRow() int {
	if useAVX2 {
		return 20
	}
	return 0
}

func axpy(alpha float64, x, y []float64) {
	switch {
	case useAVX512:
		axpyAVX512(alpha, x, y)
	case useAVX2:
		axpyAVX2(alpha, x, y)
	default:
		axpyGo(alpha, x, y)
	}
}

func shrink(threshold float64, x []float64) {
	switch {
	case useAVX512:
		shrinkAVX512(threshold, x)
	case useAVX2:
		shrinkAVX2(threshold, x)
	default:
		shrinkGo(threshold, x)
	}
}

func descend(x, d, row, next []float64, keep, cut, kick, turn float64) float64 {
	switch {
	case useAVX512:
		return descendAVX512(x, d, row, next, keep, cut, kick, turn)
	case useAVX2:
		return descendAVX2(x, d, row, next, keep, cut, kick, turn)
	}
	return descendGo(x, d, row, next, keep, cut, kick, turn)
}

func combine(dst, weights []float64, rows [][]float64, from int) {
	switch {
	case useAVX512:
		combineAVX512(dst, weights, rows, from)
	case useAVX2:
		combineAVX2(dst, weights, rows, from)
	default:
		combineGo(dst, weights, rows, from)
	}
}

// multiply cuts C into strips of nearly equal width, each as wide as a kernel allows.
func multiply(m, n, k int, alpha float64, a []float64, aRow, aCol int, b []float64, bRow int, beta float64, c []float64, cRow int) {
	if !useAVX2 || k == 0 {
		multiplyGo(m, n, k, alpha, a, aRow, aCol, b, bRow, beta, c, cRow)
		return
	}
	lanes, widest := 4, 2
	if useAVX512 {
		lanes, widest = 8, 4
	}
	for j, left := 0, (n+lanes-1)/lanes; left > 0; {
		vectors := min(left, widest)
		if left == widest+1 {
			vectors = (left + 1) / 2
		}
		last, b, c := min(lanes, n-j-(vectors-1)*lanes), b[j:], c[j:]
		switch {
		case !useAVX512 && vectors == 1:
			panelAVX2x1(m, k, last, alpha, a, aRow, aCol, b, bRow, beta, c, cRow)
		case !useAVX512:
			panelAVX2x2(m, k, last, alpha, a, aRow, aCol, b, bRow, beta, c, cRow)
		case vectors == 1:
			panelAVX512x1(m, k, last, alpha, a, aRow, aCol, b, bRow, beta, c, cRow)
		case vectors == 2:
			panelAVX512x2(m, k, last, alpha, a, aRow, aCol, b, bRow, beta, c, cRow)
		case vectors == 3:
			panelAVX512x3(m, k, last, alpha, a, aRow, aCol, b, bRow, beta, c, cRow)
		default:
			panelAVX512x4(m, k, last, alpha, a, aRow, aCol, b, bRow, beta, c, cRow)
		}
		j, left = j+vectors*lanes, left-vectors
	}
}
