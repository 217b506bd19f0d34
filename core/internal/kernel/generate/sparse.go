package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const unrolledEntries = 4

// eachEntry emits a loop over a sparse row. Body gets an entry in both halves of a register, and its column's pair.
func eachEntry(body func(k int, entry reg.Register, pair operand.Mem)) {
	pairs, values, columns, count := pointer("pairs"), pointer("values"), pointer("columns"), length("columns")
	for _, entries := range []int{unrolledEntries, 1} {
		while(fmt.Sprint("by", entries), count, entries, func() {
			for k := range entries {
				column, entry := build.GP64(), build.XMM()
				build.MOVL(operand.Mem{Base: columns, Disp: 4 * k}, column.As32())
				build.ADDQ(column, column)
				build.VMOVDDUP(operand.Mem{Base: values, Disp: 8 * k}, entry)
				body(k, entry, operand.Mem{Base: pairs, Index: column, Scale: 8})
			}
			build.ADDQ(operand.U8(4*entries), columns)
			build.ADDQ(operand.U8(8*entries), values)
		})
	}
}

func dotPairs() {
	declare("dotPairsAVX2", "func(pairs [][2]float64, values []float64, columns []int32) (first, second float64)")
	sums := isa{vector: build.XMM}.zeros(unrolledEntries)
	eachEntry(func(k int, entry reg.Register, pair operand.Mem) {
		build.VFMADD231PD(pair, entry, sums[k])
	})
	sum := addFour(sums)
	build.Store(sum, build.Return("first"))
	build.VUNPCKHPD(sum, sum, sum)
	build.Store(sum, build.Return("second"))
	build.RET()
}

func addPairs() {
	declare("addPairsAVX2", "func(pairs [][2]float64, first, second float64, values []float64, columns []int32)")
	scales := build.XMM()
	build.VMOVSD(address("first"), scales)
	build.VMOVHPD(address("second"), scales, scales)
	eachEntry(func(_ int, entry reg.Register, pair operand.Mem) {
		build.VFMADD213PD(pair, scales, entry)
		build.VMOVUPD(entry, pair)
	})
	build.RET()
}
