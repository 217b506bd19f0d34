package sdp

import (
	"errors"
	"fmt"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
)

// Constant is the Unknown of an entry that multiplies no unknown.
const Constant = -1

// An Entry adds Value times an unknown to a block at (Row, Col) and, off the
// diagonal, at (Col, Row) too. So give one triangle only. Entries that repeat add up.
type Entry struct {
	Unknown  int
	Row, Col int
	Value    float64
}

// A Block is the symmetric matrix S(x, γ) = A(x) − γ B(x) of order Size.
// A scalar inequality, such as the sign of a multiplier, is a block of size 1.
type Block struct {
	Size int
	A, B []Entry
	// Vectors, if set, are what Row and Col refer to in place of the unit vectors: an entry adds
	// Value·(uvᵀ + vuᵀ), or Value·uuᵀ if they are the same. Dense matrices of low rank then cost
	// no more than sparse ones. Only [Minimize] takes such a block, and it has no B.
	Vectors [][]float64
}

// A Share is a multiple of an unknown, or with [Constant] a number.
type Share struct {
	Unknown int
	Value   float64
}

// A Problem asks that every block be positive definite. The unknowns are
// otherwise free, need no bounds and no scaling, and may come in any order.
type Problem struct {
	Unknowns int
	Blocks   []Block
	// Derived[k] is the unknown with the index Unknowns + k, as a sum of shares of the others.
	// That is how equations are met without spoiling the blocks' structure. Only [Minimize] takes them.
	Derived [][]Share
	// Residue, if set, returns what rounding to float64 took from the coefficients,
	// as one block for each of Blocks. It lets [Largest] go on in twice the precision,
	// and is called only if float64 runs out.
	Residue func() []Block
}

// A Point is a value of γ and of the unknowns.
type Point struct {
	Gamma float64
	X     []float64
	// Tail, if it is not nil, is to be added to X exactly. Only a problem with a Residue has one.
	Tail []float64
}

// A Status says how a solve ended. "Primal" is the problem in x, as in SDPA.
type Status int

// The ways in which a solve ends.
const (
	Undecided        Status = iota // the iteration stalled, which proves nothing
	Optimal                        // solved to the tolerance
	PrimalInfeasible               // no x of moderate size makes the blocks positive
	DualInfeasible                 // the cost is unbounded below along a ray
)

// String returns the status in SDPA's words.
func (s Status) String() string {
	return [...]string{"undecided", "optimal", "primal infeasible", "dual infeasible"}[s]
}

// A Result is the outcome of a solve.
type Result struct {
	Status Status
	// Points are strictly feasible in floating point, the best first. Each later
	// one is worse and lies deeper inside: a fallback for an exact check. There
	// may be some when the status is Undecided.
	Points []Point
	// Iterations counts the Newton systems that were factorised.
	Iterations int

	warm *snapshot // an iterate well inside, from which a similar problem can start
}

// ErrTooLarge is wrapped by the error for a problem past the solver's limits.
var ErrTooLarge = errors.New("the semidefinite program is too large")

// Limits on a problem, which keep the solver under about 4 GB.
const (
	// MaxUnknowns bounds the number of unknowns.
	MaxUnknowns = 1_000_000
	// MaxCells bounds the sum of the squares of the block sizes.
	MaxCells = 9_000_000
)

// Validate reports the first size, index or value that is out of range.
func (p *Problem) Validate() error {
	if p.Unknowns < 1 || len(p.Blocks) == 0 {
		return errors.New("a semidefinite program needs an unknown and a block")
	}
	if p.Unknowns > MaxUnknowns {
		return fmt.Errorf("%w: %d unknowns, and the limit is %d", ErrTooLarge, p.Unknowns, MaxUnknowns)
	}
	cells := 0.0
	for k, block := range p.Blocks {
		if block.Size < 1 {
			return fmt.Errorf("block %d has size %d", k, block.Size)
		}
		if cells += float64(block.Size) * float64(block.Size); cells > MaxCells {
			return fmt.Errorf("%w: its blocks have more than %d cells", ErrTooLarge, MaxCells)
		}
		size := block.Size
		if block.Vectors != nil {
			size = len(block.Vectors)
		}
		for _, entries := range [][]Entry{block.A, block.B} {
			for _, e := range entries {
				if err := e.validate(p.Unknowns+len(p.Derived), size); err != nil {
					return fmt.Errorf("block %d: %w", k, err)
				}
			}
		}
	}
	return nil
}

func (e Entry) validate(unknowns, size int) error {
	switch {
	case e.Unknown < Constant || e.Unknown >= unknowns:
		return fmt.Errorf("unknown %d is not among the %d declared", e.Unknown, unknowns)
	case min(e.Row, e.Col) < 0 || max(e.Row, e.Col) >= size:
		return fmt.Errorf("entry (%d, %d) is outside a block of size %d", e.Row, e.Col, size)
	case !dense.Finite(e.Value):
		return fmt.Errorf("entry (%d, %d) is %v", e.Row, e.Col, e.Value)
	}
	return nil
}
