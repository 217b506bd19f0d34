package verb

import (
	"io"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/lurie-toolbox/lurie/host/internal/fault"
	"github.com/lurie-toolbox/lurie/host/internal/figure"
	"github.com/lurie-toolbox/lurie/host/internal/report"
)

// OfferFigures gives a command --plot and --csv, which Show then obeys.
func OfferFigures(cmd *cobra.Command) {
	OutputFlag(cmd.Flags(), "plot", "draw the curves in `FILE` (.svg, .png or .pdf)")
	cmd.Flags().Bool("csv", false, "print the numbers of the curves as CSV")
	offerLabels(cmd.Flags())
	cmd.PreRunE = func(cmd *cobra.Command, _ []string) error {
		if cmd.Flags().Changed("csv") && cmd.Flags().Changed("json") {
			return fault.Inputf("give --csv or --json, not both")
		}
		if path, _ := cmd.Flags().GetString("plot"); cmd.Flags().Changed("plot") {
			if err := figure.CheckFormat(pictureFormat(path)); err != nil {
				return fault.Inputf("--plot %s: %v", path, err)
			}
		}
		return checkLabels(cmd.Flags())
	}
}

func pictureFormat(path string) string {
	if filepath.Ext(path) == "" && report.IsStream(path) {
		return ".svg"
	}
	return filepath.Ext(path)
}

// FindFigures does ahead of Show the work that --plot and --csv ask for, which may take longer than the result did.
func (o *Outcome) FindFigures(flags *pflag.FlagSet) {
	if flags.Changed("plot") || flags.Changed("csv") {
		_, _ = o.figures() // Show meets the error again
	}
}

func (o *Outcome) figures() ([]figure.Figure, error) {
	if plotted, ok := o.Result.(Plotted); ok && o.drawn == nil {
		o.drawn = plotted.Figures()
	}
	if len(o.drawn) > 0 {
		return o.drawn, nil
	}
	if err := o.Err(); err != nil {
		return nil, err
	}
	return nil, fault.Inputf("this result has no curve for --plot or --csv; \"lurie sweep\" makes one by varying a parameter")
}

func (o *Outcome) writeCSV(w io.Writer) error {
	if table, ok := o.Result.(Tabular); ok {
		return table.WriteCSV(w)
	}
	figures, err := o.figures()
	if err != nil {
		return err
	}
	return figure.WriteCSV(w, figures)
}

func (o *Outcome) plot(path string, flags *pflag.FlagSet) error {
	figures, err := o.figures()
	if err != nil {
		return err
	}
	return report.WriteFile(path, func(w io.Writer) error { return figure.Draw(w, pictureFormat(path), relabel(figures, flags)) })
}
