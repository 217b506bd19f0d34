package report

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	quietTime = 500 * time.Millisecond
	barSteps  = 1000
)

// A Progress is a bar on standard error. It shows only on a terminal, and only after half a second.
type Progress struct {
	from     time.Time
	terminal bool

	mu    sync.Mutex
	bar   *progressbar.ProgressBar
	stage string
}

// NewProgress starts the clock.
func NewProgress() *Progress {
	return &Progress{from: time.Now().Add(quietTime), terminal: term.IsTerminal(int(os.Stderr.Fd()))}
}

// Set takes the share of a stage that is done.
func (p *Progress) Set(stage string, done float64) {
	if !p.terminal || time.Now().Before(p.from) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar == nil {
		p.bar = progressbar.NewOptions(barSteps, progressbar.OptionSetWriter(os.Stderr),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetPredictTime(false))
	}
	if stage != p.stage {
		p.stage = stage
		p.bar.Describe(stage)
	}
	// A full bar would count as finished, and ignore the next stage.
	_ = p.bar.Set(max(0, min(int(done*barSteps), barSteps-1)))
}

// Clear removes the bar.
func (p *Progress) Clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
}
