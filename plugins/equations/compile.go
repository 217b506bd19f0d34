package equations

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/sdk/spell"
)

// What can be read in each frame.
const (
	inStep = varying | stateful | drawn | arbitrary
	atEnd  = varying | stateful
)

// A place is where a formula stands, with what it must be and what it may read.
type place struct {
	name    string
	kind    kind
	allowed traits
}

var places = map[string]place{
	"param":       {"a default", number, 0},
	"number":      {"the first value of a number", number, varying},
	"state":       {"the start of a state", vector, varying | stateful | arbitrary},
	"table":       {"the start of a table", vector, inStep},
	"point":       {"a point", vector, stateful},
	"minimise":    {"the objective", function, 0},
	"zero":        {"the problem", operator, 0},
	"fixed-point": {"the problem", operator, 0},
	"regulariser": {"the regulariser", number, 0},
	"terms":       {"the number of terms", number, 0},
	"batch":       {"the batch", number, 0},
	"epoch":       {"the length of an epoch", number, 0},
	"with":        {"a probability", number, varying},
	"or":          {"a probability", number, varying},
	"next":        {"a rule", vector, inStep},
	"derivative":  {"a derivative", vector, stateful | arbitrary},
	"restart":     {"a restart", vector, stateful | averaged},
	"output":      {"the output", vector, atEnd},
	"measure":     {"outside total and least, the measure", scalar, atEnd | ranging},
	"initial":     {"an initial condition", scalar, inStep},
	"assume":      {"an assumption", scalar, inStep},
	"supply":      {"a supply rate", scalar, inStep},
	"every":       {"a condition at every point", scalar, 0},
}

// compile gives each formula its term, and lists the parameters.
func (p *program) compile() error {
	p.findG()
	if err := p.listParams(); err != nil {
		return err
	}
	p.hasHorizon = p.has("number")
	c := compiler{compilation: &compilation{program: p, named: map[string]*term{}}}
	for _, s := range p.statements {
		if err := c.statement(s); err != nil {
			return p.at(s.line, err)
		}
	}
	if !p.has("state", "table") || !p.has("next", "derivative", "measure") {
		return fmt.Errorf("%s: a method needs a step that takes a gradient, as in \"state x\" and \"next x = x - grad(x)/L\"", p.file)
	}
	for _, s := range p.each(oracleKeywords...) {
		if c.named[s.name] == nil {
			return p.at(s.line, fmt.Errorf("%s is declared, but nothing reads it (grad(v) is the gradient of g, and grad(%[1]s, v) that of %[1]s)", s.name))
		}
	}
	return p.declareHorizon()
}

func (c compiler) statement(s *statement) (err error) {
	c.inDefault = s.keyword == "param"
	if err := c.properties(s); err != nil {
		return err
	}
	switch at := places[s.keyword]; {
	case s.value.tree == nil, s.keyword == "let" && s.formals != nil:
	case s.keyword == "let":
		_, err = c.identifier(s.name)
	case s.isAny(c.program):
	case s.keyword == "next" || s.keyword == "derivative" || s.keyword == "restart":
		err = c.rule(s, at)
	case at.kind == scalar && s.keyword != "measure":
		err = c.inequality(s, at)
	default:
		err = c.formula(&s.value, at)
	}
	return err
}

// isAny reports whether s is "state z = any" or "initial any".
func (s *statement) isAny(p *program) bool {
	return (s.keyword == "state" || s.keyword == "initial") && name(s.value.tree) == "any" && p.declared["any"] == nil
}

func (c compiler) formula(f *formula, at place) (err error) {
	if f.term, err = c.expression(f.tree); err != nil {
		return err
	}
	switch {
	case f.kind == number && at.name == places["next"].name && !f.isZero:
		return errors.New("the step is not linear: the next value is a number, and not a vector")
	case !f.fits(at.kind):
		return fmt.Errorf("%s must be %s, but %s is %s", at.name, at.kind, quoted(f.tree), f.kind)
	}
	f.term = f.as(at.kind)
	return f.allow(at.name, at.allowed)
}

func (c compiler) properties(s *statement) error {
	for k := range s.properties {
		p := &s.properties[k]
		if err := s.checkProperty(p); err != nil {
			return err
		}
		if p.argument.tree != nil && p.name != "role" {
			if err := c.formula(&p.argument, place{"the argument of " + p.name, number, 0}); err != nil {
				return err
			}
		}
	}
	return nil
}

// termProperties are those that can say what is known of each term of g.
var termProperties = []string{"convex", "strongly-convex", "weakly-convex"}

func (s *statement) checkProperty(p *property) error {
	if s.keyword == "param" {
		return nil // listParams has seen to it
	}
	kind := firstorder.Function
	if slices.Contains(oracleKeywords, s.keyword) {
		kind = firstorder.OracleKind(s.keyword)
	}
	var names []string
	for _, known := range firstorder.Properties {
		switch {
		case known.Kind != kind || s.keyword == "terms" && !slices.Contains(termProperties, known.Name):
		case known.Name != p.name:
			names = append(names, known.Name)
		case known.Parameter == "" && p.argument.tree != nil:
			return fmt.Errorf("%s takes no argument", p.name)
		case known.Parameter != "" && p.argument.tree == nil:
			return fmt.Errorf("write %s(%s)", p.name, known.Parameter)
		default:
			return nil
		}
	}
	return fmt.Errorf("unknown property %.30q%s (there are %s)", p.name, spell.Hint(p.name, names), strings.Join(names, ", "))
}

func (c compiler) rule(s *statement, at place) error {
	switch isNext := s.keyword == "next"; {
	case isNext && c.is(s.name, "table") && s.row == "":
		return fmt.Errorf("%s is a table: write \"next %[1]s[i] = ...\"", s.name)
	case c.is(s.name, "state", "number") && s.row != "":
		return fmt.Errorf("%s is a %s, and has no rows", s.name, c.declared[s.name].keyword)
	case isNext && c.is(s.name, "number") && s.outcome != nil:
		return fmt.Errorf("%s is a number, so it cannot depend on a draw", s.name)
	case isNext && c.is(s.name, "number"):
		at = place{"the next value of a number", number, varying}
	case isNext && !c.is(s.name, "state", "table"):
		return fmt.Errorf("%.40s is not a state, a table or a number%s", s.name, spell.Hint(s.name, c.names()))
	case !isNext && !c.is(s.name, "state"):
		return fmt.Errorf("%.40s is not a state%s", s.name, spell.Hint(s.name, c.names()))
	case s.row == "j":
		at.allowed |= other
	}
	return c.formula(&s.value, at)
}

// inequality compiles the difference that is at least 0, or is 0.
func (c compiler) inequality(s *statement, at place) error {
	e, ok := ast.Unparen(s.value.tree).(*ast.BinaryExpr)
	if !ok || e.Op != token.LEQ && e.Op != token.GEQ && e.Op != token.EQL {
		return fmt.Errorf("%s compares two scalars with <=, >= or ==", at.name)
	}
	if s.clause.tree != nil {
		clause := place{"the condition after if", truth, varying}
		if s.keyword == "every" {
			clause = place{"what follows of", operator, 0}
		}
		if err := c.formula(&s.clause, clause); err != nil {
			return err
		}
	}
	c.locals = map[string]*term{}
	for k, point := range s.formals {
		c.locals[point] = &term{kind: vector, eval: func(r *run) value { return value{vector: r.points[k]} }}
	}
	less, more := formula{tree: e.X}, formula{tree: e.Y}
	if e.Op == token.GEQ {
		less, more = more, less
	}
	for _, side := range []*formula{&less, &more} {
		if err := c.formula(side, at); err != nil {
			return err
		}
	}
	s.equality = e.Op == token.EQL
	s.value.term = derived(scalar, func(r *run) value {
		return value{scalar: more.eval(r).scalar.Minus(less.eval(r).scalar)}
	}, less.term, more.term)
	return nil
}
