package kernel

import "unsafe"

//go:generate go run -C generate ./prefetch -pkg kernel -out ../prefetch_amd64.s -stubs ../prefetch_amd64.go

// prefetchLimit is enough entries for the processor to notice the stream and go on by itself.
const prefetchLimit = 256

// Prefetch asks for a row, with its columns if it has any, to be brought into the cache, and does not wait for it.
func Prefetch(values []float64, columns []int32) {
	prefetch(values[:min(len(values), prefetchLimit)], columns[:min(len(columns), prefetchLimit)])
}

// PrefetchEach does the same for x[i], for each index. An empty x is left alone.
func PrefetchEach[T float64 | int](x []T, indices []int) {
	if len(x) > 0 {
		prefetchEach((*byte)(unsafe.Pointer(&x[0])), indices)
	}
}
