package calibrate

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"math"
	"text/tabwriter"

	"github.com/kernelgate/kernelgate/perf/internal/data/pattern"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/report/rerun"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// Text writes the headline, a row for each case, and margins to paste.
func Text(w io.Writer, r *Report) error {
	var out bytes.Buffer
	fmt.Fprintf(&out, "%s on %s: unchanged code was red in %d of %s\n", r.Gate, r.Device, r.Red, plural.Count(r.Runs, "run"))
	if r.Red == 0 { // the rate at which 1 such series in 20 has no red run
		fmt.Fprintf(&out, "  so few runs only rule out a rate above %.0f%%; --runs takes more\n", math.Ceil(100*(1-math.Pow(0.05, 1/float64(r.Runs)))))
	}
	if r.Undecided > 0 {
		fmt.Fprintf(&out, "  %s had no verdict, as a case was undecided; a larger --budget or a wider bound would help\n", plural.Count(r.Undecided, "run"))
	}
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "\ncaught\tseen as\tfalse alarms\tnoise\tmargin\tsuggested\tcase")
	for _, c := range r.Cases {
		caught, seen := "+"+gate.Percent(c.Tried), fmt.Sprintf("%+.1f%%", 100*c.Seen)
		if c.Tried == 0 {
			caught, seen = "not tried", ""
		} else if !c.Caught {
			caught = "not " + caught
		}
		fmt.Fprintf(table, "%s\t%s\t%d\t%.1f%%\t%s\t%s\t%s\n", caught, seen, c.FalseAlarms, 100*c.Noise, gate.Percent(c.Margin), gate.Percent(c.Suggested()), c.Name)
	}
	_ = table.Flush() // into a buffer
	advice, err := r.advice()
	if err != nil {
		return err
	}
	if advice == "" {
		fmt.Fprintln(&out, "\nNo margin needs to be wider.")
	} else {
		fmt.Fprintf(&out, "\nThese margins should be wider. Put them above any others in the baselines folder's %s:\n\n%s", policy.File, advice)
	}
	_, err = io.WriteString(w, escape.Log(out.String()))
	return err
}

// advice is the policy that widens the margins which noise went beyond. The tests allow for
// lesser noise, and narrowing a margin is the user's choice.
func (r *Report) advice() (string, error) {
	var wider []gate.Margin
	for _, c := range r.Cases {
		if c.Noise > c.Margin {
			bench, err := pattern.ParseRule(rerun.Pattern(c.Name))
			if err != nil {
				return "", err
			}
			wider = append(wider, gate.Margin{Selector: gate.Selector{Bench: bench, Class: r.Class}, Margin: c.Suggested()})
		}
	}
	if wider == nil {
		return "", nil
	}
	return policy.Text(wider)
}

// Scripts depend on these fields: add to them, and never change one.
type (
	jsonReport struct {
		Schema    int        `json:"schema"`
		Gate      string     `json:"gate"`
		Device    string     `json:"device"`
		Class     string     `json:"class"`
		Runs      int        `json:"runs"`
		Red       int        `json:"red"`
		Undecided int        `json:"undecided"`
		Cases     []jsonCase `json:"cases"`
		Policy    string     `json:"policy"`
	}
	jsonCase struct {
		Name        string  `json:"name"`
		Pkg         string  `json:"pkg"`
		Added       float64 `json:"added,omitempty"`
		Caught      bool    `json:"caught"`
		Seen        float64 `json:"seen,omitempty"`
		FalseAlarms int     `json:"false_alarms"`
		Noise       float64 `json:"noise"`
		Margin      float64 `json:"margin"`
		Suggested   float64 `json:"suggested"`
	}
)

// JSON writes the report for scripts.
func JSON(w io.Writer, r *Report) error {
	advice, err := r.advice()
	if err != nil {
		return err
	}
	out := jsonReport{1, r.Gate, r.Device, r.Class, r.Runs, r.Red, r.Undecided, nil, advice}
	for _, c := range r.Cases {
		out.Cases = append(out.Cases, jsonCase{c.Name, c.Pkg, c.Tried, c.Caught, c.Seen, c.FalseAlarms, c.Noise, c.Margin, c.Suggested()})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(out)
}
