package equations

import (
	"cmp"
	"fmt"
	"go/ast"
	"slices"
	"strconv"
	"strings"

	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/class"
	"github.com/lurie-toolbox/lurie/sdk/spell"
)

var (
	// Unlike class.M it may be 0, as any file can be given a horizon.
	curvature = sdk.Param{Name: class.M.Name, Help: class.M.Help, AtLeast: "0", AtMost: class.L.Name}
	sigma2    = sdk.Param{Name: "sigma2", Default: "1", AtLeast: "0",
		Help: "bound on the mean of |grad(i, x*) - grad(x*)|², used if those gradients do not cancel in the step"}
	horizon = sdk.Param{Name: "horizon", Type: sdk.Whole, AtLeast: "1", AtMost: strconv.Itoa(firstorder.MaxHorizon),
		Help: "number of steps, on which the method's coefficients depend"}
)

// findG notes whether the file is about g, and whether it queries g's terms. That
// decides which names are parameters, so it comes before anything is compiled.
func (p *program) findG() {
	p.usesG = p.has("table", "terms") || !p.has(oracleKeywords...)
	for _, s := range p.statements {
		for _, tree := range []ast.Expr{s.value.tree, s.clause.tree} {
			if tree == nil {
				continue
			}
			for node := range ast.Preorder(tree) {
				switch node := node.(type) {
				case *ast.Ident:
					p.usesG = p.usesG || node.Name == "g" && p.declared["g"] == nil && !slices.Contains(s.formals, "g")
				case *ast.CallExpr:
					function := name(node.Fun)
					p.samples = p.samples || (function == "grad" || function == "prox") && len(node.Args) > 1 && name(node.Args[0]) == "i"
					p.usesG = p.usesG || p.samples || function == "grad" && len(node.Args) == 1
				}
			}
		}
	}
}

// givenParams returns the parameters that a file has without declaring them.
func (p *program) givenParams() (params []sdk.Param) {
	if !p.usesG {
		return nil
	}
	params = []sdk.Param{curvature, class.L}
	tables := p.has("table")
	if tables {
		params = append(params, class.N)
	}
	if (p.samples || tables) && !slices.ContainsFunc(p.each("terms"), func(s *statement) bool { return len(s.properties) > 0 }) {
		params = append(params, class.Terms)
	}
	if p.samples && !tables {
		params = append(params, sigma2)
	}
	return params
}

func (p *program) listParams() error {
	p.params = p.givenParams()
	for _, given := range p.params {
		if s := p.declared[given.Name]; s != nil && (s.keyword != "param" || s.list) {
			return p.at(s.line, fmt.Errorf("%s is a parameter already (%s): choose another name", s.name, given.Help))
		}
	}
	for _, s := range p.each("param") {
		k := slices.IndexFunc(p.params, func(given sdk.Param) bool { return given.Name == s.name })
		if k < 0 {
			k, p.params = len(p.params), append(p.params, sdk.Param{Name: s.name, Help: cmp.Or(s.comment, "declared on line "+strconv.Itoa(s.line))})
		}
		if err := cmp.Or(s.narrow(&p.params[k]), p.checkRole(k)); err != nil {
			return p.at(s.line, err)
		}
	}
	return nil
}

// checkRole keeps the roles of g's own parameters, and gives each other role to one parameter at most.
func (p *program) checkRole(k int) error {
	param, given := p.params[k], len(p.givenParams())
	for j, other := range p.params {
		switch {
		case param.Role == "":
		case j == k && j < given:
			return fmt.Errorf("%s describes g, so its role cannot change", param.Name)
		case j < given && other.Name == string(param.Role):
			return fmt.Errorf("%s has that role in a file about g; for another name, write \"let %s = %[1]s\"", other.Name, param.Name)
		case j != k && other.Role == param.Role && param.Role != sdk.NoRole:
			return fmt.Errorf("%s has the role %s already", other.Name, other.Role)
		}
	}
	return nil
}

// roles are those that a number of a first-order method can have.
var roles = []sdk.Role{sdk.StepSize, sdk.EpochLength, sdk.TermCount, sdk.Convexity, sdk.Smoothness, sdk.NoRole}

// narrow gives a parameter the default, type, range and role that its statement has.
func (s *statement) narrow(param *sdk.Param) error {
	if param.Default = s.right; s.list {
		param.Type = sdk.Numbers
	}
	limits := []*string{&param.Above, &param.AtLeast, &param.Below, &param.AtMost}
	words := []string{"above", "at-least", "below", "at-most"}
	for _, p := range s.properties {
		switch k := slices.Index(words, p.name); {
		case k >= 0 && p.text != "":
			*limits[k] = p.text
		case p.name == "whole" && p.text == "" && !s.list:
			param.Type = sdk.Whole
		case p.name == "role":
			if param.Role = sdk.Role(strings.TrimSpace(p.text)); !slices.Contains(roles, param.Role) {
				return fmt.Errorf("write role(NAME), where NAME is one of %s", strings.Trim(fmt.Sprint(roles), "[]"))
			}
		default:
			return fmt.Errorf("a parameter can be above(x), at-least(x), below(x), at-most(x), role(NAME) or, unless it is a list, whole; not %.30q%s", p.name, spell.Hint(p.name, append(words, "role", "whole")))
		}
	}
	return nil
}

// declareHorizon adds the parameter horizon if the file needs it. In a file about g whose
// coefficients do not change, a parameter of that name is one like any other.
func (p *program) declareHorizon() error {
	s := p.declared[horizon.Name]
	p.hasHorizon = p.hasHorizon || p.is(horizon.Name, "param") && p.has(slices.Concat(oracleKeywords, []string{"initial", "measure"})...)
	switch {
	case !p.hasHorizon:
	case s == nil:
		p.params = append(p.params, horizon)
	case s.keyword != "param" || s.list:
		return p.at(s.line, fmt.Errorf("horizon is a parameter already (%s): choose another name", horizon.Help))
	default:
		param := &p.params[slices.IndexFunc(p.params, func(p sdk.Param) bool { return p.Name == horizon.Name })]
		*param = horizon
		param.Help = cmp.Or(s.comment, "number of steps")
		return s.narrow(param)
	}
	return nil
}
