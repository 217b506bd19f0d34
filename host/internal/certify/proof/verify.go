package proof

import (
	"context"
	"errors"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/report"
)

// A Verdict is what verify says of a file.
type Verdict struct {
	Verified bool   `json:"verified"`
	Reason   string `json:"reason,omitzero"`
	Figures
	Rule        []string `json:"rule,omitzero"`
	Assumptions []string `json:"assumptions,omitzero"`
	Statement   []string `json:"statement,omitzero"`
	LaTeX       string   `json:"latex,omitzero"`

	theorem *lmi.Theorem
}

// Judge checks the text of a proof file. What is no proof file at all is bad input.
func Judge(ctx context.Context, text []byte, latex bool) (*Verdict, error) {
	t, err := check(ctx, text)
	if flaw, ok := errors.AsType[*lmi.Flaw](err); ok {
		return &Verdict{Reason: flaw.Reason}, nil
	} else if err != nil {
		return nil, err
	}
	v := &Verdict{Verified: true, Figures: FiguresOf(t), Rule: t.System.Method.Rule(), Assumptions: Assumptions(t), Statement: Claims(t), theorem: t}
	if latex {
		v.LaTeX = LaTeX(t)
	}
	return v, nil
}

func check(ctx context.Context, text []byte) (*lmi.Theorem, error) {
	file, err := Parse(text)
	if _, damaged := errors.AsType[*lmi.Flaw](err); damaged {
		return nil, err
	} else if err != nil {
		return nil, fault.Input(err)
	}
	return file.Verify(ctx)
}

// Yes reports whether the proof holds.
func (v *Verdict) Yes() bool { return v.Verified }

// Verbatim returns the LaTeX, if that was asked for.
func (v *Verdict) Verbatim() string { return v.LaTeX }

// Report states what is proved.
func (v *Verdict) Report(page *report.Page) {
	if !v.Verified {
		page.Say("Not verified: %s.", v.Reason)
		page.Say(`The file proves nothing as it stands. "lurie certify METHOD ... --save FILE" makes a new one.`)
		return
	}
	page.Say("Verified in exact arithmetic: %s.", Headline(v.theorem))
	List(page, "Method", abridged(v.Rule))
	List(page, "Assumptions", v.Assumptions)
	List(page, "Proved", v.Statement)
	List(page, "Lyapunov function", lyapunovLines(v.theorem))
}
