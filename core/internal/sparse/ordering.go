package sparse

import "math"

// An ordering finds an order of elimination with little fill, by approximate
// minimum degree on the pattern of A + Aᵀ (Amestoy, Davis and Duff 1996). An
// eliminated vertex becomes an element, which stands for the clique it leaves.
type ordering struct {
	vertices []vertex
	buckets  []int32 // the first vertex of each degree
	least    int32   // no bucket below this one is in use
	pool     []int32 // holds the members of elements
	left     int32
}

type vertex struct {
	links          []int32 // its elements, then its neighbours; of an element, its members
	elements       int32   // how many links are elements
	degree         int32
	next, previous int32 // in its bucket
	seen           int32 // the pivot that last met it, plus 1
	outside        int32 // of an element: its members outside the pivot's clique
	gone           bool
}

const none = -1

// minimumDegree returns the order, or nil once it predicts that the factors will
// take more than maxWork multiplications or hold more than maxFill entries.
func minimumDegree(a *Matrix, maxWork, maxFill float64) (order []int32, fill int) {
	o, crowded := newOrdering(a)
	order = make([]int32, 0, a.Rows())
	work := 0.0
	for o.left > 0 {
		for o.buckets[o.least] == none {
			o.least++
		}
		pivot := o.buckets[o.least]
		order = append(order, pivot)
		size := o.eliminate(pivot) + len(crowded)
		work, fill = work+float64(size*size), fill+size
		// The clique must itself be eliminated, which shows a hopeless case early.
		if s := float64(size); work+s*s*s/3 > maxWork || 2*float64(fill)+s*s > maxFill {
			return nil, 0
		}
	}
	return append(order, crowded...), fill
}

// newOrdering sets aside the crowded vertices, which go last and would slow every step.
func newOrdering(a *Matrix) (o *ordering, crowded []int32) {
	n := a.Rows()
	o = &ordering{vertices: make([]vertex, n), buckets: make([]int32, n+1)}
	for i := range n {
		columns, _ := a.Row(i)
		o.vertices[i].degree += int32(len(columns))
		for _, j := range columns {
			o.vertices[j].degree++
		}
	}
	room := make([]int32, 2*len(a.Columns))
	for i := range o.vertices {
		v := &o.vertices[i]
		v.links, room = room[:0:v.degree], room[v.degree:]
		if v.gone = float64(v.degree) > 8*math.Sqrt(float64(n)); v.gone {
			crowded = append(crowded, int32(i))
		}
	}
	for i := range int32(n) {
		columns, _ := a.Row(int(i))
		for _, j := range columns {
			if u, v := &o.vertices[i], &o.vertices[j]; i != j && !u.gone && !v.gone {
				u.links, v.links = append(u.links, j), append(v.links, i)
			}
		}
	}
	for i := range o.buckets {
		o.buckets[i] = none
	}
	for i := range int32(n) {
		if v := &o.vertices[i]; !v.gone {
			v.links = o.appendUnseen(v.links[:0], v.links, -i-1)
			o.insert(i, int32(len(v.links)))
			o.left++
		}
	}
	return o, crowded
}

// appendUnseen appends the vertices of list that remain and lack the stamp, and stamps them.
func (o *ordering) appendUnseen(dst, list []int32, stamp int32) []int32 {
	for _, i := range list {
		if v := &o.vertices[i]; !v.gone && v.seen != stamp {
			v.seen = stamp
			dst = append(dst, i)
		}
	}
	return dst
}

func (o *ordering) insert(i, degree int32) {
	v := &o.vertices[i]
	v.degree, v.previous, v.next = degree, none, o.buckets[degree]
	if v.next != none {
		o.vertices[v.next].previous = i
	}
	o.buckets[degree], o.least = i, min(o.least, degree)
}

func (o *ordering) remove(v *vertex) {
	if v.next != none {
		o.vertices[v.next].previous = v.previous
	}
	if v.previous != none {
		o.vertices[v.previous].next = v.next
	} else {
		o.buckets[v.degree] = v.next
	}
}

// eliminate turns the pivot into an element, and returns the size of its clique.
func (o *ordering) eliminate(pivot int32) int {
	p, stamp := &o.vertices[pivot], pivot+1
	o.remove(p)
	p.gone = true
	o.left--
	if cap(o.pool) < int(o.left) {
		o.pool = make([]int32, 0, 4*len(o.vertices))
	}
	clique := o.appendUnseen(o.pool, p.links[p.elements:], stamp)
	for _, e := range p.links[:p.elements] {
		clique = o.appendUnseen(clique, o.vertices[e].links, stamp)
		o.vertices[e].links = nil // absorbed
	}
	p.links, o.pool = clique, clique[len(clique):]
	for _, i := range clique {
		v := &o.vertices[i]
		for _, e := range v.links[:v.elements] {
			element := &o.vertices[e]
			if element.seen != stamp {
				element.seen, element.outside = stamp, int32(len(element.links))
			}
			element.outside--
		}
	}
	for _, i := range clique {
		v := &o.vertices[i]
		o.remove(v)
		o.insert(i, min(o.left-1, int32(len(clique)-1)+o.relink(v, pivot)))
	}
	return len(clique)
}

// relink replaces by the pivot those links of v that its clique covers, and
// returns a bound on the neighbours of v outside that clique.
func (o *ordering) relink(v *vertex, pivot int32) (degree int32) {
	kept := v.links[:0]
	for _, e := range v.links[:v.elements] {
		if outside := o.vertices[e].outside; outside > 0 {
			kept, degree = append(kept, e), degree+outside
		}
	}
	elements := len(kept)
	for _, j := range v.links[v.elements:] {
		if u := &o.vertices[j]; !u.gone && u.seen != pivot+1 {
			kept, degree = append(kept, j), degree+1
		}
	}
	kept = append(kept, pivot) // there is room: v has lost a link to the pivot or to one of its elements
	kept[elements], kept[len(kept)-1] = pivot, kept[elements]
	v.links, v.elements = kept, int32(elements+1)
	return degree
}
