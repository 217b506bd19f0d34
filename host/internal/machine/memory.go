// Package machine says how much memory this process may use, and keeps it within that.
package machine

import (
	"context"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"sync/atomic"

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

// A Share is the part of Memory that one of several analyses may take while the others run.
type Share struct {
	Parts, Of int
	consulted atomic.Bool
}

type shareKey struct{}

// WithShare returns the context for an analysis that has only a share.
func WithShare(ctx context.Context, s *Share) context.Context {
	return context.WithValue(ctx, shareKey{}, s)
}

// ShareIn returns the share of the analysis that runs under ctx, which is everything if it runs alone.
func ShareIn(ctx context.Context) *Share {
	if s, found := ctx.Value(shareKey{}).(*Share); found {
		return s
	}
	return &Share{Parts: 1, Of: 1}
}

// Bytes returns the size of the share, for an analysis that is about to fill it.
func (s *Share) Bytes() uint64 {
	if !s.consulted.Swap(true) && s.Of > 1 {
		reclaim()
	}
	return Memory() / uint64(s.Of) * uint64(s.Parts)
}

// Consulted reports whether Bytes was called. If not, a larger share would change nothing.
func (s *Share) Consulted() bool { return s.consulted.Load() }

// reclaim frees what earlier analyses left behind, if that may be much. Left to
// itself, the collector would start only after the next large allocation.
func reclaim() {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	if metrics.Read(heap); heap[0].Value.Uint64() > Memory()/4 {
		runtime.GC()
	}
}

// TuneCollector sets up the garbage collector for a command, which must keep the result alive.
func TuneCollector() (ballast []byte) {
	// Near the limit the collector works harder, where it would let the heap double.
	debug.SetMemoryLimit(min(debug.SetMemoryLimit(-1), int64(Memory()/10*9)))
	// Memory that is never touched costs nothing, and makes collections rarer while the heap is small.
	// The first is put off until 16 MB, or the ballast itself would start it. A short command then has none.
	const size, firstPercent = 6 << 20, 400
	runtime.AddCleanup(new(*byte), func(usual int) { debug.SetGCPercent(usual) }, debug.SetGCPercent(firstPercent))
	return make([]byte, size)
}
