package proof

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// dissipation returns the inequalities by which the storages prove the claims.
func dissipation(t *lmi.Theorem) []string {
	factor, bounds := "(1 − "+t.Gap.Down(digits)+")", ", and the output x has |x − x*|² ≤ "
	switch m := t.System.Method; {
	case m.Schedule == firstorder.Horizon:
		return []string{"V_0 ≤ " + t.Bound.Up(digits) + "·|x_0 − x*|², E V_k does not grow with k, and (g(x_N) − g(x*))/L ≤ V_N"}
	case m.Schedule == firstorder.Flow:
		return []string{"V′ ≤ −" + t.Gap.Down(digits) + "·V" + bounds + "V"}
	case m.Schedule == firstorder.Epochs:
		u := "W"
		if m.Epoch.Average != nil {
			u = "W + H"
		}
		within := "V is the storage, c bounds the supply, and step k has the weight r^k with r = " + t.Rate.Short()
		if t.System.Shape.PerStep {
			within = "V_k is the storage after k steps"
		}
		return []string{"from one restart to the next, U = " + u + " has E U⁺ ≤ " + factor + "·U" + bounds + "U",
			"within an epoch, " + within}
	case t.Power.Sign() > 0:
		return []string{"E V⁺ ≤ " + factor + "·V + " + t.Power.Up(digits) + bounds + "V"}
	}
	if t.System.AfterFirstStep() {
		return []string{"after the first step, E V⁺ ≤ " + factor + "·V" + bounds + "V"}
	}
	return []string{"E V⁺ ≤ " + factor + "·V" + bounds + "V"}
}

func decimal(x exact.Number) string { return x.BigFloat(64, big.ToNearestEven).Text('g', digits) }

// formula writes a storage, but for the entries of its matrices.
func formula(v lmi.Storage) string {
	var parts []string
	if len(v.Coordinates) > 0 {
		parts = append(parts, "⟨ξ, P·ξ⟩")
	}
	if len(v.Rows) > 0 {
		parts = append(parts, "avg ⟨d_j, S·d_j⟩")
	}
	for _, t := range v.Terms {
		parts = append(parts, decimal(t.Weight)+"·"+t.Of)
	}
	if len(parts) == 0 {
		parts = []string{"0"}
	}
	return v.Name + " = " + strings.NewReplacer("+ -", "− ").Replace(strings.Join(parts, " + "))
}

// A namedMatrix is a matrix of a storage, with what it multiplies.
type namedMatrix struct {
	name, multiplies string
	entries          exact.Matrix
}

func matrices(v lmi.Storage) (named []namedMatrix) {
	if len(v.Coordinates) > 0 {
		named = append(named, namedMatrix{"P", "ξ = (" + strings.Join(v.Coordinates, ", ") + ")", v.P})
	}
	if len(v.Rows) > 0 {
		named = append(named, namedMatrix{"S", "d_j = (" + strings.Join(v.Rows, ", ") + ") less its mean over j", v.S})
	}
	return named
}

const measured = "the vectors that a matrix multiplies are measured from the fixed point, and coefficients are shown to 6 digits"

// lyapunovLines writes the functions of a certificate as text.
func lyapunovLines(t *lmi.Theorem) []string {
	l, lines := t.Lyapunov(), dissipation(t)
	for _, v := range l.Storages {
		lines = append(lines, formula(v))
		for _, m := range matrices(v) {
			lines = append(lines, "  with "+m.multiplies+" and "+m.name+" =")
			for _, row := range m.entries {
				line := "  "
				for _, x := range row {
					line += fmt.Sprintf("%14s", decimal(x))
				}
				lines = append(lines, line)
			}
		}
	}
	return append(append(lines, l.Glossary...), measured)
}
