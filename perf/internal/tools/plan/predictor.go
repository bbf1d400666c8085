package plan

import (
	"cmp"
	"fmt"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/tools/input"
)

// A Predictor says what the changes in a verdict do to the time of a training step.
type Predictor struct {
	Step     string   // if empty, the policy's
	Profiles []string // paths of results with further costs
}

// Check finds a mistyped step before the measuring.
func (p *Predictor) Check() error {
	if p.Step == "" {
		return nil
	}
	if _, err := workload.Parse(p.Step); err != nil {
		return fmt.Errorf("--step is %q: %w", p.Step, err)
	}
	return nil
}

// Predict takes a verdict and all cases of its old side. It returns nil if no step is
// described. It never fails: what goes wrong becomes the impact's Obstacle.
func (p *Predictor) Predict(in input.Reader, verdict *gate.Report, old []*result.Case, rules gate.Rules) *gate.Impact {
	step := cmp.Or(p.Step, rules.Step)
	if step == "" && p.Profiles != nil {
		return &gate.Impact{Obstacle: "neither --step nor the policy describes one"}
	}
	if step == "" {
		return nil
	}
	w, err := workload.Parse(step)
	if err != nil {
		return &gate.Impact{Step: step, Obstacle: err.Error()}
	}
	further, err := readProfileCases(in, p.Profiles)
	if err != nil {
		return &gate.Impact{Step: step, Obstacle: err.Error()}
	}
	return Impact(w, verdict.Cases, old, further)
}

// LoadAndPredict is Predict for a command whose verdict does not depend on the policy, and
// which therefore has not loaded it.
func (p *Predictor) LoadAndPredict(in input.Reader, verdict *gate.Report, old []*result.Case, s job.Settings) *gate.Impact {
	if err := s.LoadPolicy(); err != nil && p.Step == "" {
		return &gate.Impact{Obstacle: "the policy is unreadable: " + err.Error()}
	}
	return p.Predict(in, verdict, old, s.Policy.Rules)
}
