package equations

import (
	"fmt"
	"go/ast"
	"go/token"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/class"
	"github.com/lurie-toolbox/lurie/sdk/expr"
	"github.com/lurie-toolbox/lurie/sdk/rule"
)

// A value is a number or a vector. The other field is zero.
type value struct {
	number   exact.Number
	vector   rule.Vector
	isVector bool
}

func vectorValue(v rule.Vector) value { return value{vector: v, isVector: true} }

// An evaluator computes the expressions of a checked program.
type evaluator struct {
	*program
	builder *rule.Builder
	values  sdk.Values
	known   map[string]value
	tables  map[string]rule.Table
}

func (p *program) describe(b *rule.Builder, values sdk.Values) error {
	class.Assume(b, values)
	b.Count(exact.Number{}) // without a table, n is a parameter like any other
	e := evaluator{p, b, values, map[string]value{}, map[string]rule.Table{}}
	for _, s := range p.each("state") {
		e.known[s.name] = vectorValue(b.State(s.name))
	}
	for _, s := range p.each("table") {
		b.Count(values.Number("n"))
		e.tables[s.name] = b.Table(s.name)
		e.known[s.name] = vectorValue(e.tables[s.name].Mean()) // the bare name occurs only inside mean
	}
	for _, s := range append(p.each("next"), p.each("output")...) {
		v, err := e.eval(s.value)
		switch {
		case err != nil:
			return p.at(s.line, err)
		case s.keyword == "output":
			b.Output(v.vector)
		case s.row:
			b.Next(e.tables[s.name].Own(), v.vector)
		default:
			b.Next(e.known[s.name].vector, v.vector)
		}
	}
	method, err := b.Build()
	if err != nil {
		return fmt.Errorf("%s: %w", p.file, err)
	}
	if method.NeedsSigma2() {
		sigma2 := values.Number("sigma2")
		b.Sigma2(sigma2)
		method.Class.Sigma2 = &sigma2
	}
	return p.checkDefaultOutput(*method)
}

// checkDefaultOutput explains a missing fixed point that is due only to the order of the states.
func (p *program) checkDefaultOutput(method firstorder.Method) error {
	states := p.each("state")
	if len(states) < 2 || len(p.each("output")) > 0 {
		return nil
	}
	for k, state := range states {
		method.Output = firstorder.Variable(firstorder.State, k)
		if _, err := method.FixedPoint(); err == nil && k == 0 {
			break
		} else if err == nil {
			return p.at(states[0].line, fmt.Errorf("the first state %s is the output by default, but is not x* at the fixed point: add the line \"output %s\"",
				states[0].name, state.name))
		}
	}
	return nil
}

func (e evaluator) eval(tree ast.Expr) (value, error) {
	switch node := ast.Unparen(tree).(type) {
	case *ast.Ident:
		return e.identifier(node.Name)
	case *ast.IndexExpr:
		return vectorValue(e.tables[name(node.X)].Own()), nil
	case *ast.UnaryExpr:
		x, err := e.eval(node.X)
		if err != nil {
			return x, err
		}
		return apply(node.Op, value{}, x)
	case *ast.BinaryExpr:
		operands, err := e.evalAll(node.X, node.Y)
		if err != nil {
			return value{}, err
		}
		return apply(node.Op, operands[0], operands[1])
	case *ast.CallExpr:
		return e.call(name(node.Fun), node.Args)
	default:
		x, err := expr.Eval(node, nil) // a literal
		return value{number: x}, err
	}
}

func (e evaluator) evalAll(trees ...ast.Expr) (values []value, err error) {
	values = make([]value, len(trees))
	for k, tree := range trees {
		if values[k], err = e.eval(tree); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (e evaluator) identifier(name string) (value, error) {
	if v, ok := e.known[name]; ok {
		return v, nil
	}
	if !e.is(name, "let") {
		return value{number: e.values.Number(name)}, nil
	}
	v, err := e.eval(e.declared[name].value)
	e.known[name] = v
	return v, e.at(e.declared[name].line, err)
}

func (e evaluator) call(function string, trees []ast.Expr) (value, error) {
	sampled := function == "grad" && len(trees) == 2
	if sampled {
		trees = trees[1:]
	}
	args, err := e.evalAll(trees...)
	switch {
	case err != nil:
		return value{}, err
	case sampled:
		return vectorValue(e.builder.Sample(args[0].vector)), nil
	case function == "grad":
		return vectorValue(e.builder.Grad(args[0].vector)), nil
	case function == "mean":
		return args[0], nil
	case function == "sum":
		return apply(token.MUL, value{number: e.values.Number("n")}, args[0])
	}
	numbers := make([]exact.Number, len(args))
	for k, arg := range args {
		numbers[k] = arg.number
	}
	x, err := expr.Call(function, numbers)
	return value{number: x}, err
}

func apply(op token.Token, x, y value) (result value, err error) {
	result.isVector = x.isVector || y.isVector
	switch {
	case !result.isVector:
		result.number, err = expr.Apply(op, x.number, y.number)
	case op == token.ADD:
		result.vector = x.vector.Plus(y.vector)
	case op == token.SUB:
		result.vector = x.vector.Minus(y.vector)
	case !x.isVector:
		result.vector = y.vector.Times(x.number)
	default:
		var factor exact.Number
		factor, err = expr.Apply(op, exact.Int(1), y.number)
		result.vector = x.vector.Times(factor)
	}
	for _, t := range result.vector.Linear() {
		if t.Coefficient.Bits() > firstorder.MaxBits {
			return value{}, fmt.Errorf("a coefficient needs more than %d bits", firstorder.MaxBits)
		}
	}
	return result, err
}
