package constrained

import (
	"errors"
	"fmt"
	"slices"
)

// A Ref refers to a node by its position in Problem.Nodes, counted from 1. Zero is no node.
type Ref int

// A Node is one operation on float64 tensors of static shape, in row-major order.
type Node struct {
	Op    Op
	Args  []Ref
	Shape []int // of the result; empty for a scalar
	Axis  int
	Index []int
	Data  []float64
}

// An Op is what a Node computes. The numbers are those of the plugin protocol.
type Op int

// The operations. Those on two tensors broadcast as NumPy's do.
const (
	Constant  Op = iota + 1 // Data
	State                   // block Index[0] of x
	Parameter               // block Index[0] of θ
	Heat                    // the scalar that Problem.Annealing drives

	Add
	Sub
	Mul
	Div
	Neg
	Square
	Sqrt
	Exp
	Log
	Sin
	Cos
	Tanh
	Positive // 1 where the argument is above 0, else 0

	Reshape
	Transpose  // axis i of the result is axis Index[i] of the argument
	Concat     // along Axis
	Gather     // entry i along Axis is the argument's entry Index[i]
	ScatterAdd // the argument's entry i along Axis is added to entry Index[i]

	Sum // along Axis, which is dropped
	LogSumExp
	Softmax // along Axis, which is kept
	LogSoftmax

	MatMul // of the last two axes, batched over the others
	Solve  // Y with Args[0]·Y = Args[1], batched likewise
)

var opNames = [...]string{"", "constant", "state", "parameter", "heat", "add", "sub", "mul", "div", "neg",
	"square", "sqrt", "exp", "log", "sin", "cos", "tanh", "positive", "reshape", "transpose", "concat", "gather",
	"scatter-add", "sum", "logsumexp", "softmax", "log-softmax", "matmul", "solve"}

func (op Op) String() string {
	if op < Constant || op > Solve {
		return fmt.Sprintf("operation %d", int(op))
	}
	return opNames[op]
}

// Limits on a description, well above real use.
const (
	MaxRank    = 8
	MaxEntries = 1 << 25 // in one tensor
	MaxNodes   = 1 << 18
)

// Size returns the number of entries of a tensor.
func Size(shape []int) int {
	size := 1
	for _, length := range shape {
		size *= length
	}
	return size
}

// CheckShape reports a shape that is empty along an axis or past the limits.
func CheckShape(shape []int) error {
	if len(shape) > MaxRank {
		return fmt.Errorf("a tensor has %d axes, and the limit is %d", len(shape), MaxRank)
	}
	size := 1
	for _, length := range shape {
		if length < 1 {
			return fmt.Errorf("shape %v has no entries", shape)
		}
		if length > MaxEntries/size {
			return fmt.Errorf("shape %v is past the limit of %d entries", shape, MaxEntries)
		}
		size *= length
	}
	return nil
}

// ResultShape checks n against the nodes before it and returns the shape of its
// result. It reads n.Shape only where the arguments leave the shape open.
func (n *Node) ResultShape(earlier []Node) ([]int, error) {
	if n.Op < Constant || n.Op > Solve {
		return nil, errors.New("no such operation")
	}
	if len(n.Args) != n.arity() {
		return nil, fmt.Errorf("has %d arguments, want %d", len(n.Args), n.arity())
	}
	args := make([][]int, len(n.Args))
	for i, r := range n.Args {
		if r < 1 || int(r) > len(earlier) {
			return nil, fmt.Errorf("reads node %d, which is not an earlier one (a cycle?)", r)
		}
		args[i] = earlier[r-1].Shape
	}
	if err := CheckShape(n.Shape); err != nil {
		return nil, err
	}
	if n.Op >= Concat && n.Op <= LogSoftmax && (n.Axis < 0 || n.Axis >= len(args[0])) {
		return nil, fmt.Errorf("shape %v has no axis %d", args[0], n.Axis)
	}
	shape, err := n.shapeFrom(args)
	if err != nil {
		return nil, err
	}
	return shape, CheckShape(shape)
}

func (n *Node) arity() int {
	switch n.Op {
	case Constant, State, Parameter, Heat:
		return 0
	case Add, Sub, Mul, Div, MatMul, Solve:
		return 2
	case Concat:
		return max(1, len(n.Args))
	default:
		return 1
	}
}

func (n *Node) shapeFrom(args [][]int) ([]int, error) {
	switch n.Op {
	case Constant:
		return n.Shape, checkNumbers(n.Data, n.Shape)
	case State, Parameter:
		return n.Shape, nil
	case Heat:
		return nil, nil
	case Add, Sub, Mul, Div:
		return broadcast(args[0], args[1])
	case Reshape:
		if Size(n.Shape) != Size(args[0]) {
			return nil, fmt.Errorf("shape %v cannot become %v", args[0], n.Shape)
		}
		return n.Shape, nil
	case Transpose:
		return permuted(args[0], n.Index)
	case Concat:
		return joined(args, n.Axis)
	case Gather:
		return withLength(args[0], n.Axis, len(n.Index)), checkIndices(n.Index, args[0][n.Axis])
	case ScatterAdd:
		if len(n.Shape) != len(args[0]) || len(n.Index) != args[0][n.Axis] {
			return nil, fmt.Errorf("%d indices do not take shape %v to %v", len(n.Index), args[0], n.Shape)
		}
		return withLength(args[0], n.Axis, n.Shape[n.Axis]), checkIndices(n.Index, n.Shape[n.Axis])
	case Sum, LogSumExp:
		return slices.Concat(args[0][:n.Axis], args[0][n.Axis+1:]), nil
	case MatMul, Solve:
		return productShape(args[0], args[1], n.Op == Solve)
	default:
		return args[0], nil
	}
}

func withLength(shape []int, axis, length int) []int {
	shape = slices.Clone(shape)
	shape[axis] = length
	return shape
}

func broadcast(a, b []int) ([]int, error) {
	long, short := a, b
	if len(a) < len(b) {
		long, short = b, a
	}
	shape := slices.Clone(long)
	tail := shape[len(long)-len(short):]
	for i, length := range short {
		if length != tail[i] && length != 1 && tail[i] != 1 {
			return nil, fmt.Errorf("shapes %v and %v do not broadcast", a, b)
		}
		tail[i] = max(tail[i], length)
	}
	return shape, nil
}

func permuted(from, order []int) ([]int, error) {
	var shape []int
	for i, axis := range order {
		if axis >= 0 && axis < len(from) && !slices.Contains(order[:i], axis) {
			shape = append(shape, from[axis])
		}
	}
	if len(shape) != len(from) || len(order) != len(from) {
		return nil, fmt.Errorf("%v is not an order of the axes of shape %v", order, from)
	}
	return shape, nil
}

func joined(parts [][]int, axis int) ([]int, error) {
	shape := withLength(parts[0], axis, 0)
	for _, part := range parts {
		if len(part) != len(shape) || !slices.Equal(withLength(part, axis, shape[axis]), shape) {
			return nil, fmt.Errorf("shapes %v and %v do not join along axis %d", parts[0], part, axis)
		}
		shape[axis] += part[axis]
	}
	return shape, nil
}

func productShape(a, b []int, square bool) ([]int, error) {
	i, j := len(a)-2, len(b)-2
	if i < 0 || j < 0 || a[i+1] != b[j] || square && a[i] != a[i+1] {
		return nil, fmt.Errorf("shapes %v and %v do not fit", a, b)
	}
	batch, err := broadcast(a[:i], b[:j])
	return append(batch, a[i], b[j+1]), err
}

func checkIndices(indices []int, length int) error {
	for _, index := range indices {
		if index < 0 || index >= length {
			return fmt.Errorf("index %d is outside an axis of length %d", index, length)
		}
	}
	return nil
}
