package autodiff

import "github.com/lurie-toolbox/lurie/core/constrained"

// isShape reports whether n only moves entries about.
func (n *node) isShape() bool {
	return n.Op == constrained.Transpose || n.Op == constrained.Concat || n.Op == constrained.Gather
}

// layOut works out where each entry of n reads its arguments.
func (c *Compiler) layOut(n *node) {
	a := n.args[0].Shape
	switch n.Op {
	case constrained.Add, constrained.Sub, constrained.Mul, constrained.Div:
		n.length = 1
		for k, arg := range n.args {
			if arg.size == 1 {
				n.places[k] = []int32{}
			} else {
				n.places[k] = c.broadcast(arg.Shape, n.Shape)
			}
		}
	case constrained.MatMul, constrained.Solve:
		n.length, n.stride = a[len(a)-1], n.Shape[len(n.Shape)-1]
		for k, arg := range n.args {
			n.places[k] = c.broadcast(arg.Shape[:len(arg.Shape)-2], n.Shape[:len(n.Shape)-2])
		}
	case constrained.Neg, constrained.Reshape:
	default:
		n.length, n.stride = a[n.Axis], constrained.Size(a[n.Axis+1:])
		if n.Op == constrained.ScatterAdd {
			c.sortSources(n)
		}
	}
}

// place returns where entry or batch i of n is in its argument k.
func (n *node) place(k, i int) int {
	switch places := n.places[k]; {
	case places == nil:
		return i
	case len(places) == 0: // a scalar
		return 0
	default:
		return int(places[i])
	}
}

// factors returns where the sum for entry i of a product starts in each argument.
func (n *node) factors(i int) (left, right int) {
	if n.Op != constrained.MatMul {
		return n.place(0, i), n.place(1, i)
	}
	height, width := n.Shape[len(n.Shape)-2], n.stride
	batch, row := i/width/height, i/width%height
	return (n.place(0, batch)*height + row) * n.length, n.place(1, batch)*n.length*width + i%width
}

// line returns where the i-th line along the axis starts in the argument.
func (n *node) line(i int) int { return i/n.stride*n.length*n.stride + i%n.stride }

func (c *Compiler) sortSources(n *node) {
	n.bounds, n.sources = c.list(n.Shape[n.Axis]+2), c.list(len(n.Index))
	for _, target := range n.Index {
		n.bounds[target+2]++
	}
	for i := 2; i < len(n.bounds); i++ {
		n.bounds[i] += n.bounds[i-1]
	}
	for source, target := range n.Index {
		n.sources[n.bounds[target+1]] = int32(source)
		n.bounds[target+1]++
	}
}

// broadcast returns the place in shape from of each entry of shape to, or nil if they agree.
func (c *Compiler) broadcast(from, to []int) []int32 {
	if constrained.Size(from) == constrained.Size(to) {
		return nil
	}
	var strides [constrained.MaxRank]int
	for axis, length := range from {
		if length > 1 {
			strides[len(to)-len(from)+axis] = constrained.Size(from[axis+1:])
		}
	}
	return c.strided(to, strides[:])
}

// strided returns Σ index·stride for each index of a shape, in row-major order.
func (c *Compiler) strided(shape, strides []int) []int32 {
	places, done := c.list(constrained.Size(shape)), 1
	for axis := len(shape) - 1; axis >= 0; axis-- {
		for i := done; i < done*shape[axis]; i++ {
			places[i] = places[i-done] + int32(strides[axis])
		}
		done *= shape[axis]
	}
	return places
}

func (c *Compiler) rearrange(n *node) []entry {
	from, shape := c.entries(n.args[0]), n.args[0].Shape
	if n.Op == constrained.Transpose {
		var strides [constrained.MaxRank]int
		for axis, source := range n.Index {
			strides[axis] = constrained.Size(shape[source+1:])
		}
		entries := c.strided(n.Shape, strides[:])
		for i, place := range entries {
			entries[i] = from[place]
		}
		return entries
	}
	entries, outer, stride := c.list(n.size)[:0], constrained.Size(shape[:n.Axis]), constrained.Size(shape[n.Axis+1:])
	for i := range outer {
		if n.Op == constrained.Concat {
			for _, r := range n.Args {
				part := c.entries(&c.nodes[r-1])
				entries = append(entries, part[i*len(part)/outer:(i+1)*len(part)/outer]...)
			}
			continue
		}
		for _, index := range n.Index {
			for first, k := (i*shape[n.Axis]+index)*stride, 0; k < stride; k++ {
				entries = append(entries, from[first+k])
			}
		}
	}
	return entries
}
