// Package workload describes the training step that a team runs, as a policy file or
// --step names it. The planner predicts its time.
package workload

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/mlp"
)

// A Workload is the step that a team runs, and how.
type Workload struct {
	mlp.Step
	Options
}

// Parse reads a step, among whose keys may be impl, dtype, optimizer, per_node and memory.
func Parse(text string) (w Workload, err error) {
	var sizes []string
	for _, field := range strings.FieldsFunc(text, func(r rune) bool { return r == '/' || r == ',' }) {
		switch key, value, _ := strings.Cut(strings.TrimSpace(field), "="); {
		case key == "impl" && w.Impl == "" && value != "":
			w.Impl = value
		case key == "dtype" && w.Dtype == "" && value != "":
			w.Dtype = value
		case key == "optimizer" && w.Optimizer == "" && value != "":
			w.Optimizer = value
		case key == "per_node" && w.PerNode == 0:
			if w.PerNode, err = strconv.ParseInt(value, 10, 32); err != nil || w.PerNode < 1 {
				return w, fmt.Errorf("per_node is %q; expected a number of devices", value)
			}
		case key == "memory" && w.Memory == 0:
			if w.Memory, err = strconv.ParseFloat(value, 64); err != nil || !(w.Memory > 0) || math.IsInf(w.Memory, 0) {
				return w, fmt.Errorf("memory is %q; expected a positive number of GiB", value)
			}
		default:
			sizes = append(sizes, field)
		}
	}
	if w.Step, err = mlp.Parse(strings.Join(sizes, "/")); err != nil {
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
	for _, field := range [][2]string{{"impl", w.Impl}, {"dtype", w.Dtype}, {"optimizer", w.Optimizer}, {"per_node", fmt.Sprint(w.PerNode)}, {"memory", fmt.Sprint(w.Memory)}} {
		if field[1] != "" && field[1] != "0" {
			text += "/" + field[0] + "=" + field[1]
		}
	}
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
