// Generate writes the amd64 assembly of package kernel, once for AVX2 with FMA
// and once for AVX-512. Run it with go generate in that package.
package main

import (
	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

func main() {
	build.ConstraintExpr("!purego")
	for _, set := range []isa{avx2(), avx512()} {
		set.dot()
		set.axpy()
		set.shrink()
		set.descend()
		set.combine()
		set.dotRows()
		set.addRows()
		set.update(false)
		set.update(true)
		for vectors := 1; vectors <= set.panelVectors; vectors++ {
			set.panel(vectors)
		}
	}
	walk()
	dotPairs()
	addPairs()
	build.Generate()
}

// pointer loads the address of a slice parameter's first element.
func pointer(name string) reg.Register { return build.Load(build.Param(name).Base(), build.GP64()) }

// length loads the length of a slice parameter.
func length(name string) reg.Register { return build.Load(build.Param(name).Len(), build.GP64()) }

func integer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// stride loads a parameter that counts numbers, as a count of bytes.
func stride(name string) reg.Register {
	r := integer(name)
	build.SHLQ(operand.U8(3), r)
	return r
}

// address returns where a parameter lies on the stack.
func address(name string) operand.Mem {
	param, err := build.Param(name).Resolve()
	if err != nil {
		panic(err)
	}
	return param.Addr
}

func clone(r reg.Register) reg.Register {
	c := build.GP64()
	build.MOVQ(r, c)
	return c
}

// while emits: for ; count >= step; count -= step { body() }.
func while(label string, count reg.Register, step int, body func()) {
	build.CMPQ(count, operand.U32(step))
	build.JL(operand.LabelRef(label + "Done"))
	build.Label(label)
	body()
	build.SUBQ(operand.U32(step), count)
	build.CMPQ(count, operand.U32(step))
	build.JGE(operand.LabelRef(label))
	build.Label(label + "Done")
}

// forEach emits: for i := range slice { body(i) }, for a slice parameter that is not empty.
func forEach(label, slice string, body func(i reg.Register)) {
	count, err := build.Param(slice).Len().Resolve()
	if err != nil {
		panic(err)
	}
	i := build.GP64()
	build.XORQ(i, i)
	build.Label(label)
	body(i)
	build.INCQ(i)
	build.CMPQ(i, count.Addr)
	build.JL(operand.LabelRef(label))
}

// unlessZero emits: if r != 0 { body() }.
func unlessZero(label string, r reg.Register, body func()) {
	build.TESTQ(r, r)
	build.JZ(operand.LabelRef(label))
	body()
	build.Label(label)
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}
