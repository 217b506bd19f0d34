//go:build !linux

package kernel

// Scattered returns n zeros that will be read in no order.
func Scattered(n int) []float64 { return make([]float64, n) }
