package equations

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"maps"
	"slices"

	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/spell"
)

// A kind is what an expression is, whatever the values of the parameters.
type kind int

const (
	pending kind = iota // a let that is being checked
	number
	point  // a vector that is known before i is drawn and a gradient is taken
	vector // any other
)

// scalarFunctions are those of package expr.
var scalarFunctions = []string{"abs", "ceil", "exp", "floor", "log", "max", "min", "pow", "sqrt"}

type checker struct {
	*program
	lets      map[string]kind
	inMean    bool // a table's name stands for its rows
	inDefault bool
}

// check finds every mistake that does not depend on the parameters, and lists those.
func (p *program) check() error {
	gradients, samples := p.gradients()
	if err := p.listParams(samples); err != nil {
		return err
	}
	c := checker{program: p, lets: map[string]kind{}}
	for _, s := range p.statements {
		if err := c.statement(s); err != nil {
			return p.at(s.line, err)
		}
	}
	if len(p.each("next")) == 0 || !gradients {
		return fmt.Errorf("%s: a method needs a step that takes a gradient, as in \"state x\" and \"next x = x - grad(x)/L\"", p.file)
	}
	return nil
}

// gradients reports whether the file takes a gradient, and whether it takes one of a single term.
func (p *program) gradients() (some, sampled bool) {
	for _, s := range p.statements {
		if s.value == nil {
			continue
		}
		for node := range ast.Preorder(s.value) {
			if call, ok := node.(*ast.CallExpr); ok && name(call.Fun) == "grad" {
				some, sampled = true, sampled || len(call.Args) == 2
			}
		}
	}
	return some, sampled
}

func (p *program) listParams(samples bool) error {
	p.params = givenParams(samples, len(p.each("table")) > 0)
	for k, given := range p.params {
		if s := p.declared[given.Name]; s != nil && s.keyword != "param" {
			return p.at(s.line, fmt.Errorf("%s is a parameter already (%s): choose another name", s.name, given.Help))
		} else if s != nil {
			p.params[k].Default = s.right
		}
	}
	for _, s := range p.each("param") {
		if _, given := sdk.FindParam(p.params, s.name); !given {
			p.params = append(p.params, sdk.Param{Name: s.name, Default: s.right, Help: cmp.Or(s.comment, fmt.Sprint("declared on line ", s.line))})
		}
	}
	return nil
}

func (c checker) statement(s *statement) error {
	if s.value == nil {
		return nil
	}
	c.inDefault = s.keyword == "param"
	k, err := c.kind(s.value)
	switch {
	case err != nil:
		return err
	case s.keyword == "param" && k != number:
		return errors.New("a default must be a number")
	case s.keyword == "output" && k != point:
		return errors.New("the output is made of states and means of tables, and cannot depend on i or on a gradient")
	case s.keyword != "next":
		return nil
	case c.is(s.name, "table") && !s.row:
		return fmt.Errorf("%s is a table: write \"next %[1]s[i] = ...\"", s.name)
	case c.is(s.name, "state") && s.row:
		return fmt.Errorf("%s is a state, and has no rows", s.name)
	case !c.is(s.name, "state") && !c.is(s.name, "table"):
		return fmt.Errorf("%s is not a state or a table%s", s.name, spell.Hint(s.name, c.names()))
	case k == number && !isZero(s.value):
		return errors.New("the step is not linear: the next value is a number, and not a vector")
	}
	return nil
}

func (c checker) kind(e ast.Expr) (kind, error) {
	switch e := ast.Unparen(e).(type) {
	case *ast.BasicLit:
		_, err := exact.Parse(e.Value)
		return number, err
	case *ast.Ident:
		return c.identifier(e.Name)
	case *ast.UnaryExpr:
		if e.Op == token.ADD || e.Op == token.SUB {
			return c.kind(e.X)
		}
	case *ast.BinaryExpr:
		return c.binary(e)
	case *ast.CallExpr:
		return c.call(e)
	case *ast.IndexExpr:
		if !c.is(name(e.X), "table") {
			return 0, fmt.Errorf("%s is not a table%s", quoted(e.X), spell.Hint(name(e.X), c.names()))
		} else if name(e.Index) != "i" {
			return 0, fmt.Errorf("%s: only row i of a table can be read", quoted(e))
		}
		return vector, nil
	}
	return 0, fmt.Errorf("%s is not arithmetic", quoted(e))
}

func (c checker) identifier(name string) (kind, error) {
	param, isParam := sdk.FindParam(c.params, name)
	switch {
	case isParam && param.Type.IsNumber():
		return number, nil
	case c.is(name, "state"), c.is(name, "table") && c.inMean:
		return point, nil
	case c.is(name, "table"):
		return 0, fmt.Errorf("%s is a table: write %[1]s[i] or mean(%[1]s)", name)
	case c.is(name, "let") && c.inDefault:
		return 0, fmt.Errorf("a default can use parameters only: declare %s with param", name)
	case c.is(name, "let"):
		return c.let(c.declared[name])
	case name == "i":
		return 0, errors.New("i stands only in grad(i, x) and in y[i]")
	case name == "n":
		return 0, errors.New("unknown name n: only a method with a table has the number of terms")
	}
	return 0, fmt.Errorf("unknown name %.40s%s", name, spell.Hint(name, c.names()))
}

func (c checker) let(s *statement) (k kind, err error) {
	k, seen := c.lets[s.name]
	if seen && k == pending {
		return 0, fmt.Errorf("%s depends on itself", s.name)
	}
	if !seen {
		c.lets[s.name], c.inMean = pending, false
		k, err = c.kind(s.value)
		c.lets[s.name] = k
	}
	return k, c.at(s.line, err)
}

func (c checker) binary(e *ast.BinaryExpr) (kind, error) {
	left, err := c.kind(e.X)
	if err != nil {
		return 0, err
	}
	right, err := c.kind(e.Y)
	fault, adds := "", e.Op == token.ADD || e.Op == token.SUB
	switch {
	case err != nil:
		return 0, err
	case !adds && e.Op != token.MUL && e.Op != token.QUO:
		return 0, fmt.Errorf("%s is not one of + - * /", e.Op)
	case adds && (left == number && right != number && !isZero(e.X) || left != number && right == number && !isZero(e.Y)):
		fault = "adds a number to a vector"
	case e.Op == token.MUL && left != number && right != number:
		fault = "multiplies two vectors"
	case e.Op == token.QUO && right != number:
		fault = "divides by a vector"
	default:
		return max(left, right), nil
	}
	return 0, fmt.Errorf("the step is not linear: %s %s", quoted(e), fault)
}

func (c checker) call(e *ast.CallExpr) (kind, error) {
	function, args := name(e.Fun), e.Args
	averages := function == "mean" || function == "sum"
	switch {
	case function == "grad" && len(args) == 2 && name(args[0]) == "i":
		args = args[1:]
	case function == "grad" && len(args) != 1:
		return 0, errors.New("write grad(v) for the gradient of g, or grad(i, v) for that of term i")
	case averages && (len(args) != 1 || len(c.each("table")) == 0):
		return 0, fmt.Errorf("write %s(y), for a table y", function)
	case function != "grad" && !averages && !slices.Contains(scalarFunctions, function):
		return 0, fmt.Errorf("unknown function %s%s", quoted(e.Fun), cmp.Or(spell.Hint(function, slices.Concat(scalarFunctions, []string{"grad", "mean", "sum"})), "; a product needs *"))
	}
	c.inMean = averages || c.inMean && function != "grad"
	widest := number
	for _, arg := range args {
		k, err := c.kind(arg)
		if err != nil {
			return 0, err
		}
		widest = max(widest, k)
	}
	switch {
	case function == "grad" && widest == vector:
		return 0, fmt.Errorf("%s: a gradient cannot be taken at a point that depends on i or on another gradient", quoted(e))
	case function == "grad" && widest == number:
		return 0, fmt.Errorf("%s: a gradient is taken at a vector, not at a number", quoted(e))
	case function == "grad":
		return vector, nil
	case averages && widest != point:
		return 0, fmt.Errorf("%s: write %s(y) for a table y, with no i and no gradient in it", quoted(e), function)
	case !averages && widest != number:
		return 0, fmt.Errorf("the step is not linear: %s applies %s to a vector", quoted(e), function)
	}
	return widest, nil
}

func (c checker) names() []string {
	names := slices.Sorted(maps.Keys(c.declared))
	for _, p := range c.params {
		names = append(names, p.Name)
	}
	return names
}

// name returns the identifier that e is, or nothing.
func name(e ast.Expr) string {
	if identifier, ok := e.(*ast.Ident); ok {
		return identifier.Name
	}
	return ""
}

func isZero(e ast.Expr) bool {
	literal, ok := ast.Unparen(e).(*ast.BasicLit)
	if !ok {
		return false
	}
	x, err := exact.Parse(literal.Value)
	return err == nil && x.IsZero()
}

func quoted(e ast.Expr) string { return fmt.Sprintf("%.60q", types.ExprString(e)) }
