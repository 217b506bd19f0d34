// Prefetch writes the amd64 assembly of kernel.Prefetch.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

const lineBytes = 64

func main() {
	build.ConstraintExpr("!purego")

	build.TEXT("prefetch", build.NOSPLIT, "func(values []float64, columns []int32)")
	build.Pragma("noescape")
	line := func(at operand.Mem) { build.PREFETCHT0(at) }
	sweep("values", 8, lineBytes, line)
	sweep("columns", 4, lineBytes, line)
	build.RET()

	build.TEXT("prefetchEach", build.NOSPLIT, "func(x *byte, indices []int)")
	build.Pragma("noescape")
	x := build.Load(build.Param("x"), build.GP64())
	sweep("indices", 8, 8, func(at operand.Mem) {
		index := build.GP64()
		build.MOVQ(at, index)
		build.PREFETCHT0(operand.Mem{Base: x, Index: index, Scale: 8})
	})
	build.RET()
	build.Generate()
}

// sweep emits a loop over a slice, in steps of some bytes, and then one more turn on its last item.
// For lines of the cache, that keeps the count of turns, and so the branch, from depending on the alignment.
func sweep(slice string, itemBytes uint8, step uint8, body func(at operand.Mem)) {
	at, end := build.Load(build.Param(slice).Base(), build.GP64()), build.Load(build.Param(slice).Len(), build.GP64())
	build.TESTQ(end, end)
	build.JZ(operand.LabelRef(slice + "Done"))
	build.LEAQ(operand.Mem{Base: at, Index: end, Scale: itemBytes}, end)
	build.Label(slice + "Turn")
	body(operand.Mem{Base: at})
	build.ADDQ(operand.U8(step), at)
	build.CMPQ(at, end)
	build.JB(operand.LabelRef(slice + "Turn"))
	body(operand.Mem{Base: end, Disp: -int(itemBytes)})
	build.Label(slice + "Done")
}
