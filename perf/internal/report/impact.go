package report

import (
	"fmt"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// prediction is the line on the training step, or empty.
func prediction(i *gate.Impact) string { return join("; ", clauses(i)...) }

func clauses(i *gate.Impact) []string {
	if i == nil {
		return nil
	}
	step := "the training step" + around(" on ", i.Class, "")
	if i.Obstacle != "" {
		return []string{"Prediction: none for " + step + ", because " + i.Obstacle}
	}
	before, after := scaled(1e9*i.Before, result.Time), scaled(1e9*i.After, result.Time)
	effect := fmt.Sprintf("Prediction: %s stays at %s, as none of its kernels was shown to have changed", step, before)
	if len(i.Causes) > 0 {
		effect = fmt.Sprintf("Prediction: %s goes from %s to %s (%s), through %s", step, before, after, percent(i.Change()), causes(i.Causes))
	}
	best := fmt.Sprintf("the best layout moves from %s to %s", i.BestBefore, i.BestAfter)
	switch i.BestBefore {
	case mlp.Layout{}:
		best = "no layout of as many devices fits in memory"
	case i.BestAfter:
		best = fmt.Sprint("the best layout stays ", i.BestAfter)
	}
	return append([]string{effect, best}, i.Caveats...)
}

func causes(all []gate.Cause) string {
	const few = 2
	var parts []string
	for _, c := range all[:min(len(all), few)] {
		parts = append(parts, fmt.Sprintf("%s (%s)", c.Name, percent(c.Effect)))
	}
	if len(all) > few {
		parts = append(parts, fmt.Sprintf("%d more", len(all)-few))
	}
	return strings.Join(parts, " and ")
}

func markdownPrediction(i *gate.Impact) string {
	parts := clauses(i)
	for n, part := range parts {
		parts[n] = prose(part)
	}
	return around("", join("; ", parts...), "\n\n")
}

type (
	jsonImpact struct {
		Prediction string      `json:"prediction"`
		Step       string      `json:"step,omitempty"`
		Class      string      `json:"class,omitempty"`
		Obstacle   string      `json:"obstacle,omitempty"`
		Old        *float64    `json:"old_seconds,omitempty"`
		New        *float64    `json:"new_seconds,omitempty"`
		Change     *float64    `json:"change,omitempty"`
		Causes     []jsonCause `json:"causes,omitzero"`
		Best       *jsonChange `json:"best_layout,omitempty"`
		Caveats    []string    `json:"caveats,omitzero"`
	}
	jsonCause struct {
		Name   string   `json:"name"`
		Change *float64 `json:"change"`
		Effect *float64 `json:"effect"`
	}
)

func newJSONImpact(i *gate.Impact) *jsonImpact {
	if i == nil {
		return nil
	}
	out := &jsonImpact{Prediction: prediction(i), Step: i.Step, Class: i.Class, Obstacle: i.Obstacle}
	if i.Obstacle != "" {
		return out
	}
	out.Old, out.New, out.Change = finite(i.Before), finite(i.After), finite(i.Change())
	out.Causes, out.Caveats = []jsonCause{}, append([]string{}, i.Caveats...)
	for _, c := range i.Causes {
		out.Causes = append(out.Causes, jsonCause{c.Name, finite(c.Change), finite(c.Effect)})
	}
	if i.BestBefore != (mlp.Layout{}) {
		out.Best = &jsonChange{i.BestBefore.String(), i.BestAfter.String()}
	}
	return out
}
