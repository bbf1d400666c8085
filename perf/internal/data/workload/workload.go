// Package workload describes the training step that a team runs, as a policy file or
// --step names it. The planner predicts its time.
package workload

import (
	"fmt"
	"strings"

	"github.com/kernelgate/kernelgate/perf/mlp"
)

// A Workload is the step that a team runs, and how.
type Workload struct {
	mlp.Step
	Options
}

// Parse reads key=value fields, separated by slashes or commas. The keys impl, dtype,
// optimizer, per_node and memory are Options. The others describe the step, as for mlp.Parse.
func Parse(text string) (Workload, error) {
	var w Workload
	var stepFields []string
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return r == '/' || r == ',' }) {
		key, value, _ := strings.Cut(strings.TrimSpace(field), "=")
		isOption, err := w.set(key, value)
		if err != nil {
			return w, err
		}
		if !isOption {
			stepFields = append(stepFields, field)
		}
	}
	var err error
	w.Step, err = mlp.Parse(strings.Join(stepFields, "/"))
	if err != nil {
		return w, err
	}
	if err := w.Options.Check(); err != nil {
		return w, err
	}
	return w, CheckStep(w.Step)
}

// String is what Parse reads.
func (w Workload) String() string {
	text := w.Step.String()
	add := func(key, value string) {
		if value != "" && value != "0" {
			text += "/" + key + "=" + value
		}
	}
	add("impl", w.Impl)
	add("dtype", w.Dtype)
	add("optimizer", w.Optimizer)
	add("per_node", fmt.Sprint(w.PerNode))
	add("memory", fmt.Sprint(w.Memory))
	return text
}

// MostStages is the longest pipeline that the planner simulates.
const MostStages = 256

// CheckStep refuses a step that cannot run, or cannot be simulated.
func CheckStep(s mlp.Step) error {
	if err := s.Check(); err != nil {
		return err
	}
	if s.PP > MostStages {
		return fmt.Errorf("pp is %d, and at most %d stages are simulated", s.PP, MostStages)
	}
	return nil
}
