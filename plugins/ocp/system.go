package ocp

import (
	"cmp"
	"fmt"
	"math"

	"github.com/lurie-toolbox/lurie/core/input"
	"github.com/lurie-toolbox/lurie/plugins/internal/inverse"
	"github.com/lurie-toolbox/lurie/sdk"
)

// A system is a checked system file.
type system struct {
	horizon, inputs          int
	step                     stepper
	x0, target, q, r, qFinal input.Array
	maxControl               float64 // 0 for none

	file *input.Arrays
	err  error // the first fault in the file
}

func readSystem(v sdk.Values) (*system, error) {
	s := &system{file: v.Arrays("system")}
	s.err = inverse.CheckSpelling(s.file, "target", "max_control")
	horizon := s.setting(v, "horizon")
	if horizon != math.Trunc(horizon) {
		s.fail("horizon must be a whole number, not %v", horizon)
	}
	s.horizon = int(min(horizon, math.MaxInt32))
	if v.Has("max_control") || s.file.Has("max_control") {
		s.maxControl = s.setting(v, "max_control")
	}
	if s.readModel(); s.err != nil {
		return nil, s.err
	}
	n := len(s.x0.Data)
	s.q, s.qFinal, s.target = s.get("Q", n, n), s.get("Qf", n, n), input.Array{Shape: []int{n}, Data: make([]float64, n)}
	if s.file.Has("target") {
		s.target = s.get("target", n)
	}
	var err error
	s.r, err = inverse.InputCost(s.file, s.inputs)
	return s, cmp.Or(s.err, err, checkSize(s.file.File, s.horizon, n+s.inputs))
}

func (s *system) readModel() {
	switch model, _ := s.file.Find("model"); model.Text {
	case "linear":
		s.x0 = s.get("x0", input.Any)
		n := len(s.x0.Data)
		A, B := s.matrices("A", n, n), s.matrices("B", n, input.Any)
		if s.err == nil {
			s.step, s.inputs = linear(A, B), B.Shape[len(B.Shape)-1]
		}
	case "pendulum":
		s.x0 = s.get("x0", 2)
		s.step, s.inputs = pendulum(s.positive("dt"), s.number("gravity"), s.number("damping")), 1
	default:
		s.fail(`the key "model" must be "linear" or "pendulum", not %q`, model.Text)
	}
}

func (s *system) fail(format string, args ...any) {
	s.err = cmp.Or(s.err, fmt.Errorf("%s: %s", s.file.File, fmt.Sprintf(format, args...)))
}

func (s *system) get(key string, shape ...int) input.Array {
	array, err := s.file.Get(key, shape...)
	s.err = cmp.Or(s.err, err)
	return array
}

// matrices reads one matrix, or one for each step.
func (s *system) matrices(key string, rows, columns int) input.Array {
	if entry, _ := s.file.Find(key); len(entry.Array.Shape) == 3 {
		return s.get(key, s.horizon, rows, columns)
	}
	return s.get(key, rows, columns)
}

func (s *system) number(key string) float64 {
	if array := s.get(key); len(array.Data) > 0 {
		return array.Data[0]
	}
	return 0
}

func (s *system) positive(key string) float64 {
	number := s.number(key)
	if number <= 0 {
		s.fail("%s must be above 0, not %v", key, number)
	}
	return number
}

// setting reads a positive number from the command line or else from the file.
func (s *system) setting(v sdk.Values, key string) float64 {
	if v.Has(key) {
		return v.Float(key)
	}
	return s.positive(key)
}
