//go:build unix

package machine

import (
	"math"
	"syscall"
)

// reserved is about the address space that Go's runtime takes before any is used.
const reserved = 3 << 29

func addressSpace() uint64 {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_AS, &limit) != nil {
		return math.MaxUint64
	}
	return max(limit.Cur/8, limit.Cur-min(limit.Cur, reserved))
}
