package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of kernel.Cell, in bytes.
const cellOutcomes, outcomeSize, outcomeEdge, cellShift = 8, 12, 8, 5

// walk emits kernel.Walk in a third of the instructions that the compiler needs, which runs out of registers.
func walk() {
	declare("walkAMD64", "func(cells *uint64, at *uint32, edges []int32, from uint32, state uint64) (beyond, next uint64)")
	constant := func(value uint64) reg.Register {
		r := build.GP64()
		build.MOVQ(operand.U64(value), r)
		return r
	}
	cells, at, edges, state := integer("cells"), integer("at"), pointer("edges"), integer("state")
	step, first, second := constant(0x9e3779b97f4a7c15), constant(0xbf58476d1ce4e5b9), constant(0x94d049bb133111eb)
	within := constant(0)
	forEach("walkers", "edges", func(r reg.Register) {
		word, scratch := reg.RAX, build.GP64()
		fold := func(by int) {
			build.MOVQ(word, scratch)
			build.SHRQ(operand.U8(by), scratch)
			build.XORQ(scratch, word)
		}
		build.ADDQ(step, state)
		build.MOVQ(state, word)
		fold(30)
		build.IMULQ(first, word)
		fold(27)
		build.IMULQ(second, word)
		fold(31)

		law, cell := operand.Mem{Base: at, Index: r, Scale: 8}, reg.RDX
		build.MOVL(law.Offset(4), scratch.As32())
		build.MULQ(scratch)
		build.ADDL(law, reg.EDX)
		build.SHLQ(operand.U8(cellShift), cell)
		build.ADDQ(cells, cell)
		build.LEAQ(operand.Mem{Base: cell, Disp: outcomeSize}, scratch)
		build.CMPQ(word, operand.Mem{Base: cell})
		build.CMOVQCS(scratch, cell)

		build.MOVL(operand.Mem{Base: cell, Disp: cellOutcomes + outcomeEdge}, scratch.As32())
		build.MOVL(scratch.As32(), operand.Mem{Base: edges, Index: r, Scale: 4})
		build.MOVQ(operand.Mem{Base: cell, Disp: cellOutcomes}, scratch)
		build.MOVQ(scratch, law)
		build.CMPL(scratch.As32(), address("from"))
		build.ADCQ(within, within)
	})
	build.NOTQ(within)
	build.Store(within, build.Return("beyond"))
	build.Store(state, build.Return("next"))
	build.RET()
}
