// Package equations serves method files: first-order methods written as text.
//
//	param alpha = 1/(3*L)
//	state x
//	table y
//	let w = grad(i, x)
//	next x = x - alpha*(w - y[i] + mean(y))
//	next y[i] = w
//
// A file is parsed into statements, checked once for names and linearity, and then
// evaluated on a rule.Builder for each set of parameters.
package equations

import (
	"cmp"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/class"
)

// Plugin has no methods of its own.
var Plugin = sdk.Plugin{Name: "equations", Version: sdk.Version, Compile: Compile}

// Compile turns the text of a method file into a method. Its errors start with file:line.
func Compile(file, text string) (sdk.Method, error) {
	p, err := parse(file, text)
	if err != nil {
		return sdk.Method{}, err
	}
	if err := p.check(); err != nil {
		return sdk.Method{}, err
	}
	return sdk.Method{
		Name: methodName(file), Summary: cmp.Or(p.summary, "a method file"), Source: file,
		Rule: p.rule(), Params: p.params, FirstOrder: p.describe,
	}, nil
}

func methodName(file string) string {
	stem := strings.TrimSuffix(filepath.Base(file), filepath.Ext(file))
	return cmp.Or(strings.Trim(regexp.MustCompile(`[^\pL\pN_.]+`).ReplaceAllString(stem, "-"), "-"), "method")
}

// rule returns the statements that say what a step does, as they were written.
func (p *program) rule() string {
	var lines []string
	for _, s := range p.statements {
		if s.keyword == "let" || s.keyword == "next" || s.keyword == "output" {
			lines = append(lines, s.text)
		}
	}
	return strings.Join(lines, "\n")
}

// givenParams returns the parameters that a file has without declaring them.
func givenParams(samples, tables bool) []sdk.Param {
	params := []sdk.Param{class.M, class.L}
	if tables {
		params = append(params, class.N)
	}
	if samples || tables {
		params = append(params, class.Terms)
	}
	if samples && !tables {
		params = append(params, sdk.Param{Name: "sigma2", Default: "1", AtLeast: "0",
			Help: "bound on the mean of |grad(i, x*)|², used if those gradients do not cancel in the step"})
	}
	return params
}
