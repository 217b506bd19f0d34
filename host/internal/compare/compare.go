// Package compare tunes several methods for one problem, and ranks them.
package compare

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/lurie-toolbox/lurie/host/internal/study"
	"github.com/lurie-toolbox/lurie/host/internal/verb"
	"github.com/lurie-toolbox/lurie/sdk"
)

const tune, overFlag, epochFlag = "tune", "over", "epoch"

// Where tuning has a horizon of its own, it gives an error to rank by only if one is set.
const horizonKey, defaultHorizon = "horizon", "10000"

// Each TD method has a fixed point of its own, and may be close to a useless one. The true values are the same for all.
const measureKey, defaultMeasure = "measure", "value_error"

// Commands returns compare.
func Commands(env *verb.Env) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "compare METHOD,METHOD,... [key=value ...]",
		Short: "Tune several methods for one problem, and rank them",
		Long: `Compare runs tune on each method, and ranks them by what the best step size gives: gradient
evaluations per digit, or for TD methods the value error after horizon steps (` + defaultHorizon + ` if left out).
Each method receives only the keys that it has, and tune's flags may be given. With --over, each
chooses those of the parameters that it has. The exit status is 1 if no method can be ranked.`,
		Example: `  lurie compare saga,sag,svrg,katyusha n=10000 m=1 L=1000
  lurie compare saga,svrg,gd data=samples.csv loss=logistic lambda=0.01 --epoch --plot costs.svg
  lurie compare gd,heavy-ball,nesterov m=1 L=25 --over alpha,beta
  lurie compare td,gtd2,tdc mdp=builtin:boyan horizon=5000`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: study.Complete(env, tune),
	}
	verb.OfferFigures(cmd)
	cmd.Flags().Lookup("csv").Usage = "print the ranking as CSV"
	flags := study.OfferVerbFlags(cmd, slices.DeleteFunc(slices.Clone(env.Verbs), func(v verb.Verb) bool { return v.Name != tune }))
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		s, err := study.Open(cmd.Context(), env, tune, words, flags)
		if err != nil {
			return err
		}
		if err := verb.CheckOutputs(cmd, s.Inputs()); err != nil {
			return err
		}
		began := time.Now()
		r, err := compare(cmd.Context(), s)
		if err != nil {
			return err
		}
		shown := verb.Show(cmd, verb.Outcome{Result: r, Engine: time.Since(began)})
		return cmp.Or(r.firstError(study.Failed), shown)
	}
	return []*cobra.Command{cmd}
}

func compare(ctx context.Context, s *study.Study) (*ranking, error) {
	over := overNames(s)
	for _, name := range over {
		if len(s.Declarations(name)) == 0 {
			return nil, s.Unknown(name)
		}
	}
	r := &ranking{Methods: make([]*entry, len(s.Subjects)), args: s.Args, remarks: remarks(s), over: len(over) > 0}
	err := study.Batch{
		Count: len(s.Subjects), Jobs: runtime.GOMAXPROCS(0), Noun: "methods",
		Analyse: func(ctx context.Context, i int) (*verb.Outcome, error) {
			var more study.Settings
			if lacks(s, s.Subjects[i], horizonKey) {
				more.Args = []sdk.Arg{{Name: horizonKey, Text: defaultHorizon}}
			}
			if lacks(s, s.Subjects[i], measureKey) && learnsValues(s.Subjects[i]) {
				more.Args = append(more.Args, sdk.Arg{Name: measureKey, Text: defaultMeasure})
			}
			// A method with none of the names gets them all, and says what it has instead.
			if own := declared(s.Subjects[i], over); len(own) > 0 {
				more.Flags = []sdk.Arg{{Name: overFlag, Text: strings.Join(own, ",")}}
			}
			return s.Analyse(ctx, s.Subjects[i], more)
		},
		Keep: func(i int, f study.Finding) (err error) {
			r.Methods[i], err = newEntry(s.Subjects[i].Name, f)
			return err
		},
	}.Run(ctx)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(r.Methods, func(e *entry) bool { return e.Answer != study.Refused }) {
		return nil, r.firstError(study.Refused)
	}
	r.rank()
	return r, nil
}

// overNames returns the parameters that --over names.
func overNames(s *study.Study) []string {
	over, _ := sdk.FindArg(s.Flags, overFlag)
	return strings.FieldsFunc(over.Text, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}

func declared(subject *study.Subject, names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, found := sdk.FindParam(subject.Method.Params, name)
		return !found
	})
}

func lacks(s *study.Study, subject *study.Subject, key string) bool {
	_, isKey := sdk.FindParam(subject.Verb.Keys, key)
	return isKey && subject.Method.Kind == sdk.Markov && !study.Has(s.Args, key)
}

func learnsValues(subject *study.Subject) bool {
	_, isOwn := sdk.FindParam(subject.Method.Params, measureKey)
	return !isOwn && slices.ContainsFunc(subject.Method.Params, func(p sdk.Param) bool { return p.Type == sdk.MDPFile })
}

// remarks names what was left to a default, and could change the order.
func remarks(s *study.Study) (all []string) {
	for _, subject := range s.Subjects {
		if lacks(s, subject, horizonKey) {
			all = append(all, "No horizon was given, so it is "+defaultHorizon+" steps.")
		}
		epoch, has := sdk.FindRole(subject.Method.Params, sdk.EpochLength)
		if has && s.Flag(epochFlag) != nil && !study.Has(s.Args, epoch.Name) && !study.Has(s.Flags, epochFlag) && !slices.Contains(overNames(s), epoch.Name) {
			all = append(all, fmt.Sprintf("The parameter %s is at its default; --%s tunes it too.", epoch.Name, epochFlag))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(all)))
}

func (r *ranking) firstError(answer study.Answer) error {
	for _, e := range r.Methods {
		if e.Answer == answer {
			return fmt.Errorf("%s: %w", e.Method, e.finding.Err)
		}
	}
	return nil
}
