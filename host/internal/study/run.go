package study

import (
	"context"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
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
	var text strings.Builder
	if f.Err != nil {
		text.WriteString(f.Err.Error())
	} else if !f.Outcome.Yes() {
		var page report.Page
		f.Outcome.Result.Report(&page)
		_, _ = page.WriteTo(&text) // a Builder does not fail
	}
	paragraph, _, _ := strings.Cut(text.String(), "\n\n")
	return strings.Join(strings.Fields(paragraph), " ")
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
	defer b.showProgress(&done)()
	var alone sync.RWMutex
	workers, ctx := errgroup.WithContext(ctx)
	for range min(b.Jobs, b.Count) {
		workers.Go(func() (err error) {
			defer fault.Recover(&err)
			for i := int(next.Add(1)) - 1; i < b.Count; i = int(next.Add(1)) - 1 {
				f := b.attempt(ctx, i, alone.RLocker())
				if f.Answer() == Failed && b.Jobs > 1 {
					// A plugin that dies takes all its calls with it. Alone, only the guilty one fails again.
					f = b.attempt(ctx, i, &alone)
				}
				if ctx.Err() != nil {
					return ctx.Err()
				}
				if err := b.Keep(i, f); err != nil {
					return err
				}
				done.Add(1)
			}
			return nil
		})
	}
	return workers.Wait()
}

// showProgress goes by the clock, so that the bar is there before the first slow analysis ends.
func (b Batch) showProgress(done *atomic.Int64) (stop func()) {
	progress, ticks, stopped := report.NewProgress(), time.Tick(100*time.Millisecond), make(chan struct{})
	go func() {
		for {
			select {
			case <-ticks:
				progress.Set(fmt.Sprintf("%d of %d %s", done.Load(), b.Count, b.Noun), float64(done.Load())/float64(b.Count))
			case stopped <- struct{}{}:
				return
			}
		}
	}()
	return func() {
		<-stopped
		progress.Clear()
	}
}

func (b Batch) attempt(ctx context.Context, i int, turn sync.Locker) (f Finding) {
	turn.Lock()
	defer turn.Unlock()
	if f.Err = ctx.Err(); f.Err == nil {
		f.Outcome, f.Err = b.Analyse(ctx, i)
	}
	return f
}
