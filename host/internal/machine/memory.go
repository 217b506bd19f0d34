// Package machine says what this process may use.
package machine

import (
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/pbnjay/memory"
)

// Memory returns the bytes of the machine, or fewer under the cap of a container,
// a Slurm job or ulimit. Past a cap the process would be killed with no message.
func Memory() uint64 { return available() }

var available = sync.OnceValue(func() uint64 {
	bytes := min(memory.TotalMemory(), addressSpace())
	if capped, err := memlimit.FromCgroup(); err == nil {
		bytes = min(bytes, capped)
	}
	return bytes
})
