package study

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/machine"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
)

// An Answer says how an analysis ended. The four match the exit statuses of a single command.
type Answer string

// The answers.
const (
	Yes     Answer = "yes"
	No      Answer = "no"
	Refused Answer = "refused" // bad input
	Failed  Answer = "failed"  // a plugin or lurie itself
)

// A Finding is an outcome, or the error that came in its place.
type Finding struct {
	Outcome *verb.Outcome
	Err     error
}

// Answer says how the analysis ended.
func (f Finding) Answer() Answer {
	switch {
	case fault.Status(f.Err) == fault.BadInput:
		return Refused
	case f.Err != nil:
		return Failed
	case f.Outcome.Yes():
		return Yes
	}
	return No
}

// Reason says on one line why the answer is not yes: the error, or the first paragraph of the report.
func (f Finding) Reason() string {
	switch {
	case f.Err != nil:
		return strings.Join(strings.Fields(f.Err.Error()), " ")
	case f.Outcome.Yes():
		return ""
	}
	return f.Outcome.Headline()
}

// ballast, which is never touched, makes the heap look larger. Small analyses otherwise start
// a collection every few points, a third of their time. A higher GOGC would swell large ones too.
const ballast = 32 << 20

// A Batch is a number of analyses to run side by side.
type Batch struct {
	Count, Jobs int
	Noun        string // what the progress bar counts
	Analyse     func(ctx context.Context, i int) (*verb.Outcome, error)
	Keep        func(i int, f Finding) error // called from any goroutine, as each ends
}

// Run stops at an error from Keep. What ctx interrupts is not kept.
func (b Batch) Run(ctx context.Context) error {
	defer runtime.KeepAlive(make([]byte, ballast))
	var next, done atomic.Int64
	stage := func(done int64) string { return fmt.Sprintf("%d of %d %s", done, b.Count, b.Noun) }
	progress := report.StartProgress(ctx, stage(0))
	defer progress.Stop()
	b.Jobs = min(b.Jobs, b.Count)
	seats := semaphore.NewWeighted(int64(b.Jobs))
	workers, ctx := errgroup.WithContext(ctx)
	for range b.Jobs {
		workers.Go(func() (err error) {
			defer fault.Recover(&err)
			for i := int(next.Add(1)) - 1; i < b.Count; i = int(next.Add(1)) - 1 {
				f := b.find(ctx, i, seats)
				if ctx.Err() != nil {
					return ctx.Err()
				}
				if err := b.Keep(i, f); err != nil {
					return err
				}
				ended := done.Add(1)
				progress.Set(stage(ended), float64(ended)/float64(b.Count))
			}
			return nil
		})
	}
	return workers.Wait()
}

// find runs an analysis in one of the batch's seats, each of which has an equal share
// of the memory. If the others may be why it gave no answer, it runs again in more.
func (b Batch) find(ctx context.Context, i int, seats *semaphore.Weighted) Finding {
	for taken := 1; ; {
		share := &machine.Share{Parts: taken, Of: b.Jobs}
		switch f := b.attempt(ctx, i, seats, share); {
		case taken == b.Jobs:
			return f
		case f.Answer() == Failed: // a plugin that dies takes all its calls with it; alone, only the guilty one fails again
			taken = b.Jobs
		case f.Answer() == Refused && share.Consulted():
			taken = min(2*taken, b.Jobs)
		default:
			return f
		}
	}
}

func (b Batch) attempt(ctx context.Context, i int, seats *semaphore.Weighted, share *machine.Share) (f Finding) {
	if f.Err = seats.Acquire(ctx, int64(share.Parts)); f.Err == nil {
		defer seats.Release(int64(share.Parts))
		f.Outcome, f.Err = b.Analyse(machine.WithShare(ctx, share), i)
	}
	return f
}
