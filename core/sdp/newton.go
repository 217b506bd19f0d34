package sdp

import (
	"context"
	"fmt"
)

const (
	// cheapQR is the number of flops up to which QR is used without a second thought.
	cheapQR = 2e6
	// QR takes over from normal equations that have lost their accuracy if it
	// needs at most affordableQR flops, or is at most slowerQR times as dear.
	affordableQR = 2e8
	slowerQR     = 10
	// weakPivot is the pivot share at which they have: three digits are left.
	weakPivot = 1e-13
	// maxFactorCells bounds the memory of a factorisation to 1.6 GB.
	maxFactorCells = 2e8
)

// A newton solves with the Newton matrix M_ij = ⟨A_i, S⁻¹A_jZ⟩, by QR if that is
// cheap or has become necessary, and otherwise by the normal equations.
type newton struct {
	qr     *frontalQR // nil if it is out of reach
	normal *schur     // nil once QR is in use
	// lowRank, if set, takes the place of both.
	lowRank *lowRank
}

func planNewton(m *model) (newton, error) {
	if m.lowRank != nil {
		if size := float64(len(m.lowRank.all)); size*size > maxFactorCells {
			return newton{}, fmt.Errorf("%w: it has %g unknowns", ErrTooLarge, size)
		}
		return newton{lowRank: m.lowRank}, nil
	}
	n := newton{qr: planQR(m)}
	if n.qr.flops <= cheapQR {
		return n, nil
	}
	normal := planSchur(m)
	switch {
	case n.qr.cells <= maxFactorCells && (n.qr.flops <= normal.flops || normal.cells > maxFactorCells):
		return n, nil
	case normal.cells > maxFactorCells:
		return n, fmt.Errorf("%w: the Newton system of its %d unknowns needs more than %g GB",
			ErrTooLarge, m.unknowns, 8*maxFactorCells/1e9)
	case n.qr.flops > max(affordableQR, slowerQR*normal.flops) || n.qr.cells > maxFactorCells:
		n.qr = nil
	}
	n.normal = normal
	return n, nil
}

func (n *newton) factor(ctx context.Context, at *iterate) error {
	if n.lowRank != nil {
		n.lowRank.factor(ctx, at)
		return ctx.Err()
	}
	if n.normal != nil {
		if n.normal.factor(ctx, at); n.normal.weakest < weakPivot && n.qr != nil {
			n.normal = nil
		}
	}
	if n.normal == nil {
		n.qr.factor(ctx, at)
	}
	return ctx.Err()
}

// solve overwrites x with M⁻¹x.
func (n *newton) solve(x []float64) {
	switch {
	case n.lowRank != nil:
		n.lowRank.normal.Solve(x)
	case n.normal != nil:
		n.normal.solve(x)
	default:
		n.qr.solve(x)
	}
}
