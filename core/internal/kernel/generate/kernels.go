package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func declare(name, signature string) {
	build.TEXT(name, build.NOSPLIT, signature)
	build.Pragma("noescape")
}

// sweep covers count numbers by spans of the given widths in turn, and a masked one for the rest.
func (s isa) sweep(count reg.Register, widths []int, body func(span)) {
	for _, vectors := range widths {
		while(fmt.Sprint("by", vectors), count, vectors*s.lanes, func() { body(span{s, vectors, nil}) })
	}
	unlessZero("done", count, func() { body(span{s, 1, s.mask(count)}) })
}

func (s isa) dot() {
	declare("dot"+s.name, "func(x, y []float64) float64")
	x, y, sums := pointer("x"), pointer("y"), s.zeros(4)
	s.sweep(length("x"), []int{len(sums), 1}, func(run span) {
		for i := range run.vectors {
			build.VFMADD231PD(run.load(operand.Mem{Base: x}, i), run.load(operand.Mem{Base: y}, i), sums[i])
		}
		build.ADDQ(operand.U32(s.bytes(run.vectors)), x)
		build.ADDQ(operand.U32(s.bytes(run.vectors)), y)
	})
	sum := addFour(sums)
	s.addAcross(sum)
	build.VZEROUPPER()
	build.Store(sum.AsX(), build.ReturnIndex(0))
	build.RET()
}

func addFour(v []reg.VecVirtual) reg.VecVirtual {
	build.VADDPD(v[1], v[0], v[0])
	build.VADDPD(v[3], v[2], v[2])
	build.VADDPD(v[2], v[0], v[0])
	return v[0]
}

func (s isa) axpy() {
	declare("axpy"+s.name, "func(alpha float64, x, y []float64)")
	alpha, x, y := s.broadcast(address("alpha")), pointer("x"), pointer("y")
	s.sweep(length("x"), []int{4, 1}, func(run span) {
		for i := range run.vectors {
			sum := run.load(operand.Mem{Base: y}, i)
			build.VFMADD231PD(run.load(operand.Mem{Base: x}, i), alpha, sum)
			run.store(sum, operand.Mem{Base: y}, i)
		}
		build.ADDQ(operand.U32(s.bytes(run.vectors)), x)
		build.ADDQ(operand.U32(s.bytes(run.vectors)), y)
	})
	finish()
}

// softThreshold returns an emitter that shrinks a vector in place, by a parameter.
func (s isa) softThreshold(parameter string) func(v reg.Register) {
	high, low := s.broadcast(address(parameter)), s.zeros(1)[0]
	build.VSUBPD(high, low, low)
	return func(v reg.Register) {
		clamped := s.vector()
		build.VMINPD(high, v, clamped)
		build.VMAXPD(low, clamped, clamped)
		build.VSUBPD(clamped, v, v)
	}
}

func (s isa) shrink() {
	declare("shrink"+s.name, "func(threshold float64, x []float64)")
	shrink, x := s.softThreshold("threshold"), pointer("x")
	s.sweep(length("x"), []int{4, 1}, func(run span) {
		for i := range run.vectors {
			v := run.load(operand.Mem{Base: x}, i)
			shrink(v)
			run.store(v, operand.Mem{Base: x}, i)
		}
		build.ADDQ(operand.U32(s.bytes(run.vectors)), x)
	})
	finish()
}

// descend masks only the rows, as x and d are padded.
func (s isa) descend() {
	declare("descend"+s.name, "func(x, d, row, next []float64, keep, cut, kick, turn float64) float64")
	x, d, row, next := pointer("x"), pointer("d"), pointer("row"), pointer("next")
	keep, kick, turn := s.broadcast(address("keep")), s.broadcast(address("kick")), s.broadcast(address("turn"))
	shrink, sum := s.softThreshold("cut"), s.zeros(1)[0]
	s.sweep(length("row"), []int{1}, func(run span) {
		whole := span{isa: s}
		a, v, push := run.load(operand.Mem{Base: row}, 0), whole.load(operand.Mem{Base: x}, 0), whole.load(operand.Mem{Base: d}, 0)
		build.VFMADD231PD(a, turn, push)
		build.VFMADD231PD(a, kick, v)
		build.VFMADD213PD(push, keep, v)
		shrink(v)
		whole.store(push, operand.Mem{Base: d}, 0)
		whole.store(v, operand.Mem{Base: x}, 0)
		build.VFMADD231PD(run.load(operand.Mem{Base: next}, 0), v, sum)
		for _, at := range []reg.Register{x, d, row, next} {
			build.ADDQ(operand.U32(s.bytes(1)), at)
		}
	})
	s.addAcross(sum)
	build.VZEROUPPER()
	build.Store(sum.AsX(), build.ReturnIndex(0))
	build.RET()
}

// combine holds a span of dst in registers while every row is added to it.
func (s isa) combine() {
	const sliceHeader = 24
	declare("combine"+s.name, "func(dst, weights []float64, rows [][]float64, from int)")
	dst, offset := pointer("dst"), stride("from")
	s.sweep(length("dst"), []int{8, 4, 2, 1}, func(run span) {
		sums := make([]reg.Register, run.vectors)
		for i := range sums {
			sums[i] = run.load(operand.Mem{Base: dst}, i)
		}
		weights, rows := pointer("weights"), pointer("rows")
		while(fmt.Sprintf("rows%d%t", run.vectors, run.last != nil), length("weights"), 1, func() {
			row, weight := clone(offset), s.broadcast(operand.Mem{Base: weights})
			build.ADDQ(operand.Mem{Base: rows}, row)
			for i, sum := range sums {
				build.VFMADD231PD(run.load(operand.Mem{Base: row}, i), weight, sum)
			}
			build.ADDQ(operand.U8(8), weights)
			build.ADDQ(operand.U8(sliceHeader), rows)
		})
		for i, sum := range sums {
			run.store(sum, operand.Mem{Base: dst}, i)
		}
		build.ADDQ(operand.U32(s.bytes(run.vectors)), dst)
		build.ADDQ(operand.U32(s.bytes(run.vectors)), offset)
	})
	finish()
}

// panel multiplies into a strip of C that is `vectors` wide, of which the last has `last` lanes.
func (s isa) panel(vectors int) {
	declare(fmt.Sprint("panel", s.name, "x", vectors),
		"func(m, k, last int, alpha float64, a []float64, aRow, aCol int, b []float64, bRow int, beta float64, c []float64, cRow int)")
	run := span{s, vectors, s.mask(integer("last"))}
	m, a, c, aRow := integer("m"), pointer("a"), pointer("c"), stride("aRow")
	for _, rows := range []int{4, 2, 1} {
		label := fmt.Sprint("rows", rows)
		while(label, m, rows, func() {
			run.writeTile(label, run.multiplyTile(label, rows, a, aRow), c)
			build.LEAQ(operand.Mem{Base: a, Index: aRow, Scale: uint8(rows)}, a)
		})
	}
	finish()
}

// multiplyTile returns registers that hold some rows of A B.
func (s span) multiplyTile(label string, rows int, first, aRow reg.Register) [][]reg.VecVirtual {
	tile := make([][]reg.VecVirtual, rows)
	for r := range tile {
		tile[r] = s.zeros(s.vectors)
	}
	a, b, aCol, bRow, third := clone(first), pointer("b"), stride("aCol"), stride("bRow"), build.GP64()
	build.LEAQ(operand.Mem{Base: aRow, Index: aRow, Scale: 2}, third)
	entries := []operand.Mem{{Base: a}, {Base: a, Index: aRow, Scale: 1}, {Base: a, Index: aRow, Scale: 2}, {Base: a, Index: third, Scale: 1}}
	while(label+"Inner", integer("k"), 1, func() {
		row := make([]reg.Register, s.vectors)
		for i := range row {
			row[i] = s.load(operand.Mem{Base: b}, i)
		}
		for r, sums := range tile {
			entry := s.broadcast(entries[r])
			for i, sum := range sums {
				build.VFMADD231PD(row[i], entry, sum)
			}
		}
		build.ADDQ(aCol, a)
		build.ADDQ(bRow, b)
	})
	return tile
}

// writeTile stores alpha tile + beta C and moves c past it. C is not read if beta is zero.
func (s span) writeTile(label string, tile [][]reg.VecVirtual, c reg.Register) {
	alpha, beta, cRow, betaBits := s.broadcast(address("alpha")), s.broadcast(address("beta")), stride("cRow"), build.GP64()
	build.MOVQ(address("beta"), betaBits)
	build.SHLQ(operand.U8(1), betaBits) // drops the sign
	for r, sums := range tile {
		for _, sum := range sums {
			build.VMULPD(alpha, sum, sum)
		}
		unlessZero(fmt.Sprint(label, "Store", r), betaBits, func() {
			for i, sum := range sums {
				build.VFMADD231PD(s.load(operand.Mem{Base: c}, i), beta, sum)
			}
		})
		for i, sum := range sums {
			s.store(sum, operand.Mem{Base: c}, i)
		}
		build.ADDQ(cRow, c)
	}
}
