package report

import (
	"fmt"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// prediction says what the report's changes do to a training step. It is empty if impact is nil.
func prediction(impact *gate.Impact) string {
	return joinNonEmpty("; ", predictionClauses(impact)...)
}

// markdownPrediction escapes each clause by itself, since markdownText shortens what is long.
func markdownPrediction(impact *gate.Impact) string {
	clauses := predictionClauses(impact)
	for i, clause := range clauses {
		clauses[i] = markdownText(clause)
	}
	return wrap("", joinNonEmpty("; ", clauses...), "\n\n")
}

func predictionClauses(impact *gate.Impact) []string {
	if impact == nil {
		return nil
	}
	step := "the training step" + wrap(" on ", impact.Class, "")
	if impact.Obstacle != "" {
		return []string{"Prediction: none for " + step + ", because " + impact.Obstacle}
	}
	clauses := []string{"Prediction: " + step + " " + effectOnTime(impact), effectOnLayout(impact)}
	return append(clauses, impact.Caveats...)
}

func effectOnTime(impact *gate.Impact) string {
	before := formatValue(1e9*impact.Before, result.Time)
	after := formatValue(1e9*impact.After, result.Time)
	if len(impact.Causes) == 0 {
		return fmt.Sprintf("stays at %s, as none of its kernels was shown to have changed", before)
	}
	return fmt.Sprintf("goes from %s to %s (%s), through %s", before, after, FormatChange(impact.Change()), largestCauses(impact.Causes))
}

func effectOnLayout(impact *gate.Impact) string {
	switch impact.BestBefore {
	case mlp.Layout{}:
		return "no layout of as many devices fits in memory"
	case impact.BestAfter:
		return fmt.Sprintf("the best layout stays %s", impact.BestAfter)
	}
	return fmt.Sprintf("the best layout moves from %s to %s", impact.BestBefore, impact.BestAfter)
}

func largestCauses(causes []gate.Contribution) string {
	const named = 2
	var parts []string
	for _, c := range atMost(named, causes) {
		parts = append(parts, fmt.Sprintf("%s (%s)", c.Name, FormatChange(c.Effect)))
	}
	if len(causes) > named {
		parts = append(parts, fmt.Sprintf("%d more", len(causes)-named))
	}
	return strings.Join(parts, " and ")
}

type jsonImpact struct {
	Prediction string      `json:"prediction"`
	Step       string      `json:"step,omitempty"`
	Class      string      `json:"class,omitempty"`
	Obstacle   string      `json:"obstacle,omitempty"`
	Old        *float64    `json:"old_seconds,omitempty"`
	New        *float64    `json:"new_seconds,omitempty"`
	Change     *float64    `json:"change,omitempty"`
	Causes     []jsonCause `json:"causes,omitzero"`
	Best       *JSONChange `json:"best_layout,omitempty"`
	Caveats    []string    `json:"caveats,omitzero"`
}

type jsonCause struct {
	Name   string   `json:"name"`
	Change *float64 `json:"change"`
	Effect *float64 `json:"effect"`
}

func newJSONImpact(impact *gate.Impact) *jsonImpact {
	if impact == nil {
		return nil
	}
	out := &jsonImpact{
		Prediction: prediction(impact),
		Step:       impact.Step,
		Class:      impact.Class,
		Obstacle:   impact.Obstacle,
	}
	if impact.Obstacle != "" {
		return out
	}
	out.Old = JSONNumber(impact.Before)
	out.New = JSONNumber(impact.After)
	out.Change = JSONNumber(impact.Change())
	out.Caveats = append([]string{}, impact.Caveats...)
	out.Causes = []jsonCause{}
	for _, c := range impact.Causes {
		out.Causes = append(out.Causes, jsonCause{Name: c.Name, Change: JSONNumber(c.Change), Effect: JSONNumber(c.Effect)})
	}
	if impact.BestBefore != (mlp.Layout{}) {
		out.Best = &JSONChange{Old: impact.BestBefore.String(), New: impact.BestAfter.String()}
	}
	return out
}
