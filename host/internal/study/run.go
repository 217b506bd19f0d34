package study

import (
	"context"
	"strings"
	"sync"
	"sync/atomic"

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

// A Batch is a number of analyses to run side by side.
type Batch struct {
	Count, Jobs int
	Stage       string // names the progress bar
	Analyse     func(ctx context.Context, i int) (*verb.Outcome, error)
	Keep        func(i int, f Finding) error // called from any goroutine, as each ends
}

// Run stops at an error from Keep. What ctx interrupts is not kept.
func (b Batch) Run(ctx context.Context) error {
	progress := report.NewProgress()
	defer progress.Clear()
	var next, done atomic.Int64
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
				progress.Set(b.Stage, float64(done.Add(1))/float64(b.Count))
			}
			return nil
		})
	}
	return workers.Wait()
}

func (b Batch) attempt(ctx context.Context, i int, turn sync.Locker) (f Finding) {
	turn.Lock()
	defer turn.Unlock()
	if f.Err = ctx.Err(); f.Err == nil {
		f.Outcome, f.Err = b.Analyse(ctx, i)
	}
	return f
}
