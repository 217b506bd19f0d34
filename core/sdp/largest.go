package sdp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
)

// A Search is the interval in which Largest looks for γ.
type Search struct {
	// Low must be feasible for there to be an answer. It may be zero or negative.
	Low, High float64
	// Tolerance is the relative error in γ at which to stop. Zero stands for 1e-6.
	Tolerance float64
	// Start is the result of a problem of the same shape with nearby
	// coefficients. It may be nil, and only affects the speed.
	Start *Result
}

const (
	searchTolerance = 1e-6
	// blur is the noise at which a pencil is rebased: steps still have three good digits.
	blur = 1e-3
	// maxRebases bounds how often that happens along one search.
	maxRebases = 6
)

// Largest finds the largest γ in the interval at which some x makes every block
// positive definite. The problem must have no constants, and the feasible γ
// must form an interval that holds Low. If Low is not feasible, the status is
// PrimalInfeasible and there are no points.
func Largest(ctx context.Context, p *Problem, search Search) (Result, error) {
	if !finite(search.Low) || !finite(search.High) || search.Low > search.High {
		return Result{}, fmt.Errorf("[%g, %g] is not a finite interval", search.Low, search.High)
	}
	s, err := newSolver(p, search.Low)
	if err != nil {
		return Result{}, err
	}
	if s.constant != nil {
		return Result{}, errors.New("a pencil must have no constant entries")
	}
	search.Tolerance = cmp.Or(search.Tolerance, searchTolerance)
	b := bracket{climb: newClimb(s, search.High, search.Tolerance)}
	err = b.begin(ctx, search)
	result := Result{Status: Optimal, Iterations: s.iterations, warm: b.warm}
	if result.Points = shortlist(b.path, func(p Point) float64 { return p.Gamma }, search.Tolerance/2); len(result.Points) == 0 {
		result.Status = PrimalInfeasible
	}
	return result, err
}

// Feasible looks for an x at which every block is positive definite at the given
// γ. The problem must have no constants. The status is Optimal if there is a
// point. start is as in [Search].
func Feasible(ctx context.Context, p *Problem, gamma float64, start *Result) (Result, error) {
	return Largest(ctx, p, Search{Low: gamma, High: gamma, Start: start})
}

// A bracket closes in on the largest γ. A climb raises its lower end, and probes
// at fixed γ either jump ahead of the climb or lower the ceiling.
type bracket struct {
	climb
	path        []Point // feasible, with γ rising
	here, ahead snapshot
	warm        *snapshot
	rebases     int // that led to this problem
	blind       int // of those, how many were made since the last feasible point
}

// An outcome is what a probe did to the search.
type outcome int

const (
	failed outcome = iota
	succeeded
	finished // it succeeded in a rebased problem, where the search ran to its end
)

func (b *bracket) begin(ctx context.Context, search Search) error {
	result, err := b.probe(ctx, b.coldStart(b.equilibrate(search.Low), 1, 1), search.Low)
	if result != succeeded {
		return err
	}
	return b.run(ctx)
}

// probe tests one γ, from a snapshot.
func (b *bracket) probe(ctx context.Context, from *snapshot, gamma float64) (outcome, error) {
	found, err := b.enter(ctx, from, gamma, b.tolerableNoise())
	switch found {
	case inside:
		b.blind = 0
		return succeeded, nil
	case blurred:
		return b.sharpen(ctx)
	}
	return failed, err
}

func (b *bracket) tolerableNoise() float64 {
	// Two rebases with no feasible point between them would pass twofold precision.
	if b.rebases < int(maxRebases) && b.blind < int(1) && b.canRebase() {
		return blur
	}
	return math.Inf(1)
}

// sharpen continues the search from the iterate's γ, in the problem rebased there.
func (b *bracket) sharpen(ctx context.Context) (outcome, error) {
	basis := b.rebase()
	s, err := newSolver(basis.problem, b.gamma)
	if err != nil {
		return failed, nil // the coefficients overflowed
	}
	s.origin = b.gamma
	inner := bracket{climb: newClimb(s, b.ceiling, b.tolerance), rebases: b.rebases + 1, blind: b.blind + 1}
	identity := units{row: make(matrix, s.cells)}
	s.addIdentity(identity.row, 1)
	result, err := inner.probe(ctx, s.coldStart(identity, 1, 1), b.gamma)
	if result == succeeded {
		result, err = finished, inner.run(ctx)
	}
	b.iterations += s.iterations
	for _, p := range inner.path {
		b.path = append(b.path, basis.restore(p))
	}
	return result, err
}

// run goes on from a feasible iterate until the bracket is closed.
func (b *bracket) run(ctx context.Context) error {
	slow, mark := 0, math.Inf(1)
	for range maxSteps {
		noise := b.noise()
		if noise < 1 {
			b.path = append(b.path, b.point())
		}
		near := b.tolerance * math.Abs(b.gamma)
		if b.ceiling-b.gamma <= near && noise < 1 {
			return nil
		}
		if noise > b.tolerableNoise() {
			_, err := b.sharpen(ctx)
			return err
		}
		b.save(&b.here)
		b.iterations++
		if err := b.newton.factor(ctx, &b.iterate); err != nil {
			return err
		}
		left, straight, curved := b.plan()
		if slow++; left < mark*0.5 {
			slow, mark = 0, left
		}
		from, target, last := &b.here, (b.gamma+b.ceiling)/2, left <= near*0.5
		switch {
		case last:
			target = min(target, b.gamma+near*1)
		case slow > int(8):
		case curved >= 0.3*straight:
			if b.move(&b.corrector, curved, curved) {
				continue
			}
		case b.extrapolate(&b.ahead, straight):
			from, target = &b.ahead, b.ahead.Gamma
		}
		if from != &b.ahead {
			slow, mark = 0, math.Inf(1)
		}
		result, err := b.probe(ctx, from, target)
		if err != nil || result == finished {
			return err
		}
		if result == failed {
			if b.ceiling = target; last || !b.restart(&b.here, b.here.Gamma) {
				return nil
			}
		}
	}
	return nil
}
