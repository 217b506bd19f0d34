package lqr

import (
	"fmt"
	"math"

	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/plugins/internal/inverse"
	"github.com/lurie-toolbox/lurie/sdk/tensor"
)

// demos are the triangle of the QR factorisation of [states inputs]/√rows. It has
// the same mean squares as the data, so a step costs the same for any number of rows.
type demos struct {
	states, inputs           *mat.Dense
	stateSquare, inputSquare float64 // mean ‖s‖² and mean ‖u‖²
}

func (s *system) readDemos(table *input.Table) (*demos, error) {
	width, rows := s.n+s.k, len(table.Lines)
	data := mat.NewDense(max(rows, width), width, nil)
	for j := range width {
		name := fmt.Sprintf("x%d", j)
		if j >= s.n {
			name = fmt.Sprintf("u%d", j-s.n)
		}
		numbers, err := table.Numbers(name)
		if err != nil {
			return nil, err
		}
		for i, number := range numbers {
			if math.Abs(number) > largestDatum {
				return nil, table.Errorf(i, name, "%v is too large to square", number)
			}
			data.Set(i, j, number/math.Sqrt(float64(rows)))
		}
	}
	lapack64.Geqrf(data.RawMatrix(), make([]float64, width), make([]float64, width), width)
	triangle := mat.DenseCopyOf(mat.NewTriDense(width, mat.Upper, data.RawMatrix().Data[:width*width]))
	d := &demos{states: triangle.Slice(0, width, 0, s.n).(*mat.Dense), inputs: triangle.Slice(0, width, s.n, width).(*mat.Dense)}
	d.stateSquare, d.inputSquare = square(mat.Norm(d.states, 2)), square(mat.Norm(d.inputs, 2))
	return d, inverse.CheckRows(table)
}

const largestDatum = 1e100

func square(x float64) float64 { return x * x }

// misses returns numbers whose squares add up to mean ‖u + Ks‖².
func (d *demos) misses(b *tensor.Builder, gain tensor.Tensor) tensor.Tensor {
	return constant(b, d.inputs).Add(constant(b, d.states).MatMul(gain.T()))
}
