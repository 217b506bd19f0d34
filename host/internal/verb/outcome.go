package verb

import (
	"cmp"
	"io"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/figure"
	"github.com/lurie-toolbox/lurie/host/internal/plugins"
	"github.com/lurie-toolbox/lurie/host/internal/report"
	"github.com/lurie-toolbox/lurie/sdk"
)

var started = time.Now()

// An Outcome is a Result with the circumstances in which it was found.
type Outcome struct {
	Result
	Call   *Call         // nil for a command that runs no method
	Engine time.Duration // from description received to result

	drawn []figure.Figure // the Result's, once they have been found
}

// Parts returns the structs whose fields make up the JSON document; see report.WriteJSON.
func (o *Outcome) Parts() []any {
	if o.Call == nil {
		return []any{o.Result}
	}
	parts := []any{heading{o.Call.Method.Name, o.Call.Method.Plugin, Params{o.Call.Values}}, o.Result}
	for _, section := range o.Call.Sections {
		parts = append(parts, section)
	}
	return parts
}

type heading struct {
	Method string           `json:"method"`
	Plugin plugins.Identity `json:"plugin"`
	Params Params           `json:"params"`
}

// Params shows the values of a call, as a line and as a JSON object.
type Params struct{ sdk.Values }

func (p Params) String() string {
	var words []string
	for _, name := range p.Names() {
		words = append(words, name+"="+p.Written(name))
	}
	return strings.Join(words, " ")
}

// Members keeps the order of the parameter table.
func (p Params) Members() (members []report.Member) {
	for _, name := range p.Names() {
		members = append(members, report.Member{Name: name, Value: p.value(name)})
	}
	return members
}

func (p Params) value(name string) any {
	switch p.Type(name) {
	case sdk.Whole:
		return p.Number(name).Int64()
	case sdk.Number:
		return p.Float(name)
	case sdk.Numbers:
		var list []float64
		for _, x := range p.Numbers(name) {
			list = append(list, x.Float64())
		}
		return list
	}
	return p.Text(name)
}

// Report writes the result, the call's sections, and a line that says what was run.
func (o *Outcome) Report(page *report.Page) {
	o.Result.Report(page)
	if o.Call == nil {
		return
	}
	for _, section := range o.Call.Sections {
		section.Report(page)
	}
	method := o.Call.Method
	page.Heading("%s %v (plugin %s %s)", method.Name, Params{o.Call.Values}, method.Plugin.Name, method.Plugin.Version)
}

// Headline returns the sentences that the report opens with, which give the answer.
func (o *Outcome) Headline() string {
	var page report.Page
	o.Result.Report(&page)
	return page.Lead()
}

// Show prints an outcome as --json, --timing and --csv ask, and draws it for
// --plot. It returns fault.ErrNo if the answer is no.
func Show(cmd *cobra.Command, o Outcome) error {
	var plotting, printing error
	// The picture comes first: printing ends the process if its reader has left, as head does.
	if path, _ := cmd.Flags().GetString("plot"); path != "" {
		plotting = o.plot(path, cmd.Flags())
	}
	if asCSV, _ := cmd.Flags().GetBool("csv"); asCSV {
		printing = o.writeCSV(cmd.OutOrStdout())
	} else {
		printing = o.write(cmd.OutOrStdout(), cmd.Flags())
	}
	return cmp.Or(printing, plotting, o.Err())
}

// Err returns fault.ErrNo if the answer is no.
func (o *Outcome) Err() error {
	if !o.Yes() {
		return fault.ErrNo
	}
	return nil
}

type timing struct {
	Seconds struct {
		Engine float64 `json:"engine"`
		Total  float64 `json:"total"`
	} `json:"seconds"`
}

type reportText struct {
	Text string `json:"report_text"`
}

func (o *Outcome) write(w io.Writer, flags *pflag.FlagSet) error {
	timed, _ := flags.GetBool("timing")
	var t timing
	t.Seconds.Engine, t.Seconds.Total = o.Engine.Seconds(), time.Since(started).Seconds()
	if asJSON, _ := flags.GetBool("json"); asJSON {
		parts := o.Parts()
		if timed {
			parts = append(parts, t)
		}
		if wanted, _ := flags.GetBool("with-report"); wanted {
			var page report.Page
			o.Report(&page)
			parts = append(parts, reportText{page.String()})
		}
		return report.WriteJSON(w, parts...)
	}
	if v, ok := o.Result.(Verbatim); ok && v.Verbatim() != "" {
		_, err := io.WriteString(w, v.Verbatim())
		return err
	}
	var page report.Page
	o.Report(&page)
	if timed {
		page.Say("The engine took %s s, and the command %s s.", report.Digits(t.Seconds.Engine, 3), report.Digits(t.Seconds.Total, 3))
	}
	_, err := page.WriteTo(w)
	return err
}
