package plan

import (
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// An Estimate is a step's simulated time.
type Estimate struct {
	mlp.Step
	Seconds float64
	// The shares of that time, as means over the stages. The bubble is a stage's waiting.
	Compute, Communication, Bubble float64
	GiB                            float64 // on the fullest device
	Guesses                        []*Guess
}

// Rate is samples a second.
func (e Estimate) Rate() float64 { return float64(e.Batch) / e.Seconds }

// A simulator estimates steps with a profile's costs. A search has thousands of steps that
// share their ops and their schedules, so it keeps both.
type simulator struct {
	*Profile
	adjust func(op) float64 // if it is not nil, the factor for each op's time

	prices     map[op]*price
	allPrices  []*price // the same, in the order of first use
	stepPrices []*price // those that the latest step used
	schedules  map[scheduleKey][]event
}

type scheduleKey struct{ stages, microbatches int64 }

func (p *Profile) newSimulator() *simulator {
	return &simulator{Profile: p, prices: map[op]*price{}, schedules: map[scheduleKey][]event{}}
}

// price looks an op up, the first time that it is asked for.
func (sim *simulator) price(o op) *price {
	if pr := sim.prices[o]; pr != nil {
		return pr
	}
	pr := sim.lookUp(o)
	if sim.adjust != nil {
		pr.seconds *= sim.adjust(o)
	}
	sim.prices[o] = pr
	sim.allPrices = append(sim.allPrices, pr)
	return pr
}

// seconds is the time of an op of the current step.
func (sim *simulator) seconds(o op) float64 {
	pr := sim.price(o)
	if !slices.Contains(sim.stepPrices, pr) {
		sim.stepPrices = append(sim.stepPrices, pr)
	}
	return pr.seconds
}

func (sim *simulator) schedule(stages, microbatches int64) []event {
	key := scheduleKey{stages, microbatches}
	if sim.schedules[key] == nil {
		sim.schedules[key] = mergeSchedules(mlp.Layout{PP: stages, Microbatches: microbatches})
	}
	return sim.schedules[key]
}

// estimate simulates a step. It reports false if the profile lacks one of the step's costs.
func (sim *simulator) estimate(s mlp.Step) (Estimate, bool) {
	c := sim.costs(s)
	if slices.ContainsFunc(sim.stepPrices, func(pr *price) bool { return pr.absent }) {
		return Estimate{}, false
	}
	e := sim.simulate(s, c, microbatchesToSettle(s.Layout), nil)
	for _, pr := range sim.stepPrices {
		if pr.guess != nil {
			e.Guesses = append(e.Guesses, pr.guess)
		}
	}
	return e, true
}

// simulate follows so many of the step's microbatches task by task, and adds the time of the
// others. trace may be nil.
func (sim *simulator) simulate(s mlp.Step, c costs, microbatches int64, trace func(Span)) Estimate {
	p := pipeline{clocks: make([]float64, s.PP), trace: trace}
	if sim.distir != nil {
		sim.distir.follow(&p, s, c)
	} else {
		p.follow(sim.schedule(s.PP, microbatches), c, microbatches, s.Microbatches-microbatches)
	}
	for stage := range s.PP {
		p.run(Gradients, stage, mlp.None, c.gradients)
	}
	e := Estimate{Step: s, Seconds: slices.Max(p.clocks), GiB: sim.gib(s)}
	allStages := e.Seconds * float64(s.PP)
	e.Compute = p.compute / allStages
	e.Communication = p.communication / allStages
	if s.PP > 1 {
		e.Bubble = max(1-e.Compute-e.Communication, 0)
	}
	return e
}

// Duration formats seconds to three digits, in a unit that suits them.
func Duration(seconds float64) string {
	seconds = result.Round(seconds, 3)
	switch {
	case seconds >= 1 || seconds == 0:
		return fmt.Sprintf("%g s", seconds)
	case seconds >= 1e-3:
		return fmt.Sprintf("%.3g ms", 1e3*seconds)
	}
	return fmt.Sprintf("%.3g µs", 1e6*seconds)
}
