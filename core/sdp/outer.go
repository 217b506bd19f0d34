package sdp

import (
	"context"

	"gonum.org/v1/gonum/blas/blas64"

	"github.com/lurie-toolbox/lurie/core/internal/dense"
	"github.com/lurie-toolbox/lurie/core/internal/parallel"
)

// An outer is the matrix value·(abᵀ + baᵀ) as a term of one unknown's A_i, for two vectors given by their
// numbers. A cell of a sparse matrix and its mirror image are such a product of unit vectors.
type outer struct {
	unknown, a, b int32
	value         float64
}

func newOuter(unknown, a, b int, value float64) outer {
	if a == b {
		value /= 2
	}
	return outer{int32(unknown), int32(a), int32(b), value}
}

// outers are products, with those of each unknown together.
type outers struct {
	products []outer
	starts   []int // where each unknown's begin, and last their number
}

func groupOuters(products []outer) outers {
	o := outers{products: products}
	for k, p := range products {
		if k == 0 || p.unknown != products[k-1].unknown {
			o.starts = append(o.starts, k)
		}
	}
	o.starts = append(o.starts, len(products))
	return o
}

func (o outers) unknowns() int     { return len(o.starts) - 1 }
func (o outers) own(k int) []outer { return o.products[o.starts[k]:o.starts[k+1]] }

// addPairs adds to the upper triangle of the Newton matrix what the unknowns from the first on give with
// each other. They must be in rising order. With W = S⁻¹, the products of a, b and of c, d give
//
//	(aᵀWc)(bᵀZd) + (aᵀWd)(bᵀZc) + (bᵀWc)(aᵀZd) + (bᵀWd)(aᵀZc),
//
// which are entries of the vectors' Gram matrices under W and under Z.
func (o outers) addPairs(ctx context.Context, newton, underW, underZ blas64.General, first int) {
	const pairs = 1 << 17 // that are worth a core of their own
	parallel.For(o.unknowns()-first, 1+pairs/(1+len(o.products)), func(from, to int) {
		for k := first + from; k < first+to && ctx.Err() == nil; k++ {
			for _, p := range o.own(k) {
				p.addRow(dense.Row(newton, int(p.unknown)), o.products[o.starts[k]:], underW, underZ)
			}
		}
	})
}

func (p outer) addRow(dst []float64, others []outer, underW, underZ blas64.General) {
	// Equal lengths spare the loops most checks of an index.
	wa := dense.Row(underW, int(p.a))
	wb, za, zb := dense.Row(underW, int(p.b))[:len(wa)], dense.Row(underZ, int(p.a))[:len(wa)], dense.Row(underZ, int(p.b))[:len(wa)]
	if p.a == p.b {
		for _, q := range others {
			dst[q.unknown] += 2 * p.value * q.value * (wa[q.a]*za[q.b] + wa[q.b]*za[q.a])
		}
		return
	}
	for _, q := range others {
		dst[q.unknown] += p.value * q.value * (wa[q.a]*zb[q.b] + wa[q.b]*zb[q.a] + wb[q.a]*za[q.b] + wb[q.b]*za[q.a])
	}
}
