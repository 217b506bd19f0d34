package constrained

import (
	"context"
	"errors"
	"fmt"
)

// Derivatives says where the derivatives of a Problem come from.
type Derivatives int

// The sources of derivatives. The numbers are those of the plugin protocol.
const (
	FromGraph    Derivatives = iota // automatic differentiation of Nodes
	FromJacobian                    // Callbacks, which fill Value.Jacobian
	FromProducts                    // Callbacks, which fill Value.Products
)

// Callbacks computes J and f where they cannot be a graph, as with a simulator.
// An error ends the run. Where J or f is not defined, answer NaN instead, and the
// solver steps back. Calls do not overlap.
type Callbacks interface {
	Evaluate(ctx context.Context, request Request) (Answer, error)
}

// A Request asks for the same things at each of several points.
type Request struct {
	Points      [][]float64 // each z = (x, θ)
	Derivatives bool        // whether derivatives are wanted too
	Cotangents  [][]float64 // under FromProducts, each a v as long as x
}

// An Answer has a Value for each point of a Request.
type Answer struct {
	Values []Value
}

// A Value is J and f at one point, and their derivatives if the request asked.
type Value struct {
	J        float64
	F        []float64
	Gradient []float64 // ∂J/∂z
	// Jacobian is ∂f/∂z, under FromJacobian. It is dense, row by row, unless Rows
	// and Columns give the place of each entry. Entries in one place add up.
	Jacobian      []float64
	Rows, Columns []int
	// Products holds vᵀ∂f/∂z for each cotangent v, under FromProducts.
	Products [][]float64
}

// Pointwise makes Callbacks of a function that answers for one point of a request.
type Pointwise func(z []float64, request Request) (Value, error)

// Evaluate calls f at each point.
func (f Pointwise) Evaluate(ctx context.Context, request Request) (Answer, error) {
	values := make([]Value, len(request.Points))
	for i, z := range request.Points {
		var err error
		if values[i], err = f(z, request); err != nil || ctx.Err() != nil {
			return Answer{}, errors.Join(err, ctx.Err())
		}
	}
	return Answer{Values: values}, nil
}

// Call evaluates the callbacks at points, in one request, and checks the answer.
// With derivatives, each Value has a Jacobian whichever kind the callbacks offer:
// the products with the unit vectors are its rows.
func (p *Problem) Call(ctx context.Context, points [][]float64, derivatives bool) ([]Value, error) {
	if p.Callbacks == nil {
		return nil, errors.New("the problem's callbacks are not attached")
	}
	m, n := p.Sizes()
	request := Request{Points: points, Derivatives: derivatives}
	if derivatives && p.Derivatives == FromProducts {
		if m > MaxEntries/(m+n) {
			return nil, fmt.Errorf("the products would fill a Jacobian of over %d entries: offer a sparse one instead", MaxEntries)
		}
		for i := range m {
			request.Cotangents = append(request.Cotangents, make([]float64, m))
			request.Cotangents[i][i] = 1
		}
	}
	answer, err := p.Callbacks.Evaluate(ctx, request)
	if err != nil {
		return nil, err
	}
	if len(answer.Values) != len(points) {
		return nil, fmt.Errorf("the callback gave %d values for %d points", len(answer.Values), len(points))
	}
	for i := range answer.Values {
		if err := answer.Values[i].complete(request, m, m+n); err != nil {
			return nil, fmt.Errorf("the callback's answer: %w", err)
		}
	}
	return answer.Values, nil
}

// complete checks the sizes in v, and turns products into a dense Jacobian.
func (v *Value) complete(request Request, rows, columns int) error {
	if len(v.F) != rows {
		return fmt.Errorf("f has %d entries, want %d", len(v.F), rows)
	}
	if !request.Derivatives {
		return nil
	}
	if len(v.Gradient) != columns {
		return fmt.Errorf("the gradient has %d entries, want %d", len(v.Gradient), columns)
	}
	if request.Cotangents != nil {
		v.Jacobian, v.Rows, v.Columns = nil, nil, nil
		for _, product := range v.Products {
			if len(product) != columns {
				return fmt.Errorf("a product has %d entries, want %d", len(product), columns)
			}
			v.Jacobian = append(v.Jacobian, product...)
		}
	}
	if len(v.Rows)+len(v.Columns) == 0 {
		if len(v.Jacobian) != rows*columns {
			return fmt.Errorf("the Jacobian or its products have %d entries, want %d × %d", len(v.Jacobian), rows, columns)
		}
		return nil
	}
	if len(v.Rows) != len(v.Jacobian) || len(v.Columns) != len(v.Jacobian) {
		return fmt.Errorf("the Jacobian has %d entries, %d rows and %d columns", len(v.Jacobian), len(v.Rows), len(v.Columns))
	}
	return errors.Join(checkIndices(v.Rows, rows), checkIndices(v.Columns, columns))
}

// Place returns the row and column of entry k of the Jacobian.
func (v *Value) Place(k int) (row, column int) {
	if len(v.Rows) == 0 {
		return k / len(v.Gradient), k % len(v.Gradient)
	}
	return v.Rows[k], v.Columns[k]
}
