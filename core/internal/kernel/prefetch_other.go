//go:build !amd64 || purego

package kernel

func prefetch([]float64, []int32) {}

func prefetchEach(*byte, []int) {}
