//go:build !purego

package kernel

func dotPairs(p Pairs, values []float64, columns []int32) (first, second float64) {
	if useAVX2 {
		return dotPairsAVX2(p, values, columns)
	}
	return dotPairsGo(p, values, columns)
}

func addPairs(p Pairs, first, second float64, values []float64, columns []int32) {
	if useAVX2 {
		addPairsAVX2(p, first, second, values, columns)
	} else {
		addPairsGo(p, first, second, values, columns)
	}
}
