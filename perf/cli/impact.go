package cli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/tools/plan"
)

// A predictor prices a report's changes in the time of a training step.
type predictor struct {
	*app
	step     string
	profiles []string
}

func (a *app) impactFlags(cmd *cobra.Command) *predictor {
	p := &predictor{app: a}
	cmd.Flags().StringVar(&p.step, "step", "", "training `step` whose change in time to predict, as dp=N/hp=N/pp=N/microbatches=N/layers=N/width=N/batch=N; default the policy's")
	cmd.Flags().StringArrayVar(&p.profiles, "profile", nil, "`path` of results with further costs for that prediction; may be repeated")
	return p
}

// check finds a mistyped step before the measuring.
func (p *predictor) check() error {
	if _, err := workload.Parse(p.step); err != nil && p.step != "" {
		return fmt.Errorf("--step is %q: %w", p.step, err)
	}
	return nil
}

// predict returns nil if no step is described. It never fails: what goes wrong is the prediction.
func (p *predictor) predict(r *gate.Report, old []*result.Case, rules gate.Rules, o formats.Options) *gate.Impact {
	step := cmp.Or(p.step, rules.Step)
	if step == "" && p.profiles != nil {
		return &gate.Impact{Obstacle: "neither --step nor the policy describes one"}
	} else if step == "" {
		return nil
	}
	w, err := workload.Parse(step)
	further, profileErr := p.readCosts(p.profiles, o)
	if err := cmp.Or(err, profileErr); err != nil {
		return &gate.Impact{Step: step, Obstacle: err.Error()}
	}
	return plan.Impact(w, r.Cases, old, further)
}

// predictUnruled serves a command whose verdict the policy has no part in.
func (p *predictor) predictUnruled(r *gate.Report, old []*result.Case, s job.Settings, o formats.Options) *gate.Impact {
	if err := s.LoadPolicy(); err != nil && p.step == "" {
		return &gate.Impact{Obstacle: "the policy is unreadable: " + err.Error()}
	}
	return p.predict(r, old, s.Policy.Rules, o)
}
