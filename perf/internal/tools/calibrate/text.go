package calibrate

import (
	"bytes"
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"github.com/kernelgate/kernelgate/perf/internal/data/pattern"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/report/rerun"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// Text writes the headline, a row for each case, and margins to paste into the policy.
func Text(w io.Writer, r *Report) error {
	margins, err := r.widerMargins()
	if err != nil {
		return err
	}
	var out bytes.Buffer
	r.writeHeadline(&out)
	r.writeTable(&out)
	if margins == "" {
		fmt.Fprintln(&out, "\nNo margin needs to be wider.")
	} else {
		fmt.Fprintf(&out, "\nThese margins should be wider. Put them above any others in the baselines folder's %s:\n\n", policy.File)
		out.WriteString(margins)
	}
	_, err = io.WriteString(w, escape.Log(out.String()))
	return err
}

func (r *Report) writeHeadline(out *bytes.Buffer) {
	fmt.Fprintf(out, "%s on %s: unchanged code was red in %d of %s\n", r.Gate, r.Device, r.Red, plural.Count(r.Runs, "run"))
	if r.Red == 0 {
		// Even at this rate of false alarms, 5% of calibrations with so many runs would see none.
		rate := 1 - math.Pow(0.05, 1/float64(r.Runs))
		fmt.Fprintf(out, "  so few runs only rule out a rate above %.0f%%; --runs takes more\n", math.Ceil(100*rate))
	}
	if r.Undecided > 0 {
		runs := plural.Count(r.Undecided, "run")
		fmt.Fprintf(out, "  %s had no verdict, as a case was undecided; a larger --budget or a wider bound would help\n", runs)
	}
}

func (r *Report) writeTable(out *bytes.Buffer) {
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ncaught\tseen as\tfalse alarms\tnoise\tmargin\tsuggested\tcase")
	for _, c := range r.Cases {
		caught := "+" + gate.Percent(c.Tried)
		seen := report.FormatChange(c.Seen)
		if c.Tried == 0 {
			caught = "not tried"
			seen = ""
		} else if !c.Caught {
			caught = "not " + caught
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%.1f%%\t%s\t%s\t%s\n",
			caught, seen, c.FalseAlarms, 100*c.Noise, gate.Percent(c.Margin), gate.Percent(c.Suggested()), c.Name)
	}
	_ = table.Flush() // into a buffer
}

// widerMargins returns policy text for each case whose noise went beyond its margin, or "".
// The gate's statistics allow for lesser noise, and to narrow a margin is the user's choice.
func (r *Report) widerMargins() (string, error) {
	var wider []gate.Margin
	for _, c := range r.Cases {
		if c.Noise > c.Margin {
			bench, err := pattern.ParseRule(rerun.Pattern(c.Name))
			if err != nil {
				return "", err
			}
			selector := gate.Selector{Bench: bench, Class: r.Class}
			wider = append(wider, gate.Margin{Selector: selector, Margin: c.Suggested()})
		}
	}
	if len(wider) == 0 {
		return "", nil
	}
	return policy.Text(wider)
}
