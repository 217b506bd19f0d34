package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// The layout of kernel.Pick, in bytes.
const pickScale, pickKeep, pickConstant, pickShift = 8, 16, 24, 5

// A lane is where one pass of a lanes kernel finds its operands.
type lane struct {
	pick, each operand.Mem
	// along emits a loop over the vectors of the lane and of its row.
	along func(body func(x, row operand.Mem))
}

// eachLane emits a kernel that runs body once for each lane.
func (s isa) eachLane(name string, body func(lane)) {
	declare(name+s.name, "func(each, x []float64, width int, table []float64, step int, picks *int, chosen []int32)")
	each, x, table, chosen := pointer("each"), pointer("x"), pointer("table"), pointer("chosen")
	width, step, picks := stride("width"), stride("step"), integer("picks")
	while("lanes", length("chosen"), 1, func() {
		pick, row, at := build.GP64(), build.GP64(), build.GP64()
		build.MOVLQSX(operand.Mem{Base: chosen}, pick)
		build.SHLQ(operand.U8(pickShift), pick)
		build.ADDQ(picks, pick)
		build.MOVQ(operand.Mem{Base: pick}, row)
		build.LEAQ(operand.Mem{Base: table, Index: row, Scale: 8}, row)
		body(lane{operand.Mem{Base: pick}, operand.Mem{Base: each}, func(body func(x, row operand.Mem)) {
			build.XORQ(at, at)
			build.Label("vectors")
			body(operand.Mem{Base: x, Index: at, Scale: 1}, operand.Mem{Base: row, Index: at, Scale: 1})
			build.ADDQ(operand.U32(s.bytes(1)), at)
			build.CMPQ(at, width)
			build.JL(operand.LabelRef("vectors"))
		}})
		build.ADDQ(width, x)
		build.ADDQ(step, table)
		build.ADDQ(operand.U8(8), each)
		build.ADDQ(operand.U8(4), chosen)
	})
	finish()
}

func (s isa) dotRows() {
	s.eachLane("dotRows", func(l lane) {
		sum := s.zeros(1)[0]
		l.along(func(x, row operand.Mem) { build.VFMADD231PD(row, span{isa: s}.load(x, 0), sum) })
		s.addAcross(sum)
		addScaled(l.each, l.pick, sum)
	})
}

func (s isa) addRows() {
	s.eachLane("addRows", func(l lane) {
		scale, keep := s.broadcast(l.each), s.broadcast(l.pick.Offset(pickKeep))
		build.VMULPD(s.broadcast(l.pick.Offset(pickScale)), scale, scale)
		l.along(func(x, row operand.Mem) {
			sum := s.vector()
			build.VMULPD(x, keep, sum)
			build.VFMADD231PD(row, scale, sum)
			build.VMOVUPD(sum, x)
		})
	})
}

// heldVectors is the most vectors of a lane that stay in registers, beside as many of its direction.
const heldVectors = 6

// update emits kernel.Lanes.Update, with or without a trace, unrolled for each width.
func (s isa) update(traced bool) {
	name, trace := "update", ""
	if traced {
		name, trace = "updateTraced", ", gains, z []float64, moves *int"
	}
	declare(name+s.name, "func(sums, by, x []float64, width int, table []float64, reads, writes *int, chosen []int32"+trace+")")
	for vectors := 1; vectors <= heldVectors; vectors++ {
		wider := fmt.Sprint("over", vectors)
		build.CMPQ(address("width"), operand.U8(vectors*s.lanes))
		build.JNE(operand.LabelRef(wider))
		span{isa: s, vectors: vectors}.updateLanes(traced)
		finish()
		build.Label(wider)
	}
	build.RET()
}

func (s span) updateLanes(traced bool) {
	sums, by, x, table, chosen := pointer("sums"), pointer("by"), pointer("x"), pointer("table"), pointer("chosen")
	reads, writes := integer("reads"), integer("writes")
	var gains, z, moves reg.Register
	if traced {
		gains, z, moves = pointer("gains"), pointer("z"), integer("moves")
	}
	forEach(fmt.Sprint("lanes", s.vectors), "chosen", func(r reg.Register) {
		edge := build.GP64()
		build.MOVLQSX(operand.Mem{Base: chosen, Index: r, Scale: 4}, edge)
		build.SHLQ(operand.U8(pickShift), edge)
		own := func(list reg.Register) operand.Mem { return operand.Mem{Base: list, Index: r, Scale: 8} }
		pick := func(picks reg.Register) operand.Mem { return operand.Mem{Base: picks, Index: edge, Scale: 1} }
		row := func(picks reg.Register) operand.Mem {
			offset := build.GP64()
			build.MOVQ(pick(picks), offset)
			return operand.Mem{Base: table, Index: offset, Scale: 8}
		}

		lane, read, dot := s.loadAll(operand.Mem{Base: x}), row(reads), s.vector()
		build.VMULPD(read, lane[0], dot)
		for i := 1; i < s.vectors; i++ {
			build.VFMADD231PD(read.Offset(s.bytes(i)), lane[i], dot)
		}
		s.addAcross(dot)
		sum, scale := addScaled(own(sums), pick(reads), dot), s.vector()
		build.VMULSD(own(by), sum, sum)
		build.VMULSD(pick(writes).Offset(pickScale), sum, sum)
		build.VBROADCASTSD(sum, scale)

		var direction []reg.Register
		if traced {
			gain, keep, added := s.broadcast(own(gains)), s.broadcast(pick(moves).Offset(pickKeep)), row(moves)
			build.VMULPD(s.broadcast(pick(moves).Offset(pickScale)), gain, gain)
			direction = s.loadAll(operand.Mem{Base: z})
			for i, v := range direction {
				build.VMULPD(keep, v, v)
				build.VFMADD231PD(added.Offset(s.bytes(i)), gain, v)
				s.store(v, operand.Mem{Base: z}, i)
			}
			build.ADDQ(operand.U32(s.bytes(s.vectors)), z)
		} else {
			direction = s.loadAll(row(writes))
		}
		for i, v := range lane {
			build.VFMADD231PD(direction[i], scale, v)
			s.store(v, operand.Mem{Base: x}, i)
		}
		build.ADDQ(operand.U32(s.bytes(s.vectors)), x)
	})
}

// addScaled adds a pick's Constant + Scale × the first number of dot to a sum in memory, and returns the total.
func addScaled(sum, pick operand.Mem, dot reg.VecVirtual) reg.Register {
	total := build.XMM()
	build.VMOVSD(sum, total)
	build.VADDSD(pick.Offset(pickConstant), total, total)
	build.VFMADD231SD(pick.Offset(pickScale), dot.AsX(), total)
	build.VMOVSD(total, sum)
	return total
}

// addAcross leaves the sum of a vector's numbers in its first.
func (s isa) addAcross(sum reg.VecVirtual) {
	half := s.vector()
	if s.lanes == 8 {
		build.VEXTRACTF64X4(operand.U8(1), sum, half.AsY())
		build.VADDPD(half.AsY(), sum.AsY(), sum.AsY())
	}
	build.VEXTRACTF128(operand.U8(1), sum.AsY(), half.AsX())
	build.VADDPD(half.AsX(), sum.AsX(), sum.AsX())
	build.VUNPCKHPD(sum.AsX(), sum.AsX(), half.AsX())
	build.VADDSD(half.AsX(), sum.AsX(), sum.AsX())
}
