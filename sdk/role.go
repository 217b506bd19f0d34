package sdk

import "slices"

// A Role says what a parameter means to the host, which therefore need not know its name.
type Role string

// The roles. Each is spelt as the name that has it by default.
const (
	// The host computes these from a data file.
	TermCount  Role = "n"      // the number of terms
	Convexity  Role = "m"      // the strong convexity of the objective
	Smoothness Role = "L"      // the largest curvature
	TermClass  Role = "class"  // what is known of each term
	Noise      Role = "sigma2" // the mean squared gradient of a term at the minimiser

	StepSize    Role = "alpha"   // what tune chooses
	EpochLength Role = "epoch"   // what tune --epoch chooses too
	Rescaling   Role = "rescale" // a Choice of yes and no, which solve sets to no at constant steps
	Prior       Role = "prior"   // what solve suggests where a likelihood has no maximum

	NoRole Role = "none" // for a parameter that has one of these names by chance
)

// Roles lists every role.
var Roles = []Role{TermCount, Convexity, Smoothness, TermClass, Noise, StepSize, EpochLength, Rescaling, Prior, NoRole}

// FindRole returns the parameter that has a role, or else one with no Role that has its name.
func FindRole(params []Param, role Role) (Param, bool) {
	if i := slices.IndexFunc(params, func(p Param) bool { return p.Role == role }); i >= 0 {
		return params[i], true
	}
	p, found := FindParam(params, string(role))
	if !found || p.Role != "" {
		return Param{}, false
	}
	return p, true
}
