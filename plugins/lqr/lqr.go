// Package lqr is inverse LQR: it learns the state cost whose optimal controller
// imitates demonstrations.
package lqr

import (
	"cmp"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/plugins/internal/inverse"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/tensor"
)

// Plugin offers the method lqr.
var Plugin = sdk.Plugin{Name: "lqr", Version: sdk.Version, Methods: []sdk.Method{Method}}

// Method is imitation by inverse LQR.
var Method = sdk.Method{
	Name:    "lqr",
	Summary: "Inverse LQR: the state cost whose optimal controller imitates demonstrations",
	Source:  inverse.Source,
	Rule:    "minimise mean ‖u + Ks‖²  subject to  X = CCᵀ + AᵀX(A − BK),  where K = (R + BᵀXB)⁻¹BᵀXA",
	Params: []sdk.Param{
		{Name: "system", Type: sdk.ArraysFile, Help: "the matrices A and B, and the known input cost R (by default I)"},
		{Name: "demos", Type: sdk.TableFile, Help: "states and the inputs chosen there: columns x0, x1, ... and u0, u1, ..."},
		{Name: "test", Type: sdk.TableFile, Optional: true, Help: "further demonstrations, on which the loss is only reported"},
		{Name: "cost", Type: sdk.Choice, Choices: []string{"full", "diagonal"}, Default: "full", Help: "the form of the state cost Q = CCᵀ"},
	},
	Constrained: describe,
}

// maxWidth limits the states and the inputs. X has a dense Jacobian of n⁴ entries.
const maxWidth = 50

func describe(b *tensor.Builder, v sdk.Values) error {
	s, err := readSystem(v.Arrays("system"))
	if err != nil {
		return err
	}
	train, err := s.readDemos(v.Table("demos"))
	if err != nil {
		return err
	}
	if train.stateSquare == 0 {
		return fmt.Errorf("%s: every state x0, x1, ... is zero, which says nothing of the gain", v.Text("demos"))
	}
	units := s.chooseUnits(train)
	if !s.stabilisable(units.states) {
		return fmt.Errorf("%s: (A, B) is not stabilisable: no gain moves every eigenvalue of A inside the unit circle", v.Text("system"))
	}

	// From here on, state i is measured in units.states[i]. A is never inverted.
	row := b.Constant(units.states)
	column := row.Reshape(s.n, 1)
	A, B, R := constant(b, s.a).Mul(row).Div(column), constant(b, s.b).Div(column), constant(b, s.r)
	X, C := b.State("riccati", s.n, s.n), costFactor(b, v.Text("cost"), units.states)
	Q, Y := C.MatMul(C.T()), X.Add(X.T()).Times(0.5)
	BtY := B.T().MatMul(Y)
	K := R.Add(BtY.MatMul(B)).Solve(BtY.MatMul(A))
	closedLoop := A.Sub(B.MatMul(K))
	b.FixedPoint(X, Q.Add(A.T().MatMul(Y.MatMul(closedLoop))))
	b.Stable(closedLoop)
	gain := K.Div(row)
	misses := train.misses(b, gain).Flatten()
	residuals := misses.Times(1 / math.Sqrt(units.loss))
	if units.gain != nil {
		// The loss is then a narrow curved valley. The distance to the least-squares gain
		// is not, and is least at the same place if the demonstrations are exact.
		heat := b.Anneal(1, 1, 1, 1, 1, 1, 0.1, 0.01, 0.001)
		b.AnnealFirst()
		residuals = residuals.Concat(0, K.Sub(constant(b, units.gain)).Flatten().Mul(heat).Times(1/mat.Norm(units.gain, 2)))
	}
	b.MinimiseSquares(residuals)

	b.Report("gain", "K, where u = −Ks", gain)
	b.Report("cost", "Q; many full ones share a gain", Q.Div(row).Div(column))
	b.Report("riccati", "X, the cost to go", Y.Div(row).Div(column))
	b.ReportSpectralRadius("spectral_radius", "of A − BK; below 1 is stable", closedLoop)
	b.Report("train_loss", "mean ‖u + Ks‖² over the demonstrations", misses.Square().Total())
	if !v.Has("test") {
		return nil
	}
	test, err := s.readDemos(v.Table("test"))
	if err == nil {
		b.Report("test_loss", "the same over the test file", test.misses(b, gain).Square().Total())
	}
	return err
}

// costFactor returns the lower triangular or diagonal C, which starts at I.
func costFactor(b *tensor.Builder, form string, units []float64) tensor.Tensor {
	var places []int
	var start, unitOfRow []float64
	n := len(units)
	for i := range n {
		for j := 0; j < i && form == "full"; j++ {
			places, start, unitOfRow = append(places, i*n+j), append(start, 0), append(unitOfRow, units[i])
		}
		places, start, unitOfRow = append(places, i*n+i), append(start, 1), append(unitOfRow, units[i])
	}
	factor := b.Parameter("factor", len(places))
	b.Start(factor, start...)
	b.Show(factor, factor.Div(b.Constant(unitOfRow)))
	return factor.ScatterAdd(0, places, n*n).Reshape(n, n)
}

func constant(b *tensor.Builder, m mat.Matrix) tensor.Tensor {
	raw := mat.DenseCopyOf(m).RawMatrix()
	return b.Constant(raw.Data, raw.Rows, raw.Cols)
}

// A system is s⁺ = As + Bu, with n states, k inputs and the input cost R.
type system struct {
	n, k    int
	a, b, r *mat.Dense
}

func readSystem(file *input.Arrays) (*system, error) {
	a, err := file.Get("A", input.Any, input.Any)
	if err != nil {
		return nil, err
	}
	n := a.Shape[0]
	_, notSquare := file.Get("A", n, n)
	b, err := file.Get("B", n, input.Any)
	if err = cmp.Or(notSquare, err, inverse.CheckSpelling(file, "R")); err != nil {
		return nil, err
	}
	k := b.Shape[1]
	if max(n, k) > maxWidth {
		return nil, fmt.Errorf("%s: A and B have %d states and %d inputs, and the limit for each is %d", file.File, n, k, maxWidth)
	}
	s := &system{n: n, k: k, a: mat.NewDense(n, n, a.Data), b: mat.NewDense(n, k, b.Data), r: identity(k)}
	if file.Has("R") {
		r, err := inverse.InputCost(file, k)
		if err != nil {
			return nil, err
		}
		s.r = mat.NewDense(k, k, r.Data)
	}
	return s, nil
}

func identity(n int) *mat.Dense {
	m := mat.NewDense(n, n, nil)
	for i := range n {
		m.Set(i, i, 1)
	}
	return m
}
