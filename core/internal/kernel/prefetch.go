package kernel

//go:generate go run -C generate ./prefetch -pkg kernel -out ../prefetch_amd64.s -stubs ../prefetch_amd64.go

// prefetchLimit is enough numbers for the processor to notice the stream and go on by itself.
const prefetchLimit = 256

// Prefetch asks for x to be brought into the cache, and does not wait for it.
func Prefetch(x []float64) { prefetch(x[:min(len(x), prefetchLimit)]) }
