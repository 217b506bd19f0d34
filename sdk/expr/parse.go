// Package expr reads and evaluates the arithmetic that stands for a number on
// the command line, in a default and in a method file, such as 1/(3*L).
//
// Arithmetic is exact. An irrational result of sqrt, pow, exp or log is its
// float64 value.
package expr

import (
	"errors"
	"fmt"
	"go/ast"
	"go/parser"
	"go/scanner"
	"go/token"
	"strings"
)

// Limits that keep the work on any expression small.
const (
	MaxLength = 4000  // characters
	MaxDepth  = 100   // levels of nesting
	MaxBits   = 16384 // of a numerator or denominator along the way
)

// Parse returns the syntax tree of an expression. Which nodes have a meaning is
// for Eval, or the caller, to say.
func Parse(text string) (ast.Expr, error) {
	switch {
	case len(text) > MaxLength:
		return nil, fmt.Errorf("the expression is longer than %d characters", MaxLength)
	case strings.Contains(text, "^") || strings.Contains(text, "**"):
		return nil, errors.New("write a power as pow(x, y)")
	case strings.Contains(text, "//") || strings.Contains(text, "/*"):
		// Go's parser would drop the rest as a comment, and read 1//3 as 1.
		return nil, errors.New("an operand is missing after /")
	}
	tree, err := parser.ParseExprFrom(token.NewFileSet(), "", text, parser.SkipObjectResolution)
	var list scanner.ErrorList
	if errors.As(err, &list) {
		return nil, fmt.Errorf("not a number or an expression (%s)", strings.ReplaceAll(list[0].Msg, "'EOF'", "the end"))
	}
	if err == nil && depth(tree) > MaxDepth {
		return nil, fmt.Errorf("the expression is nested more than %d deep", MaxDepth)
	}
	return tree, err
}

func depth(tree ast.Expr) (deepest int) {
	ast.PreorderStack(tree, nil, func(_ ast.Node, stack []ast.Node) bool {
		deepest = max(deepest, len(stack))
		return true
	})
	return deepest
}
