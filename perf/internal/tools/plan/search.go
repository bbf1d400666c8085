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

// A Question asks for the layouts of a model on up to so many devices.
type Question struct {
	mlp.Model
	Devices int64
	Layout  mlp.Layout // if it is not zero, the only one to try
}

func (q Question) hasLayout() bool { return q.Layout != (mlp.Layout{}) }

// A Plan is the answer to a Question.
type Plan struct {
	Question
	Profile   *Profile
	Estimates []Estimate // best first; never empty
	TooBig    int        // the number of layouts that do not fit in memory
	Notes     []string
}

// Search simulates every layout that fits.
func (p *Profile) Search(q Question) (*Plan, error) {
	steps, tooBig, err := p.candidates(q)
	if err != nil {
		return nil, err
	}
	sim := p.newSimulator()
	estimates := sim.rank(steps)
	if err := p.checkComplete(sim.allPrices); err != nil {
		return nil, err
	}
	var mostRanks int64
	for _, s := range steps {
		mostRanks = max(mostRanks, s.Ranks())
	}
	return &Plan{
		Question:  q,
		Profile:   p,
		Estimates: estimates,
		TooBig:    tooBig,
		Notes:     slices.Concat(p.assumptions(mostRanks), p.searchLimits(q)),
	}, nil
}

// searchLimits notes the layouts that a search does not try.
func (p *Profile) searchLimits(q Question) (notes []string) {
	if q.hasLayout() {
		return nil
	}
	// A simulation's time grows with the square of the stages.
	if slices.Max(divisors(q.Layers, q.Devices)) > workload.MostStages {
		notes = append(notes, fmt.Sprintf("pipelines of more than %d stages are left out", workload.MostStages))
	}
	if p.distir != nil && !isPowerOfTwo(q.Devices) {
		notes = append(notes, fmt.Sprintf("DistIR's grid has only powers of two, so no layout of it takes all %d devices; "+
			"--layout asks for any other", q.Devices))
	}
	return notes
}

// candidates are the steps that answer a question and fit in memory. It is an error if none fits.
func (p *Profile) candidates(q Question) (steps []mlp.Step, tooBig int, err error) {
	if q.hasLayout() {
		s := mlp.Step{Layout: q.Layout, Model: q.Model}
		if err := p.checkAskedFor(s, q.Devices); err != nil {
			return nil, 0, err
		}
		return []mlp.Step{s}, 0, nil
	}
	smallest := math.Inf(1)
	for _, dp := range divisors(q.Batch, q.Devices) {
		microbatchCounts := divisors(q.Batch/dp, q.Batch)
		for _, hp := range divisors(q.Width, q.Devices/dp) {
			for _, pp := range divisors(q.Layers, min(q.Devices/dp/hp, workload.MostStages)) {
				for _, microbatches := range microbatchCounts {
					s := mlp.Step{Layout: mlp.Layout{DP: dp, HP: hp, PP: pp, Microbatches: microbatches}, Model: q.Model}
					if !p.tries(s) {
						continue
					}
					if s.Check() != nil {
						break // no other number of microbatches would mend it
					}
					gib := p.gib(s)
					smallest = min(smallest, gib)
					if !p.fits(gib) {
						tooBig++
						continue
					}
					steps = append(steps, s)
					if pp == 1 {
						break // without a pipeline, more microbatches would only save memory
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

// tries reports whether a search includes a step. A pipeline needs 2 or more microbatches.
func (p *Profile) tries(s mlp.Step) bool {
	if s.PP > 1 && s.Microbatches == 1 {
		return false
	}
	return p.distir == nil || inDistIRGrid(s)
}

// checkAskedFor refuses the one layout of a question if it cannot run on the devices.
func (p *Profile) checkAskedFor(s mlp.Step, devices int64) error {
	if err := workload.CheckStep(s); err != nil {
		return err
	}
	if devices%s.Ranks() != 0 {
		return fmt.Errorf("dp × hp × pp is %d, which does not divide the %d devices", s.Ranks(), devices)
	}
	if gib := p.gib(s); !p.fits(gib) {
		return fmt.Errorf("%s needs %.3g GiB a device, and there are %g; --memory sets that", s.Layout, gib, p.Memory)
	}
	return nil
}

// divisors lists those of n up to most, in rising order.
func divisors(n, most int64) (all []int64) {
	for d := int64(1); d*d <= n; d++ {
		if n%d == 0 {
			all = append(all, d, n/d)
		}
	}
	slices.Sort(all)
	return slices.DeleteFunc(slices.Compact(all), func(d int64) bool { return d > most })
}

// rank estimates the steps, fastest first. Of two equal ones, that with fewer ranks wins.
// It leaves out the steps that lack a cost.
func (sim *simulator) rank(steps []mlp.Step) (estimates []Estimate) {
	for _, s := range steps {
		if e, ok := sim.estimate(s); ok {
			estimates = append(estimates, e)
		}
	}
	slices.SortStableFunc(estimates, func(a, b Estimate) int {
		return cmp.Or(cmp.Compare(a.Seconds, b.Seconds), cmp.Compare(a.Ranks(), b.Ranks()))
	})
	return estimates
}

// Cases names the cases to measure so that a question's answer needs no interpolation.
func (p *Profile) Cases(q Question) (names []string, err error) {
	steps, _, err := p.candidates(q)
	if err != nil {
		return nil, err
	}
	sim := p.newSimulator()
	for _, s := range steps {
		sim.costs(s)
	}
	for _, pr := range sim.allPrices {
		names = append(names, p.caseOf(pr.op))
	}
	order := result.Order()
	slices.SortFunc(names, func(a, b string) int { return order(result.ID{Name: a}, result.ID{Name: b}) })
	return slices.Compact(names), nil
}

// Timeline lists what each stage of the best layout does, and says how many microbatches that
// covers. Of very many it leaves some out, since they would only repeat the middle.
func (p *Plan) Timeline() (spans []Span, microbatches int64) {
	const legible = 64
	s := p.Estimates[0].Step
	sim := p.Profile.newSimulator()
	c := sim.costs(s)
	if sim.distir == nil {
		s.Microbatches = min(s.Microbatches, max(microbatchesToSettle(s.Layout), legible))
	}
	sim.simulate(s, c, s.Microbatches, func(span Span) { spans = append(spans, span) })
	return spans, s.Microbatches
}
