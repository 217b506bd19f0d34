package sdk

import (
	"fmt"
	"go/token"
	"regexp"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/sdk/expr"
)

// A Type says how the value of a parameter is read.
type Type int

// The types of parameter, with the method of Values that returns each.
const (
	Number     Type = iota // a decimal, a fraction or an expression: Number, Float
	Whole                  // a whole Number: Int
	Choice                 // one of Choices: Text
	Choices                // some of Choices, with commas: List
	Wholes                 // whole numbers and ranges, such as 0:10,1e3: Ints
	Text                   // any text: Text
	MDPFile                // a Markov decision process: MDP
	TableFile              // a CSV file: Table
	ArraysFile             // a JSON or .npz file of arrays: Arrays
	Numbers                // a Number for each step, with commas, or one for all: Numbers
)

// IsFile reports whether the host reads a file for a parameter of this type.
func (t Type) IsFile() bool { return t == MDPFile || t == TableFile || t == ArraysFile }

// IsNumber reports whether a parameter of this type is one number.
func (t Type) IsNumber() bool { return t == Number || t == Whole }

// A Param is one row of a method's parameter table. The host derives parsing,
// checks, help and completion from it.
type Param struct {
	Name string
	Type Type
	Help string // one line
	Role Role   // needed only if Name is not the usual one, as with mu for m

	// Default is written as a user would type it, and may use other parameters:
	// "1/(3*L)". Without one the parameter is required, unless it is Optional.
	Default  string
	Optional bool
	// Unless names a parameter under which Default does not apply. If that one is given and
	// this one is not, this one is absent, so no result shows a value that was not used.
	Unless string

	// The range of a number, as expressions. Empty means no bound.
	Above, AtLeast, Below, AtMost string

	Choices []string

	// Schedule lets a Number be an expression in the time k, such as 1/(k+10). The method
	// then reads it as 1, and says which weights it scales with [jump.Builder.StepSize].
	Schedule bool
}

// Required reports whether the user must give p.
func (p Param) Required() bool { return p.Default == "" && !p.Optional }

// A bound is one side of a range: the sign of value − limit must be among signs.
type bound struct {
	words, limit string
	signs        []int
}

func (p Param) bounds() []bound {
	all := []bound{
		{"above", p.Above, []int{1}}, {"at least", p.AtLeast, []int{0, 1}},
		{"below", p.Below, []int{-1}}, {"at most", p.AtMost, []int{-1, 0}},
	}
	return slices.DeleteFunc(all, func(b bound) bool { return b.limit == "" })
}

// Range says in words which values p takes, such as "a number above 0".
func (p Param) Range() string {
	var sides []string
	for _, b := range p.bounds() {
		sides = append(sides, b.words+" "+b.limit)
	}
	choices := strings.Join(p.Choices, ", ")
	noun := [...]string{
		Number: "a number", Whole: "a whole number", Choice: "one of " + choices, Choices: "a list of " + choices,
		Wholes: "a list of whole numbers or ranges", Numbers: "a list of numbers", Text: "text",
		MDPFile: "an MDP file", TableFile: "a CSV file", ArraysFile: "a JSON or .npz file",
	}[p.Type]
	if p.Schedule {
		noun += " or an expression in k"
	}
	if len(sides) == 0 {
		return noun
	}
	return noun + ", " + strings.Join(sides, " and ")
}

// FindParam returns the row of params with the given name.
func FindParam(params []Param, name string) (Param, bool) {
	i := slices.IndexFunc(params, func(p Param) bool { return p.Name == name })
	if i < 0 {
		return Param{}, false
	}
	return params[i], true
}

const maxParams = 200

// Validate checks the name, the kind and the parameter table.
func (m Info) Validate() error {
	// A name has none of the characters that separate lists, keys and paths on the command line.
	if ok, _ := regexp.MatchString(`^[^-\s,=:/\\[:cntrl:]][^\s,=:/\\[:cntrl:]]*$`, m.Name); !ok {
		return fmt.Errorf("%q cannot be the name of a method: use letters, digits and hyphens", m.Name)
	}
	if !slices.Contains([]Kind{FirstOrder, Markov, Constrained}, m.Kind) {
		return fmt.Errorf("method %s is not exactly one of first-order, markov and constrained", m.Name)
	}
	if len(m.Params) > maxParams {
		return fmt.Errorf("method %s has more than %d parameters", m.Name, maxParams)
	}
	for i, p := range m.Params {
		if _, repeated := FindParam(m.Params[:i], p.Name); repeated {
			return fmt.Errorf("method %s declares %s twice", m.Name, p.Name)
		}
		if _, declared := FindParam(m.Params, p.Unless); p.Unless != "" && !declared {
			return fmt.Errorf("method %s, parameter %q: there is no parameter %q to set its default aside", m.Name, p.Name, p.Unless)
		}
		if p.Role != "" && p.Role != NoRole && slices.ContainsFunc(m.Params[:i], func(q Param) bool { return q.Role == p.Role }) {
			return fmt.Errorf("method %s has two parameters in the role %s", m.Name, p.Role)
		}
		if err := p.validate(); err != nil {
			return fmt.Errorf("method %s, parameter %q: %w", m.Name, p.Name, err)
		}
	}
	return nil
}

func (p Param) validate() error {
	switch {
	case !token.IsIdentifier(p.Name) && !token.IsKeyword(p.Name):
		return fmt.Errorf("a name holds letters, digits and underscores")
	case p.Type < Number || p.Type > Numbers:
		return fmt.Errorf("unknown type %d", p.Type)
	case (p.Type == Choice || p.Type == Choices) != (len(p.Choices) > 0):
		return fmt.Errorf("the types Choice and Choices, and no others, have choices")
	case p.Type == Choice && p.Default != "" && !slices.Contains(p.Choices, p.Default):
		return fmt.Errorf("the default %q is not a choice", p.Default)
	case p.Role != "" && !slices.Contains(Roles, p.Role):
		return fmt.Errorf("unknown role %q", p.Role)
	case p.Schedule && p.Type != Number:
		return fmt.Errorf("only a Number may follow a schedule")
	case p.Type.IsFile() && p.Default != "":
		return fmt.Errorf("a file has no default")
	}
	expressions := p.bounds()
	if p.Type.IsNumber() && p.Default != "" {
		expressions = append(expressions, bound{limit: p.Default})
	}
	if p.Type == Numbers && p.Default != "" {
		for _, item := range SplitList(p.Default) {
			expressions = append(expressions, bound{limit: item})
		}
	}
	for _, e := range expressions {
		if _, err := expr.Parse(e.limit); err != nil {
			return fmt.Errorf("%q: %w", e.limit, err)
		}
	}
	return nil
}
