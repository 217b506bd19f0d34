package sdp

import (
	"cmp"
	"context"
	"math"
)

const (
	// rebaseLevel is the rounding bound at which a pencil is rebased: steps still have two good digits.
	rebaseLevel = 1e-2
	// maxRebases bounds how often that happens along one search.
	maxRebases = 6
	// slowSteps is how many steps a continuation may take to halve what is left, before it gives way to bisection.
	slowSteps = 6
	// nearlyStraight is the share of a step that must survive the product dγ·B(dx) for the step to be taken as it is.
	nearlyStraight = 0.8
	// warmShare is the share of the way that is still left at the iterate which is kept for a warm start.
	warmShare = 0.01
)

// A bracket closes in on the largest γ. A continuation raises its lower end, and probes
// at fixed γ either jump ahead of the continuation or lower the ceiling.
type bracket struct {
	continuation
	path        []Point // the feasible iterates
	here, ahead snapshot
	cold, warm  *snapshot

	left    float64 // what the continuation had left when it last halved that
	slow    int     // steps since then
	fooled  bool    // the continuation seemed to have ended, but a probe got past it
	rebases int     // that led to this problem
	blind   bool    // no point has been feasible since the last of them
}

// An outcome is what a probe or a step did to the search.
type outcome int

const (
	failed outcome = iota
	succeeded
	finished
)

// begin finds a first feasible point, as high as it can, and goes on from there. warm may be nil.
func (b *bracket) begin(ctx context.Context, low float64, warm *snapshot) error {
	b.cold = b.coldStart(b.equilibrate(max(low, min(0, b.ceiling))), 1, 1)
	type attempt struct {
		from  *snapshot
		gamma float64
	}
	// The way up from far below zero is long, and seldom needed.
	attempts := []attempt{{b.cold, 0}, {b.cold, -b.ceiling}, {b.cold, low}}
	if warm != nil {
		attempts = append([]attempt{{warm, warm.Gamma}}, attempts...)
	}
	for i, a := range attempts {
		if last := i == len(attempts)-1; !last && (a.gamma >= b.ceiling || a.gamma <= low) {
			continue
		}
		if result, err := b.search(ctx, a.from, a.gamma); result != failed || err != nil {
			return err
		}
		if a.from == b.cold { // a poor warm start must cost nothing but time
			b.ceiling = a.gamma
		}
	}
	return nil
}

// search probes γ and, if it is feasible, goes on until the bracket is closed.
func (b *bracket) search(ctx context.Context, from *snapshot, gamma float64) (outcome, error) {
	result, err := b.probe(ctx, from, gamma)
	if result == failed {
		return failed, err
	}
	b.left = math.Inf(1)
	for steps := 0; result == succeeded && err == nil && steps < maxSteps; steps++ {
		result, err = b.advance(ctx, gamma)
	}
	if len(b.path) == 0 {
		return failed, err
	}
	return finished, err
}

// probe tests one γ, from a snapshot.
func (b *bracket) probe(ctx context.Context, from *snapshot, gamma float64) (outcome, error) {
	found, err := b.enter(ctx, from, gamma, b.tolerableRounding())
	switch {
	case found == inside && b.roundingBound() < 1:
		b.blind = false
		return succeeded, nil
	case found == imprecise || found == inside && b.roundingBound() > b.tolerableRounding():
		return b.goOnRebased(ctx)
	}
	return failed, err
}

func (b *bracket) tolerableRounding() float64 {
	// Two rebases with no feasible point between them would pass twofold precision.
	if b.rebases < maxRebases && !b.blind && b.canRebase() {
		return rebaseLevel
	}
	return math.Inf(1)
}

// goOnRebased hands the search, from the iterate's γ on, to the problem rebased there.
func (b *bracket) goOnRebased(ctx context.Context) (outcome, error) {
	basis := b.rebase()
	s, err := newSolver(basis.problem, b.gamma)
	if err != nil {
		return failed, nil // nothing is left of the coefficients
	}
	s.origin, s.errorBounds = b.gamma, basis.errorBounds
	identity := units{row: make(matrix, s.cells)}
	s.addIdentity(identity.row, 1)
	inner := bracket{continuation: newContinuation(s, b.ceiling, b.tolerance), cold: s.coldStart(identity, 1, 1), rebases: b.rebases + 1, blind: true}
	result, err := inner.search(ctx, inner.cold, b.gamma)
	b.iterations += s.iterations
	for _, p := range inner.path {
		b.path = append(b.path, basis.restore(p))
	}
	return result, err
}

// advance goes on from a feasible iterate, by one step or one probe. The search began at γ = first.
func (b *bracket) advance(ctx context.Context, first float64) (outcome, error) {
	rounding, near := b.roundingBound(), b.tolerance*math.Abs(b.gamma)
	if rounding < 1 {
		if b.path = append(b.path, b.point()); b.ceiling-b.gamma <= near {
			return finished, nil
		}
	}
	if rounding > b.tolerableRounding() {
		return b.goOnRebased(ctx)
	}
	if b.ceiling-b.gamma <= near {
		return finished, nil
	}
	if err := b.factor(ctx); err != nil {
		return failed, err
	}
	b.save(&b.here)
	left, straight, curved := b.plan()
	if b.slow++; left < b.left/2 {
		b.slow, b.left = 0, left
	}
	if b.warm == nil || left > warmShare*max(b.gamma-first, math.Abs(b.gamma)) {
		b.warm = cmp.Or(b.warm, new(snapshot))
		b.save(b.warm)
	}

	from, target, confirming := &b.here, middle(b.gamma, b.ceiling), false
	switch ended := left <= near/2; {
	case ended && b.fooled:
		from = b.cold // the iterate is stuck in a corner
	case ended:
		// A feasible set too thin for the continuation to notice may go on from here.
		target, confirming = b.gamma+near, true
	case b.slow > slowSteps:
	case curved >= nearlyStraight*straight:
		if b.move(&b.corrector, curved, curved) {
			return succeeded, nil
		}
	case b.extrapolate(&b.ahead, straight):
		return b.jump(ctx, &b.ahead, b.ahead.Gamma)
	}
	b.slow, b.left, b.fooled = 0, math.Inf(1), confirming
	if confirming {
		return b.probe(ctx, from, target)
	}
	return b.jump(ctx, from, target)
}

// middle halves an interval: by ratio if it is positive, since a ceiling may be far too high.
func middle(low, high float64) float64 {
	if low > 0 {
		return math.Sqrt(low) * math.Sqrt(high)
	}
	return (low + high) / 2
}

// jump probes γ. If that fails, γ is the new ceiling and the iterate goes back to where it was.
func (b *bracket) jump(ctx context.Context, from *snapshot, gamma float64) (outcome, error) {
	result, err := b.probe(ctx, from, gamma)
	if result == failed && err == nil && b.restart(&b.here, b.here.Gamma) && b.lift == 0 {
		b.ceiling, result = gamma, succeeded
	}
	return result, err
}
