// Prefetch writes the amd64 assembly of kernel.Prefetch.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
)

const lineNumbers = 8 // in a cache line

func main() {
	build.ConstraintExpr("!purego")
	build.TEXT("prefetch", build.NOSPLIT, "func(x []float64)")
	build.Pragma("noescape")
	at, left := build.Load(build.Param("x").Base(), build.GP64()), build.Load(build.Param("x").Len(), build.GP64())
	build.Label("line")
	build.PREFETCHT0(operand.Mem{Base: at})
	build.ADDQ(operand.U8(8*lineNumbers), at)
	build.SUBQ(operand.U8(lineNumbers), left)
	build.CMPQ(left, operand.I8(-lineNumbers))
	build.JG(operand.LabelRef("line"))
	build.RET()
	build.Generate()
}
