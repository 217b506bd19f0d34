package certify

import (
	"cmp"
	"slices"
	"strings"

	"github.com/lurie-toolbox/lurie/core/dissipation/design"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
	"github.com/lurie-toolbox/lurie/sdk/spell"
)

// mostValues bounds the numbers of one search, each of which costs a description in every step.
const mostValues = 200

// A varied is a parameter that tune chooses.
type varied struct {
	sdk.Param
	design.Parameter
}

// namesOf returns the parameters that the flags ask for: those of --over, or else the step size, and with --epoch the length of an epoch.
func namesOf(call *verb.Call, over string, epoch bool) (names []string, _ error) {
	var free, suggested []string
	constants := []string{call.NameOf(sdk.TermCount), call.NameOf(sdk.Convexity), call.NameOf(sdk.Smoothness), call.NameOf(sdk.Noise)}
	for _, p := range call.Method.Params {
		if !canVary(p) {
			continue
		}
		// To choose a constant of the problem is allowed, but it only makes the problem easier.
		if free = append(free, p.Name); !slices.Contains(constants, p.Name) {
			suggested = append(suggested, p.Name)
		}
	}
	choices := "it has no numbers of its own to choose"
	if len(suggested) > 0 {
		choices = "--over takes any of " + strings.Join(suggested, ", ")
	}
	step := call.NameOf(sdk.StepSize)
	if over == "" && !slices.Contains(free, step) {
		return nil, fault.Inputf("%s has no step size alpha to tune; %s", call.Method.Name, choices)
	}
	for name := range strings.SplitSeq(cmp.Or(over, step), ",") {
		switch name = strings.TrimSpace(name); {
		case name == "":
			return nil, fault.Inputf("--over takes names of parameters with commas between them, as in --over alpha,beta")
		case slices.Contains(names, name):
			return nil, fault.Inputf("--over names %s twice", name)
		case slices.Contains(free, name):
			names = append(names, name)
		case call.Declares(name) || name == horizonName:
			return nil, fault.Inputf("tune cannot choose %s; %s", name, choices)
		default:
			return nil, fault.Inputf("%s has no parameter %q to tune%s; %s", call.Method.Name, name, spell.Hint(name, free), choices)
		}
	}
	switch length := call.NameOf(sdk.EpochLength); {
	case !epoch || slices.Contains(names, length):
		return names, nil
	case slices.Contains(free, length):
		return append(names, length), nil
	}
	return nil, fault.Inputf("--epoch is for a method with a parameter epoch, and %s has none", call.Method.Name)
}

func canVary(p sdk.Param) bool {
	return (p.Type.IsNumber() || p.Type == sdk.Numbers) && p.Name != horizonName
}

// newVaried starts a parameter from its value in a call. One value of a list stands for every step of m.
func newVaried(call *verb.Call, name string, m *firstorder.Method) (v varied, err error) {
	v.Param, _ = sdk.FindParam(call.Method.Params, name)
	if !call.Values.Has(name) {
		return v, fault.Inputf("%s needs a value for tune to start from", name)
	}
	if v.Type == sdk.Numbers {
		if v.Start = call.Values.Numbers(name); len(v.Start) == 1 {
			v.Start = slices.Repeat(v.Start, max(m.Horizon, 1))
		}
	} else {
		v.Start = exact.Vector{call.Values.Number(name)}
	}
	switch {
	case v.Type == sdk.Whole:
		v.Kind = design.Count
	case len(v.Start) == 1 && (name == call.NameOf(sdk.StepSize) || v.Above == "0"):
		v.Kind = design.Scale
	}
	if v.Kind != design.Free && v.Start[0].Sign() <= 0 {
		return v, fault.Inputf("%s must be above 0 for tune to start from it", name)
	}
	return v, nil
}

// argsOf returns the arguments that set the parameters to values, which are those of all in a row.
func argsOf(parameters []varied, values exact.Vector) (args []sdk.Arg) {
	for _, v := range parameters {
		if own := values[:len(v.Start)]; v.Type == sdk.Numbers {
			args = append(args, sdk.NumbersArg(v.Name, own))
		} else {
			args = append(args, sdk.NumberArg(v.Name, own[0]))
		}
		values = values[len(v.Start):]
	}
	return args
}
