package plan

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// A simulation's time grows with the square of the stages.

// A Question asks for the layouts of a model on up to so many devices.
type Question struct {
	mlp.Model
	Devices int64
	Layout  mlp.Layout // if it is not zero, the only one
}

// A Plan is the answer.
type Plan struct {
	Question
	Profile   *Profile
	Estimates []Estimate // best first; never empty
	TooBig    int        // layouts that do not fit in memory
	Notes     []string
}

func divisors(n, most int64) (all []int64) {
	for d := int64(1); d*d <= n; d++ {
		if n%d == 0 {
			all = append(all, d, n/d)
		}
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(d int64) bool { return d > most })
}

func (q Question) check() error {
	if q.Layout == (mlp.Layout{}) {
		return nil
	}
	if err := workload.CheckStep(mlp.Step{Layout: q.Layout, Model: q.Model}); err != nil {
		return err
	}
	if q.Devices%q.Layout.Ranks() != 0 {
		return fmt.Errorf("dp × hp × pp is %d, which does not divide the %d devices", q.Layout.Ranks(), q.Devices)
	}
	return nil
}

// candidates are the steps that fit. A pipeline has 2 or more microbatches. Without
// one they only save memory, so it takes the fewest that fit.
func (p *Profile) candidates(q Question) (steps []mlp.Step, tooBig int, err error) {
	if err := q.check(); err != nil {
		return nil, 0, err
	}
	smallest := math.Inf(1)
	add := func(s mlp.Step) bool {
		if smallest = min(smallest, p.gib(s)); p.Memory > 0 && p.gib(s) > p.Memory {
			tooBig++
			return false
		}
		steps = append(steps, s)
		return true
	}
	if q.Layout != (mlp.Layout{}) {
		if !add(mlp.Step{Layout: q.Layout, Model: q.Model}) {
			err = fmt.Errorf("%s needs %.3g GiB a device, and there are %g; --memory sets that", q.Layout, smallest, p.Memory)
		}
		return steps, tooBig, err
	}
	for _, dp := range divisors(q.Batch, q.Devices) {
		counts := divisors(q.Batch/dp, q.Batch)
		for _, hp := range divisors(q.Width, q.Devices/dp) {
			for _, pp := range divisors(q.Layers, min(q.Devices/dp/hp, workload.MostStages)) {
				for _, m := range counts {
					s := mlp.Step{Layout: mlp.Layout{DP: dp, HP: hp, PP: pp, Microbatches: m}, Model: q.Model}
					if pp > 1 && m == 1 || p.distir != nil && !inGrid(s) {
						continue
					}
					if s.Check() != nil || add(s) && pp == 1 {
						break
					}
				}
			}
		}
	}
	if steps == nil {
		err = fmt.Errorf("no layout fits in %g GiB a device: the smallest needs %.3g; raise --devices or --memory", p.Memory, smallest)
	}
	return steps, tooBig, err
}

// rank leaves out the steps that lack a cost. Of equals, the one with fewer ranks wins.
func (l *ledger) rank(steps []mlp.Step) (estimates []Estimate) {
	for _, s := range steps {
		if e, ok := l.estimate(s); ok {
			estimates = append(estimates, e)
		}
	}
	slices.SortStableFunc(estimates, func(a, b Estimate) int {
		return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), cmp.Compare(a.Ranks(), b.Ranks()))
	})
	return estimates
}

// Search simulates every layout that fits.
func (p *Profile) Search(q Question) (*Plan, error) {
	steps, tooBig, err := p.candidates(q)
	if err != nil {
		return nil, err
	}
	l := p.ledger()
	estimates := l.rank(steps)
	if err := p.refusal(l.all); err != nil {
		return nil, err
	}
	notes := p.notes(slices.MaxFunc(steps, func(a, b mlp.Step) int { return cmp.Compare(a.Ranks(), b.Ranks()) }).Ranks())
	if q.Layout == (mlp.Layout{}) && slices.Max(divisors(q.Layers, q.Devices)) > workload.MostStages {
		notes = append(notes, fmt.Sprintf("pipelines of more than %d stages are left out", workload.MostStages))
	}
	if p.distir != nil && q.Layout == (mlp.Layout{}) && q.Devices&(q.Devices-1) != 0 {
		notes = append(notes, fmt.Sprintf("DistIR's grid has only powers of two, so no layout of it takes all %d devices; --layout asks for any other", q.Devices))
	}
	return &Plan{q, p, estimates, tooBig, notes}, nil
}

// Cases names those that would leave nothing of a question to interpolate.
func (p *Profile) Cases(q Question) (names []string, err error) {
	steps, _, err := p.candidates(q)
	l := p.ledger()
	for _, s := range steps {
		l.costs(s)
	}
	for _, one := range l.all {
		names = append(names, p.caseOf(one.op))
	}
	order := result.Order()
	slices.SortFunc(names, func(a, b string) int { return order(result.ID{Name: a}, result.ID{Name: b}) })
	return slices.Compact(names), err
}

// Timeline is that of the best layout. One with very many microbatches has only so
// many as it returns; the others would repeat its middle.
func (p *Plan) Timeline() (spans []Span, microbatches int64) {
	const legible = 64
	s, l := p.Estimates[0].Step, p.Profile.ledger()
	c := l.costs(s)
	if l.distir == nil {
		s.Microbatches = min(s.Microbatches, max(steady(s.Layout), legible))
	}
	l.simulate(s, c, s.Microbatches, func(span Span) { spans = append(spans, span) })
	return spans, s.Microbatches
}
