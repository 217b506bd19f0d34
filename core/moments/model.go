package moments

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/lurie-toolbox/lurie/core/internal/chain"
	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/krylov"
	"github.com/lurie-toolbox/lurie/core/markov"
	"github.com/lurie-toolbox/lurie/core/meanfield"
)

// ErrNoConvergence is in the error of an iteration that did not reach its tolerance.
var ErrNoConvergence = krylov.ErrNoConvergence

// A Refusal says why a well-formed system has no answer, or is too large for one.
type Refusal = meanfield.Refusal

// ErrNotExact is the refusal of a system whose traces do not unfold into finitely many nodes.
var ErrNotExact = meanfield.Refuse("the trace takes more than the limit of 200,000 values, so its moments are not exact; \"lurie simulate\" gives its curve")

const (
	// MaxDim bounds the length of x. The work on the average step is its cube, and is not spread over cores.
	MaxDim = 1500

	// The Krylov vectors of a model take basisBytes, within these counts. The
	// budget is fixed, so that results do not depend on the machine's memory.
	basisBytes, leastVectors, mostVectors = 500 << 20, 15, 200
	// spareVectors are those in use beside a basis: states, right sides and residuals.
	spareVectors = 8
	// A table whose second moments are more numbers than the first of these is large: there is room only
	// for a few sets of them, and none for a basis. Past the second it gets its curve alone.
	largeTable, largestTable, largeVectors = 6_000_000, 65_000_000, 6
)

// basisLength returns how many vectors of the given length a Krylov method may keep.
func basisLength(length int) int { return min(max(basisBytes/(8*length), leastVectors), mostVectors) }

// Settings are the choices that a system leaves open. The zero value is usable.
type Settings struct {
	// IID draws the node afresh from the long-run law at every step, the first included.
	IID bool
	// Plan gives schedules, and asks for episodes or averages.
	Plan markov.Plan
	// Covariance adds the covariance to each point of a trajectory.
	Covariance bool
	// Memory is the number of bytes that may be used, or 0 for any number.
	Memory uint64
	// Observe is told, often, what is being computed and what share of that is done.
	Observe func(stage string, share float64)

	only         family // set by tests
	largestTable int    // in place of the constant
}

// Field returns the mean field of a system under these settings.
func (s Settings) Field(ctx context.Context, system *markov.System) (*meanfield.Field, error) {
	return meanfield.New(ctx, system, meanfield.Settings{IID: s.IID, Memory: s.Memory})
}

// A Model is a system made ready for analysis. It keeps what it has computed,
// and is not safe for concurrent use.
type Model struct {
	// Routes names the method that answered each question so far.
	Routes map[string]string

	settings Settings
	field    *meanfield.Field
	chain    *chain.Chain // of the system as it is unfolded and sampled
	steps    *steps
	start    []float64 // the law of the first node
	x0       []float64 // in the coordinates of the span, measured from x*
	average  *dense.Schur
	longRun  bool
	stable   bool // whether the second moment has been shown to converge
	large    bool // a table past largeTable
	insists  bool // on elimination, when nothing else has worked

	operators    map[shape]*operator
	factors      map[shape]*factors
	pools        map[int]*krylov.Space // by the length of a vector
	gaps         map[int]float64       // by order
	limit        *limit
	truth        *truth
	stage        string
	share, ticks float64
}

// New prepares a system that has passed [markov.System.Validate].
func New(ctx context.Context, system *markov.System, settings Settings) (*Model, error) {
	field, err := settings.Field(ctx, system)
	if err != nil {
		return nil, err
	}
	return Of(ctx, field, settings)
}

// Of is like [New] for a system whose mean field is at hand, from [Settings.Field].
func Of(ctx context.Context, field *meanfield.Field, settings Settings) (m *Model, err error) {
	if err := checkPlan(field, settings.Plan); err != nil {
		return nil, err
	}
	s := field.Unfold(markov.MaxNodes)
	if s == nil {
		return nil, ErrNotExact
	}
	m = &Model{
		Routes: map[string]string{}, settings: settings, field: field, chain: field.Chain,
		operators: map[shape]*operator{}, factors: map[shape]*factors{}, pools: map[int]*krylov.Space{}, gaps: map[int]float64{},
	}
	if s = field.Sample(s); s != field.Reduced {
		if m.chain, err = chain.New(ctx, s); err != nil {
			return nil, err
		}
	}
	if err := m.checkSize(s); err != nil {
		return nil, err
	}
	if m.steps, err = newSteps(s, m.chain.Pi, field.Centre); err != nil {
		return nil, err
	}
	m.start, m.x0 = s.Start, floats.SubTo(make([]float64, s.Dim()), s.X0, field.Centre)
	floats.Div(m.x0, m.steps.units[:len(m.x0)])
	if n := s.Dim(); m.longRun && s.Centre && !s.Remembers && !m.steps.staged && !field.Given.HasTrace() {
		m.average, err = field.Schur()
	} else if m.longRun {
		m.average, err = dense.NewSchur(dense.Rows(m.steps.average, 0, n, n))
	}
	return m, err
}

func checkPlan(field *meanfield.Field, plan markov.Plan) error {
	if field.NoCentre != nil {
		return field.NoCentre
	}
	if field.Span.Drifts() && plan.Scheduled() && len(slices.Compact(slices.Clone(field.Given.StepSizes))) > 1 {
		return meanfield.Refuse("outside the span of the features θ moves toward other weights, and where it ends depends on their schedules; start them alike there")
	}
	if plan.Episodes {
		_, err := field.EpisodeLength()
		return err
	}
	return nil
}

// checkSize refuses a system that is too large, before any memory is taken for it.
func (m *Model) checkSize(s *markov.System) error {
	dim, plan := s.Dim(), m.settings.Plan
	length, terms := (s.Nodes()+1)*dense.Triangle(dim+1), countTerms(s)
	table := isSparse(s)
	m.large = table && length > largeTable
	m.longRun = !plan.Scheduled() && (!table || length <= cmp.Or(m.settings.largestTable, largestTable)) &&
		(!m.large || m.reducible(s) && m.affords(8*largeVectors*float64(length)+basisBytes))
	vectors := 2.0
	if m.longRun && !m.large || plan.Episodes {
		vectors = float64(max(basisLength(length), leastOuterVectors+leastInnerVectors) + spareVectors)
	}
	if plan.Averaged {
		vectors += 2
	}
	need := 8 * (vectors*float64(length) + 6*float64(terms)*float64(padded(dim+1)) + 2*float64(len(s.Hubs))*float64(dense.Triangle(dim+1)))
	what := fmt.Sprintf("the second moments of %d weights at %d states", dim, s.Nodes())
	if err := m.field.Afford(need, what, `use fewer features or states, iid sampling, or "lurie simulate"`); err != nil {
		return err
	}
	switch width := m.field.Given.Width; {
	case dim > MaxDim:
		return meanfield.Refuse("%d weights are past the limit of %d; use fewer features", dim, MaxDim)
	case width > maxReported/width:
		return meanfield.Refuse("the covariance of %d weights is past the limit of %d numbers; use fewer features", width, maxReported)
	}
	return nil
}

func (m *Model) affords(bytes float64) bool { return m.field.Afford(bytes, "", "") == nil }

// Brief returns a Model if its trajectory up to a last time takes no more than about a second, and
// otherwise nil. A table of more than some dozens of states then has no long run.
func Brief(ctx context.Context, field *meanfield.Field, settings Settings, last int64) *Model {
	// A Krylov method reaches any step for the price of so many, and an episode costs as much as the second number.
	const budget, anyStep, perEpisode, leastWork, smallTable = 1e10, 1000, 30, 2e4, 40_000
	each := workPerTerm(dense.Triangle(field.Reduced.Dim() + 1))
	terms := budget / anyStep / each
	if s := field.Unfold(int(terms)); s == nil || float64(countTerms(s)+s.Nodes()) > terms {
		return nil
	}
	settings.largestTable = smallTable
	m, err := Of(ctx, field, settings)
	if err != nil {
		return nil
	}
	op := m.operator(shape{order: 2, lifted: true})
	work := float64(last) * max(op.work(), leastWork)
	if settings.Plan.Episodes {
		work *= perEpisode
	}
	if m.isStepwise() && work > budget || settings.Plan.Episodes && op.space.Length > smallTable {
		return nil
	}
	return m
}

// FixedPoint returns θ*, from which errors are measured. It is zero for a system that is not centred.
func (m *Model) FixedPoint() []float64 { return m.field.FixedPoint() }

// Period returns the period of the chain as it is sampled.
func (m *Model) Period() int { return m.chain.Period }

// Size returns the number of nodes that can be reached and the dimension that the features span.
func (m *Model) Size() (nodes, width int) { return m.field.Given.Nodes(), m.field.Span.Rank() }

// Sampled returns the system whose moments m computes, for a simulation to run: the
// part that can be reached, or under IID sampling one node with a loop for each edge.
func (m *Model) Sampled() *markov.System { return m.field.Sample(m.field.Given) }

// HasLongRun reports whether [Model.Stability] and [Model.Steady] apply. They do not under
// a schedule, or to a table of more than about 500 states, or once either has failed on a large table.
func (m *Model) HasLongRun() bool { return m.longRun }

// Stability is how fast a system forgets its start. A gap is 1 minus a spectral radius.
// Nothing hangs on MeanGap or MixingRate, and each is NaN if it cannot be resolved.
type Stability struct {
	MeanGap, SecondMomentGap float64
	MixingRate               float64 // the chain's second largest eigenvalue modulus
	// Converges says that the system is stable. It is all that is known of the second moment of a large table, whose gap is NaN.
	Converges bool
}

// Stable reports whether the second moment converges from every start.
func (s Stability) Stable() bool { return s.Converges }

// Stability returns both gaps and the mixing rate.
func (m *Model) Stability(ctx context.Context) (s Stability, err error) {
	if s.SecondMomentGap, err = m.Gap(ctx); err != nil {
		return s, err
	}
	s.Converges = m.stable
	if s.MeanGap, err = unresolved(m.gap(ctx, 1)); err != nil {
		return s, err
	}
	m.report("mixing rate", 0)
	s.MixingRate, err = m.chain.MixingRate(ctx)
	return s, err
}

// Gap returns the second moment's gap alone, which is NaN for a large table.
func (m *Model) Gap(ctx context.Context) (float64, error) { return m.gap(ctx, 2) }

// giveUpLongRun leaves a large table its curve if a solve for its long run has failed.
func (m *Model) giveUpLongRun(err error) error {
	if m.large && errors.Is(err, ErrNoConvergence) {
		m.longRun = false
	}
	return err
}

// unresolved turns the failure of an iteration into NaN.
func unresolved(x float64, err error) (float64, error) {
	if errors.Is(err, ErrNoConvergence) {
		return math.NaN(), nil
	}
	return x, err
}

// report says what share of a stage is done, or 0 if that is not known.
func (m *Model) report(stage string, share float64) {
	m.stage, m.share, m.ticks = stage, share, 0
	m.tick()
}

// tick counts an application of D. Where the share is not known, it is guessed from the count.
func (m *Model) tick() {
	const usualTicks = 30
	if m.ticks++; m.settings.Observe != nil {
		m.settings.Observe(m.stage, cmp.Or(m.share, m.ticks/(m.ticks+usualTicks)))
	}
}
