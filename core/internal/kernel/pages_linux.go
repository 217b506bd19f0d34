package kernel

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20 // bytes

// Scattered returns n zeros that will be read in no order. It asks for huge pages, with
// which far fewer of those reads have to look up an address first.
func Scattered[T any](n int) []T {
	x := make([]T, n)
	if bytes := n * int(unsafe.Sizeof(x[0])); bytes >= 2*hugePage {
		start, page := unsafe.Pointer(&x[0]), uintptr(os.Getpagesize())
		_ = unix.Madvise(unsafe.Slice((*byte)(start), bytes)[-uintptr(start)%page:], unix.MADV_HUGEPAGE) // only a hint
	}
	return x
}
