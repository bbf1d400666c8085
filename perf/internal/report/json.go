package report

import (
	"encoding/json"
	"io"
	"math"

	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// Scripts depend on these fields: add to them, and never change one.
type (
	jsonReport struct {
		Schema    int          `json:"schema"`
		Verdict   gate.Verdict `json:"verdict"`
		Subset    string       `json:"subset,omitempty"`
		Obstacles []string     `json:"obstacles"`
		Notes     []string     `json:"notes"`
		Cases     []jsonCase   `json:"cases"`
	}
	jsonCase struct {
		Name       string        `json:"name"`
		Pkg        string        `json:"pkg"`
		Verdict    gate.Verdict  `json:"verdict"`
		Reason     string        `json:"reason,omitempty"`
		Change     *float64      `json:"change,omitempty"`
		Net        *float64      `json:"net,omitempty"`
		P          *float64      `json:"p,omitempty"`
		Low        *float64      `json:"low,omitempty"`
		High       *float64      `json:"high,omitempty"`
		Margin     *float64      `json:"margin,omitempty"`
		Detectable *float64      `json:"detectable,omitempty"`
		Old        *jsonSide     `json:"old,omitempty"`
		New        *jsonSide     `json:"new,omitempty"`
		Attempts   []jsonAttempt `json:"attempts,omitempty"`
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

// JSON writes the verdict for scripts.
func JSON(w io.Writer, r *gate.Report) error {
	out := jsonReport{
		Schema: 1, Verdict: r.Verdict, Subset: r.Subset, Cases: []jsonCase{},
		Obstacles: append([]string{}, r.Obstacles...), Notes: append([]string{}, r.Notes...),
	}
	for _, c := range r.Cases {
		one := jsonCase{Name: c.Name, Pkg: c.Pkg, Verdict: c.Verdict, Reason: c.Reason, Old: side(c.Before), New: side(c.After)}
		if c.Comparison != nil {
			one.Change, one.P, one.Margin, one.Detectable = finite(c.Change), finite(c.P), finite(c.Margin), finite(c.Detectable)
			if c.Discounted {
				one.Net = finite(c.Net)
			}
			if one.High = finite(c.High); one.High != nil {
				one.Low = finite(c.Low)
			}
			for _, a := range c.Attempts {
				one.Attempts = append(one.Attempts, jsonAttempt{a.Samples, finite(a.Change), a.Slower})
			}
		}
		out.Cases = append(out.Cases, one)
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(out)
}

func side(m result.Metric) *jsonSide {
	if len(m.Values) == 0 {
		return nil
	}
	return &jsonSide{m.Unit, finite(gate.Median(m.Values)), m.Values}
}

func finite(v float64) *float64 {
	if math.IsInf(v, 0) || math.IsNaN(v) {
		return nil
	}
	return &v
}
