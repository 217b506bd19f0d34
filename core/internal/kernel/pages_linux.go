package kernel

import (
	"os"
	"unsafe"

	"golang.org/x/sys/unix"
)

const hugePage = 2 << 20 // bytes

// Scattered returns n zeros that will be read in no order. It asks for huge pages, with
// which far fewer of those reads have to look up an address first.
func Scattered(n int) []float64 {
	x := make([]float64, n)
	if 8*n >= 2*hugePage {
		start, page := unsafe.Pointer(&x[0]), uintptr(os.Getpagesize())
		_ = unix.Madvise(unsafe.Slice((*byte)(start), 8*n)[-uintptr(start)%page:], unix.MADV_HUGEPAGE) // only a hint
	}
	return x
}
