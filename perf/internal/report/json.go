package report

import (
	"encoding/json"
	"math"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// Scripts depend on these fields: add to them, and never change one.
type (
	jsonReport struct {
		Schema       int          `json:"schema"`
		Verdict      gate.Verdict `json:"verdict"`
		Subset       string       `json:"subset,omitempty"`
		Unrecorded   int          `json:"unrecorded,omitempty"`
		Measured     setups       `json:"measured"`
		JustRecorded bool         `json:"just_recorded,omitempty"`
		Obstacles    []string     `json:"obstacles"`
		Notes        []string     `json:"notes"`
		Cases        []jsonCase   `json:"cases"`
		Sides        *jsonChange  `json:"sides,omitempty"`
		Paired       bool         `json:"paired,omitempty"`
		Edits        *jsonEdits   `json:"edits,omitempty"`
		Impact       *jsonImpact  `json:"impact,omitempty"`
	}
	jsonEdits struct {
		Base   string     `json:"base"`
		Cases  []jsonCase `json:"cases"`
		Others []string   `json:"others"`
	}
	jsonCase struct {
		Name string `json:"name"`
		Pkg  string `json:"pkg"`
		jsonPlace
		Class      string             `json:"class,omitempty"`
		Verdict    gate.Verdict       `json:"verdict"`
		Reason     string             `json:"reason,omitempty"`
		Change     *float64           `json:"change,omitempty"`
		Undecided  bool               `json:"undecided,omitempty"`
		Basis      gate.Basis         `json:"basis,omitempty"`
		Cause      gate.Culprit       `json:"cause,omitempty"`
		Machine    *float64           `json:"machine,omitempty"`
		P          *float64           `json:"p,omitempty"`
		Low        *float64           `json:"low,omitempty"`
		High       *float64           `json:"high,omitempty"`
		Upper      *float64           `json:"upper,omitempty"`
		Margin     *float64           `json:"margin,omitempty"`
		Bound      *float64           `json:"bound,omitempty"`
		Detectable *float64           `json:"detectable,omitempty"`
		Old        *jsonSide          `json:"old,omitempty"`
		New        *jsonSide          `json:"new,omitempty"`
		Attempts   []jsonAttempt      `json:"attempts,omitempty"`
		Telemetry  map[string]float64 `json:"telemetry,omitempty"`
		Repeat     string             `json:"repeat,omitempty"`
	}
	jsonPlace struct {
		Host     string `json:"host,omitempty"`
		DeviceID string `json:"device_id,omitempty"`
	}
	jsonSide struct {
		Unit    string    `json:"unit"`
		Median  *float64  `json:"median"`
		Samples []float64 `json:"samples"`
	}
	jsonAttempt struct {
		Samples int      `json:"samples"`
		Change  *float64 `json:"change"`
		Slower  bool     `json:"slower"`
	}
)

func (v *View) asJSON() ([]byte, error) {
	text, err := json.MarshalIndent(v.json(), "", "  ")
	return append(text, '\n'), err
}

func newJSONReport(r *gate.Report) jsonReport {
	out := jsonReport{
		Schema: 1, Verdict: r.Verdict, Subset: r.Subset, Unrecorded: r.Unrecorded, Cases: jsonCases(r.Cases), Paired: r.Paired, Impact: newJSONImpact(r.Impact),
		Measured: setupsOf(r), JustRecorded: r.JustRecorded,
		Obstacles: append([]string{}, r.Obstacles...), Notes: append([]string{}, r.Notes...),
	}
	if r.Sides != [2]string{} {
		out.Sides = &jsonChange{r.Sides[0], r.Sides[1]}
	}
	if r.Edits != nil {
		out.Edits = &jsonEdits{r.Edits.Base, jsonCases(r.Edits.Cases), append([]string{}, r.Edits.Others...)}
	}
	return out
}

func jsonCases(cases []gate.Case) []jsonCase {
	out := []jsonCase{}
	for _, c := range cases {
		one := jsonCase{Name: c.Name, Pkg: c.Pkg, Verdict: c.Verdict, Reason: c.Reason, Repeat: c.Repeat, Old: side(c.Before), New: side(c.After)}
		one.jsonPlace, one.Class, one.Telemetry = jsonPlace(c.Place), c.Class, telemetryOf(c.Latest)
		one.Undecided = c.Undecided
		one.Basis = c.Basis
		one.Cause = c.Culprit
		if c.Drift != nil {
			one.Machine = finite(c.Drift.Change)
		}
		if c.Comparison != nil {
			one.Change, one.P, one.Margin, one.Detectable = finite(c.Change), finite(c.P), finite(c.Margin), finite(c.Detectable)
			one.Bound = finite(c.Bound)
			one.High = finite(c.High)
			one.Upper = one.High
			if one.High != nil {
				one.Low = finite(c.Low)
			}
			for _, a := range c.Attempts {
				one.Attempts = append(one.Attempts, jsonAttempt{a.Samples, finite(a.Change), a.Slower})
			}
		}
		out = append(out, one)
	}
	return out
}

func telemetryOf(c *result.Case) map[string]float64 {
	typical := map[string]float64{}
	for i := 0; c != nil && i < len(result.TelemetryUnits); i++ {
		unit := result.TelemetryUnits[i]
		if v, ok := result.Typical(unit, c.Values(unit)); ok && finite(v) != nil {
			typical[unit] = v
		}
	}
	return typical
}

func side(m result.Metric) *jsonSide {
	if len(m.Values) == 0 {
		return nil
	}
	return &jsonSide{m.Unit, finite(stats.Median(m.Values)), m.Values}
}

func finite(v float64) *float64 {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		return nil
	}
	return &v
}
