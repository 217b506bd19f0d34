// Package parallel spreads a loop over the cores.
package parallel

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// For calls body on [0, grain), [grain, 2·grain), ... up to n, in any order and
// on all cores. The pieces depend only on n and grain, so a sum kept by piece and
// added up in order is the same on any machine. A panic in body is raised again in the caller.
func For(n, grain int, body func(from, to int)) {
	workers := min(runtime.GOMAXPROCS(0), (n+grain-1)/grain)
	if workers <= 1 {
		for from := 0; from < n; from += grain {
			body(from, min(from+grain, n))
		}
		return
	}
	var (
		next    atomic.Int64
		failure atomic.Pointer[any]
		group   sync.WaitGroup
	)
	work := func() {
		defer func() {
			if cause := recover(); cause != nil {
				failure.CompareAndSwap(nil, &cause)
			}
		}()
		for failure.Load() == nil {
			from := int(next.Add(int64(grain))) - grain
			if from >= n {
				return
			}
			body(from, min(from+grain, n))
		}
	}
	for range workers - 1 {
		group.Go(work)
	}
	work()
	group.Wait()
	if cause := failure.Load(); cause != nil {
		panic(*cause)
	}
}
