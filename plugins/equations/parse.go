package equations

import (
	"errors"
	"fmt"
	"go/ast"
	"go/token"
	"slices"
	"strings"
	"unicode"

	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/expr"
	"github.com/lurie-toolbox/lurie/sdk/spell"
)

// Limits that keep the work on any file small. A long method has 20 lines.
const (
	maxBytes      = 1 << 16
	maxStatements = 150
)

// A statement is one line, or one of the names on a state or table line.
type statement struct {
	line          int
	keyword, name string
	row           bool     // the name is followed by [i]
	right         string   // after the equals sign
	value         ast.Expr // the same, parsed; nil if there is none
	text, comment string
}

type program struct {
	file, summary string
	statements    []*statement
	declared      map[string]*statement
	params        []sdk.Param
}

// A lineError is an error that has been given its place.
type lineError struct{ error }

// at puts an error down to a line, unless it has one.
func (p *program) at(line int, err error) error {
	if _, placed := errors.AsType[lineError](err); placed || err == nil {
		return err
	}
	return lineError{fmt.Errorf("%s:%d: %w", p.file, line, err)}
}

func parse(file, text string) (*program, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("%s: a method file has at most %d bytes", file, maxBytes)
	}
	// What is pasted from a paper or a word processor.
	plain := strings.NewReplacer("−", "-", "–", "-", "·", "*", "×", "*", "\u00a0", " ", "\t", " ", "\ufeff", "")
	p := &program{file: file, declared: map[string]*statement{}}
	for k, line := range strings.Split(text, "\n") {
		code, comment, _ := strings.Cut(line, "#")
		s := statement{line: k + 1, text: strings.TrimSpace(plain.Replace(code)), comment: printable(comment)}
		if s.text == "" {
			if p.summary == "" && len(p.statements) == 0 {
				p.summary = s.comment
			}
			continue
		}
		if err := p.parseLine(s); err != nil {
			return nil, p.at(s.line, err)
		}
	}
	return p, nil
}

func printable(comment string) string {
	return strings.Join(strings.FieldsFunc(comment, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }), " ")
}

func (p *program) parseLine(s statement) (err error) {
	keyword, rest, _ := strings.Cut(s.text, " ")
	left, right, assigns := strings.Cut(rest, "=")
	s.keyword, s.name, s.right = keyword, strings.TrimSpace(left), strings.TrimSpace(right)
	switch keyword {
	case "state", "table":
		if assigns || s.name == "" {
			return fmt.Errorf("%s takes a list of names, as in \"%[1]s x, z\"", keyword)
		}
		for _, s.name = range strings.Fields(strings.ReplaceAll(rest, ",", " ")) {
			if err := p.add(s); err != nil {
				return err
			}
		}
		return nil
	case "output":
		s.name, s.right = "", strings.TrimPrefix(strings.TrimSpace(rest), "=")
	case "param", "let", "next":
		if !assigns && keyword == "param" {
			return p.add(s)
		} else if !assigns {
			return fmt.Errorf("write \"%s NAME = EXPRESSION\"", keyword)
		}
	default:
		keywords := []string{"param", "state", "table", "let", "next", "output"}
		return fmt.Errorf("a line starts with %s, not with %.30q%s", strings.Join(keywords, ", "), keyword, spell.Hint(keyword, keywords))
	}
	if name, index, indexed := strings.Cut(s.name, "["); indexed && keyword == "next" {
		if strings.ReplaceAll(index, " ", "") != "i]" {
			return errors.New("only row i of a table has a next value")
		}
		s.name, s.row = strings.TrimSpace(name), true
	}
	if s.value, err = expr.Parse(s.right); err != nil {
		return err
	}
	return p.add(s)
}

func (p *program) add(s statement) error {
	if len(p.statements) == maxStatements {
		return fmt.Errorf("a method file has at most %d statements", maxStatements)
	}
	declares := s.keyword != "next" && s.keyword != "output"
	earlier := slices.IndexFunc(p.statements, func(other *statement) bool {
		return other.name == s.name && (other.keyword == s.keyword || declares && other.keyword != "next")
	})
	switch {
	case earlier >= 0:
		first := p.statements[earlier]
		return fmt.Errorf("line %d already has %q", first.line, strings.TrimSpace(first.keyword+" "+first.name))
	case token.IsKeyword(s.name) || declares && slices.Contains([]string{"i", "class", "grad", "mean", "sum"}, s.name):
		return fmt.Errorf("%s is a reserved word: choose another name", s.name)
	case s.keyword != "output" && !token.IsIdentifier(s.name):
		return fmt.Errorf("%.30q is not a name: use letters, digits and _", s.name)
	}
	p.statements = append(p.statements, &s)
	if declares {
		p.declared[s.name] = &s
	}
	return nil
}

// each returns the statements with a keyword, in order.
func (p *program) each(keyword string) []*statement {
	return slices.DeleteFunc(slices.Clone(p.statements), func(s *statement) bool { return s.keyword != keyword })
}

// is reports whether a name is declared with the keyword.
func (p *program) is(name, keyword string) bool {
	return p.declared[name] != nil && p.declared[name].keyword == keyword
}
