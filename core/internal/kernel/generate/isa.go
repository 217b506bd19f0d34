package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

// An isa is what differs between the instruction sets.
type isa struct {
	name         string
	lanes        int // numbers in a vector
	panelVectors int // the widest row of a tile that leaves registers for its operands
	vector       func() reg.VecVirtual
	mask         func(count reg.Register) reg.Register // selects the first count lanes
	maskedLoad   func(from operand.Mem, mask, to reg.Register)
	maskedStore  func(from, mask reg.Register, to operand.Mem)
}

func avx2() isa {
	// A window on this table holds any number of set lanes followed by clear ones.
	table := build.GLOBL("laneMasks", build.RODATA|build.NOPTR)
	for i := range 8 {
		build.DATA(8*i, operand.I64(i/4-1))
	}
	return isa{
		name: "AVX2", lanes: 4, panelVectors: 2, vector: build.YMM,
		mask: func(count reg.Register) reg.Register {
			base, back, mask := build.GP64(), clone(count), build.YMM()
			build.LEAQ(table, base)
			build.NEGQ(back)
			build.VMOVUPD(operand.Mem{Base: base, Index: back, Scale: 8, Disp: 32}, mask)
			return mask
		},
		maskedLoad:  func(from operand.Mem, mask, to reg.Register) { build.VMASKMOVPD(from, mask, to) },
		maskedStore: func(from, mask reg.Register, to operand.Mem) { build.VMASKMOVPD(from, mask, to) },
	}
}

func avx512() isa {
	return isa{
		name: "AVX512", lanes: 8, panelVectors: 4, vector: build.ZMM,
		mask: func(count reg.Register) reg.Register {
			bits, mask := build.GP64(), build.K()
			build.XORQ(bits, bits)
			build.BTSQ(count, bits)
			build.DECQ(bits)
			build.KMOVW(bits.As32(), mask)
			return mask
		},
		maskedLoad:  func(from operand.Mem, mask, to reg.Register) { build.VMOVUPD_Z(from, mask, to) },
		maskedStore: func(from, mask reg.Register, to operand.Mem) { build.VMOVUPD(from, mask, to) },
	}
}

func (s isa) bytes(vectors int) int { return 8 * s.lanes * vectors }

// A span is a run of vectors in memory. A mask, if there is one, cuts its last vector short.
type span struct {
	isa
	vectors int
	last    reg.Register
}

func (s span) load(base operand.Mem, i int) reg.Register {
	v := s.vector()
	if at := base.Offset(s.bytes(i)); s.last != nil && i == s.vectors-1 {
		s.maskedLoad(at, s.last, v)
	} else {
		build.VMOVUPD(at, v)
	}
	return v
}

func (s span) loadAll(base operand.Mem) (vectors []reg.Register) {
	for i := range s.vectors {
		vectors = append(vectors, s.load(base, i))
	}
	return vectors
}

func (s span) store(v reg.Register, base operand.Mem, i int) {
	if at := base.Offset(s.bytes(i)); s.last != nil && i == s.vectors-1 {
		s.maskedStore(v, s.last, at)
	} else {
		build.VMOVUPD(v, at)
	}
}

func (s isa) zeros(n int) []reg.VecVirtual {
	vs := make([]reg.VecVirtual, n)
	for i := range vs {
		vs[i] = s.vector()
		build.VXORPD(vs[i], vs[i], vs[i])
	}
	return vs
}

func (s isa) broadcast(from operand.Mem) reg.Register {
	v := s.vector()
	build.VBROADCASTSD(from, v)
	return v
}
