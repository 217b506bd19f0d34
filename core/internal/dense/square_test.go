package dense

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/mat"
)

// The orders lie on both sides of each size at which the algorithms change.
var testOrders = []int{1, 7, Tile, Tile + 1, 75, sharedOrder + 3, packedOrder + 9}

func (s Shape) has(i, j int) bool { return s == Full || s == Upper && i <= j || s == Lower && i >= j }

func randomShaped(r *rand.Rand, n int, s Shape) *mat.Dense {
	a := mat.NewDense(n, n, nil)
	a.Apply(func(i, j int, _ float64) float64 {
		if !s.has(i, j) {
			return 0
		}
		return r.NormFloat64()
	}, a)
	return a
}

func TestShapedProductsAgreeWithGonum(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	check := func(n int, left, right Shape) {
		a, b := randomShaped(r, n, left), randomShaped(r, n, right)
		var want mat.Dense
		want.Mul(a, b)
		for part := range Lower + 1 {
			got := randomShaped(r, n, Full)
			MulSquare(got.RawMatrix().Data, a.RawMatrix().Data, b.RawMatrix().Data, n, left, right, part)
			for k, v := range got.RawMatrix().Data {
				if i, j := k/n, k%n; part.has(i, j) && !(math.Abs(v-want.At(i, j)) < 1e-10) {
					t.Fatalf("order %d, shapes %d, %d and %d: entry (%d, %d) is %v, want %v", n, left, right, part, i, j, v, want.At(i, j))
				}
			}
		}
	}
	for _, n := range testOrders {
		for shapes := range Shape(9) {
			check(n, shapes/3, shapes%3)
		}
	}
	check(wideOrder+5, Lower, Upper)
}

func TestCholeskyFactorsSolvesAndInverts(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for _, n := range testOrders {
		u := randomShaped(r, n, Upper)
		for i := range n {
			u.Set(i, i, 2*math.Sqrt(float64(n)))
		}
		var a, product mat.Dense
		a.Mul(u.T(), u)
		x := mat.NewVecDense(n, randomShaped(r, n, Full).RawRowView(0))
		b := mat.NewVecDense(n, nil)
		b.MulVec(&a, x)
		c := Cholesky{mat.DenseCopyOf(&a).RawMatrix().Data, n}
		if !c.Factor(0) {
			t.Fatalf("order %d: a definite matrix is refused", n)
		}
		if c.Solve(b.RawVector().Data); !mat.EqualApprox(b, x, 1e-10) {
			t.Errorf("order %d: the solution is wrong", n)
		}
		w := mat.NewDense(n, n, nil)
		InvertUpper(w.RawMatrix().Data, c.Entries, n)
		if product.Mul(u, w); !mat.EqualApprox(&product, mat.NewDense(n, n, Affine(1, 0, New(n, n)).Data), 1e-10) {
			t.Errorf("order %d: the inverse of the factor is wrong", n)
		}
		// The last pivot is the square of u's last entry.
		last := u.At(n-1, n-1) * u.At(n-1, n-1)
		if (Cholesky{mat.DenseCopyOf(&a).RawMatrix().Data, n}).Factor(1.01 * last / a.At(n-1, n-1)) {
			t.Errorf("order %d: a pivot under the floor is accepted", n)
		}
		if a.Set(n-1, n-1, a.At(n-1, n-1)-1.01*last); (Cholesky{a.RawMatrix().Data, n}).Factor(0) {
			t.Errorf("order %d: an indefinite matrix is accepted", n)
		}
	}
}
