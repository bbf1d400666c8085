package view

import (
	"encoding/json"
	"io"

	"github.com/kernelgate/kernelgate/perf/internal/tools/plan"
)

// Scripts depend on these fields: add to them, and never change one.
type (
	jsonPlan struct {
		Schema       int           `json:"schema"`
		Model        string        `json:"model"`
		Devices      int64         `json:"devices"`
		Profile      string        `json:"profile"`
		Impl         string        `json:"impl,omitempty"`
		Dtype        string        `json:"dtype"`
		PerNode      int64         `json:"per_node,omitempty"`
		Memory       float64       `json:"memory_gib,omitempty"`
		Optimizer    string        `json:"optimizer,omitempty"`
		TooBig       int           `json:"too_big"`
		Layouts      []jsonLayout  `json:"layouts"`
		Extrapolated []*plan.Guess `json:"extrapolated"`
		Notes        []string      `json:"notes"`
	}
	jsonLayout struct {
		Devices       int64    `json:"devices"`
		DP            int64    `json:"dp"`
		HP            int64    `json:"hp"`
		PP            int64    `json:"pp"`
		Microbatches  int64    `json:"microbatches"`
		Seconds       float64  `json:"seconds"`
		Rate          float64  `json:"samples_per_second"`
		Compute       float64  `json:"compute"`
		Communication float64  `json:"communication"`
		Bubble        float64  `json:"bubble"`
		GiB           float64  `json:"memory_gib"`
		Extrapolated  []string `json:"extrapolated,omitempty"`
	}
)

func (v view) writeJSON(w io.Writer) error {
	model := v.Model
	out := jsonPlan{
		Schema:    1,
		Model:     model.String(),
		Devices:   v.Devices,
		Profile:   v.Profile.Name,
		Impl:      v.Profile.Impl,
		Dtype:     v.Profile.Dtype,
		PerNode:   v.Profile.PerNode,
		Memory:    v.Profile.Memory,
		Optimizer: v.Profile.Optimizer,
		TooBig:    v.TooBig,
		// An empty list is written as [], and not as null.
		Extrapolated: append([]*plan.Guess{}, v.guesses...),
		Notes:        append([]string{}, v.notes()...),
	}
	for _, e := range v.rows {
		out.Layouts = append(out.Layouts, newJSONLayout(e))
	}
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(out)
}

func newJSONLayout(e plan.Estimate) jsonLayout {
	layout := jsonLayout{
		Devices:       e.Ranks(),
		DP:            e.DP,
		HP:            e.HP,
		PP:            e.PP,
		Microbatches:  e.Microbatches,
		Seconds:       e.Seconds,
		Rate:          e.Rate(),
		Compute:       e.Compute,
		Communication: e.Communication,
		Bubble:        e.Bubble,
		GiB:           e.GiB,
	}
	for _, g := range e.Guesses {
		layout.Extrapolated = append(layout.Extrapolated, g.Case)
	}
	return layout
}
