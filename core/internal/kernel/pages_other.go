//go:build !linux

package kernel

// Scattered returns n zeros that will be read in no order.
func Scattered[T any](n int) []T { return make([]T, n) }
