// Package proof saves, checks and states what the dissipation engine has proved.
// It imports no solver and starts no plugin.
package proof

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/lurie-toolbox/lurie/core/dissipation/lmi"
	"github.com/lurie-toolbox/lurie/core/exact"
	"github.com/lurie-toolbox/lurie/core/firstorder"
)

// format is the version of the file. It covers the names and the meaning of the
// unknowns too, so a change to package lmi that alters them needs a new one.
const format = 1

// A File is a proof as it is saved.
type File struct {
	Format int `json:"format"`
	// Note says where the proof came from. It is never checked, and so never shown.
	Note string `json:"note,omitempty"`

	// What is claimed. It may be weaker than what the certificate proves.
	Gap   *exact.Number `json:"gap,omitempty"`
	Floor *exact.Number `json:"floor,omitempty"`
	Decay *exact.Number `json:"decay,omitempty"`
	Bound *exact.Number `json:"bound,omitempty"`

	Description firstorder.Method `json:"description"`
	Certificate Certificate       `json:"certificate"`
}

// A Certificate is an [lmi.Certificate] with its unknowns by name.
type Certificate struct {
	lmi.Shape
	Rate        exact.Number            `json:"rate,omitzero"` // the gap or decay at which the inequalities hold
	R           exact.Number            `json:"r,omitzero"`    // the weight of an epoch's steps
	Storage     map[string]exact.Number `json:"storage"`
	Multipliers map[string]exact.Number `json:"multipliers"`
}

func (c *Certificate) group(u lmi.Unknown) map[string]exact.Number {
	if u.Multiplier {
		return c.Multipliers
	}
	return c.Storage
}

// New returns the file for a theorem.
func New(t *lmi.Theorem, note string) *File {
	m := t.System.Method
	f := &File{Format: format, Note: note, Description: *m,
		Certificate: Certificate{t.System.Shape, t.Gap, t.Rate, map[string]exact.Number{}, map[string]exact.Number{}}}
	for k, u := range t.System.Unknowns {
		f.Certificate.group(u)[u.Name] = t.Values[k]
	}
	switch m.Schedule {
	case firstorder.Horizon:
		f.Bound = &t.Bound
	case firstorder.Flow:
		f.Decay = &t.Gap
	default:
		f.Gap = &t.Gap
	}
	if hasFloor(m) {
		f.Floor = &t.Floor
	}
	return f
}

func hasFloor(m *firstorder.Method) bool { return m.Schedule == firstorder.Iteration && m.Noisy() }

// Write saves the file as JSON.
func (f *File) Write(w io.Writer) error {
	encoder := jsontext.NewEncoder(w, jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	return json.MarshalEncode(encoder, f, json.Deterministic(true))
}

// Parse reads a file, and makes sure that its description is well formed. If the
// text is a proof file in this format, but a damaged one, the error is a [*lmi.Flaw].
func Parse(text []byte) (*File, error) {
	var head struct {
		Format *int `json:"format"`
	}
	switch err := json.Unmarshal(text, &head, jsontext.AllowDuplicateNames(true)); {
	case err != nil:
		return nil, errors.New("not a proof file: " + explain(err))
	case head.Format == nil:
		return nil, errors.New(`not a proof file: it has no "format" ("lurie certify --save" writes one)`)
	case *head.Format != format:
		return nil, fmt.Errorf("the proof has format %d, and this lurie reads format %d", *head.Format, format)
	}
	var f File
	if err := json.Unmarshal(text, &f, json.RejectUnknownMembers(true)); err != nil {
		return nil, &lmi.Flaw{Reason: "the file is damaged: " + explain(err)}
	}
	if err := f.Description.Validate(); err != nil {
		return nil, &lmi.Flaw{Reason: "its description is malformed: " + err.Error()}
	}
	return &f, nil
}

func explain(err error) string {
	wrong, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return strings.TrimPrefix(err.Error(), "jsontext: ")
	}
	reason := "this kind of value does not belong there (numbers of the proof are strings, such as \"1/3\")"
	if wrong.Err != nil {
		reason = wrong.Err.Error()
	}
	return fmt.Sprintf("at %.200q: %s", wrong.JSONPointer, reason)
}

// Verify rebuilds the inequalities from the description, checks the certificate
// in exact arithmetic, and returns the theorem that the file claims. If the file
// does not prove it, the error is a [*lmi.Flaw].
func (f *File) Verify(ctx context.Context) (*lmi.Theorem, error) {
	system, err := lmi.Build(ctx, &f.Description, f.Certificate.Shape)
	if broken, ok := errors.AsType[*firstorder.RuleError](err); ok {
		return nil, &lmi.Flaw{Reason: broken.Reason}
	} else if err != nil {
		return nil, err
	}
	c := lmi.Certificate{Gap: f.Certificate.Rate, Rate: f.Certificate.R}
	for _, u := range system.Unknowns {
		value, ok := f.Certificate.group(u)[u.Name]
		if !ok {
			return nil, &lmi.Flaw{Reason: fmt.Sprintf("the certificate has no value for %q", u.Name)}
		}
		c.Values = append(c.Values, value)
	}
	if len(f.Certificate.Storage)+len(f.Certificate.Multipliers) > len(c.Values) {
		return nil, &lmi.Flaw{Reason: "the certificate has values that belong to no inequality of this method"}
	}
	theorem, err := system.Check(ctx, c)
	if err != nil {
		return nil, err
	}
	return theorem, f.weaken(theorem)
}

// weaken puts the file's claims in place of what was proved, if they follow from it.
func (f *File) weaken(t *lmi.Theorem) error {
	m := &f.Description
	for _, c := range []struct {
		name            string
		applies         bool
		claimed, proved *exact.Number
		better          int // the sign of claimed − proved that would be more than was proved
	}{
		{"gap", m.Schedule == firstorder.Iteration || m.Schedule == firstorder.Epochs, f.Gap, &t.Gap, 1},
		{"decay", m.Schedule == firstorder.Flow, f.Decay, &t.Gap, 1},
		{"bound", m.Schedule == firstorder.Horizon, f.Bound, &t.Bound, -1},
		{"floor", hasFloor(m), f.Floor, &t.Floor, -1},
	} {
		switch {
		case !c.applies && c.claimed == nil:
		case !c.applies:
			return &lmi.Flaw{Reason: "the file claims a " + c.name + ", which this method does not have"}
		case c.claimed == nil:
			return &lmi.Flaw{Reason: "the file does not state its " + c.name}
		case c.claimed.Cmp(*c.proved) == c.better:
			return &lmi.Flaw{Reason: fmt.Sprintf("the file claims the %s %s, but its certificate proves only %s", c.name, c.claimed.Short(), c.proved.Short())}
		case c.better > 0 && c.claimed.Sign() <= 0:
			return &lmi.Flaw{Reason: "the " + c.name + " that the file claims is not positive"}
		default:
			*c.proved = *c.claimed
		}
	}
	return nil
}
