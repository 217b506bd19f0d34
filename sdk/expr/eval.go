package expr

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"

	"github.com/lurie-toolbox/lurie/core/exact"
)

// A Scope gives the value of a name.
type Scope func(name string) (exact.Number, error)

var (
	errDivision = errors.New("division by zero")
	errTooLong  = fmt.Errorf("a number in it needs more than %d bits", MaxBits)
)

// Value parses and evaluates text.
func Value(text string, scope Scope) (exact.Number, error) {
	if x, err := exact.Parse(text); err == nil {
		return bounded(x)
	}
	tree, err := Parse(text)
	if err != nil {
		return exact.Number{}, err
	}
	return Eval(tree, scope)
}

// Eval evaluates a tree of numbers, names, + - * / and the functions that Call knows.
func Eval(tree ast.Expr, scope Scope) (exact.Number, error) {
	switch node := tree.(type) {
	case *ast.BasicLit:
		return exact.Parse(node.Value)
	case *ast.Ident:
		return scope(node.Name)
	case *ast.ParenExpr:
		return Eval(node.X, scope)
	case *ast.UnaryExpr:
		if node.Op == token.ADD || node.Op == token.SUB {
			x, err := Eval(node.X, scope)
			if err != nil {
				return x, err
			}
			return Apply(node.Op, exact.Number{}, x)
		}
	case *ast.BinaryExpr:
		operands, err := evalAll([]ast.Expr{node.X, node.Y}, scope)
		if err != nil {
			return exact.Number{}, err
		}
		return Apply(node.Op, operands[0], operands[1])
	case *ast.CallExpr:
		args, err := evalAll(node.Args, scope)
		if err != nil {
			return exact.Number{}, err
		}
		return Call(types.ExprString(node.Fun), args)
	}
	return exact.Number{}, fmt.Errorf("%s is not arithmetic", types.ExprString(tree))
}

func evalAll(trees []ast.Expr, scope Scope) (values []exact.Number, err error) {
	values = make([]exact.Number, len(trees))
	for i, tree := range trees {
		if values[i], err = Eval(tree, scope); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// Apply returns x op y for the operators + - * /.
func Apply(op token.Token, x, y exact.Number) (exact.Number, error) {
	switch op {
	case token.ADD:
		return bounded(x.Add(y))
	case token.SUB:
		return bounded(x.Sub(y))
	case token.MUL:
		return bounded(x.Mul(y))
	case token.QUO:
		if y.IsZero() {
			return y, errDivision
		}
		return bounded(x.Div(y))
	}
	return exact.Number{}, fmt.Errorf("%s is not one of + - * /", op)
}

func bounded(x exact.Number) (exact.Number, error) {
	if x.Bits() > MaxBits {
		return exact.Number{}, errTooLong
	}
	return x, nil
}
