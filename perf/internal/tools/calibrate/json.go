package calibrate

import (
	"encoding/json"
	"io"
)

// Scripts depend on the names in these types' tags: add to them, and never change one.

type jsonReport struct {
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

type jsonCase struct {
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

// JSON writes the report for scripts.
func JSON(w io.Writer, r *Report) error {
	margins, err := r.widerMargins()
	if err != nil {
		return err
	}
	out := jsonReport{
		Schema:    1,
		Gate:      r.Gate,
		Device:    r.Device,
		Class:     r.Class,
		Runs:      r.Runs,
		Red:       r.Red,
		Undecided: r.Undecided,
		Policy:    margins,
	}
	for _, c := range r.Cases {
		out.Cases = append(out.Cases, jsonCase{
			Name:        c.Name,
			Pkg:         c.Pkg,
			Added:       c.Tried,
			Caught:      c.Caught,
			Seen:        c.Seen,
			FalseAlarms: c.FalseAlarms,
			Noise:       c.Noise,
			Margin:      c.Margin,
			Suggested:   c.Suggested(),
		})
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(out)
}
