package report

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	quietTime  = 500 * time.Millisecond
	redrawTime = 100 * time.Millisecond
	barSteps   = 1000
)

// A Progress is a bar on standard error. It shows only on a terminal, and only after half a second.
// It is drawn by the clock, with the seconds so far, so that work with nothing to report is seen to go on.
type Progress struct {
	stop    context.CancelFunc
	drawing sync.WaitGroup

	mu    sync.Mutex
	stage string
	done  float64
}

// StartProgress starts the clock. The bar stays until Stop is called or ctx ends.
func StartProgress(ctx context.Context, stage string) *Progress {
	p := &Progress{stage: stage}
	if ctx, p.stop = context.WithCancel(ctx); term.IsTerminal(int(os.Stderr.Fd())) {
		p.drawing.Go(func() { p.draw(ctx) })
	}
	return p
}

// Set takes the share of a stage that is done.
func (p *Progress) Set(stage string, done float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.stage, p.done = stage, done
}

// Stop removes the bar. It may be called more than once.
func (p *Progress) Stop() {
	p.stop()
	p.drawing.Wait()
}

func (p *Progress) draw(ctx context.Context) {
	began := time.Now()
	wait := func(span time.Duration) bool {
		select {
		case <-time.After(span):
			return true
		case <-ctx.Done():
			return false
		}
	}
	if !wait(quietTime) {
		return
	}
	bar := progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(os.Stderr), progressbar.OptionSetPredictTime(false))
	for going := true; going; going = wait(redrawTime) {
		p.mu.Lock()
		stage, done := p.stage, p.done
		p.mu.Unlock()
		bar.Describe(fmt.Sprintf("%s, %d s", stage, time.Since(began)/time.Second))
		// A full bar would count as finished, and ignore the next stage.
		_ = bar.Set(max(0, min(int(done*barSteps), barSteps-1)))
	}
	_ = bar.Clear()
}
