package plan

import (
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// An Activity is what a stage does during a Span.
type Activity string

// The activities.
const (
	Forward   Activity = "forward"
	Backward  Activity = "backward"
	Transfer  Activity = "transfer"
	Gradients Activity = "gradients"
)

// A Span is a piece of a timeline, in seconds. Reducing of them go into so many allreduces.
type Span struct {
	Activity          Activity
	Stage, Microbatch int64
	Start, End        float64
	Reducing          float64
	Reductions        int64
}

// A pipeline has a clock for each stage: the ranks of one all do the same.
type pipeline struct {
	clocks                 []float64
	compute, communication float64 // of all stages together
	trace                  func(Span)
}

func (p *pipeline) run(a Activity, stage, microbatch int64, w work) {
	start := p.clocks[stage]
	p.clocks[stage] += w.seconds()
	p.compute += w.compute
	p.communication += w.reducing
	if p.trace != nil && w.seconds() > 0 {
		p.trace(Span{a, stage, microbatch, start, p.clocks[stage], w.reducing, w.reductions})
	}
}

// transfer starts when both stages are ready, and holds both. They may be one.
func (p *pipeline) transfer(a, b int64, seconds float64) {
	start := max(p.clocks[a], p.clocks[b])
	p.clocks[a], p.clocks[b] = start+seconds, start+seconds
	p.hold(a, start, seconds)
	if a != b {
		p.hold(b, start, seconds)
	}
}

func (p *pipeline) hold(stage int64, start, seconds float64) {
	if p.communication += seconds; p.trace != nil {
		p.trace(Span{Activity: Transfer, Stage: stage, Microbatch: mlp.None, Start: start, End: start + seconds})
	}
}

// An event is a stage's task. A transfer is listed once, as the earlier stage's.
type event struct {
	kind              mlp.Kind
	stage, microbatch int32
}

// order merges the stages' schedules so that nothing comes before what it waits for.
func order(l mlp.Layout) (events []event) {
	left := make([][]mlp.Task, l.PP)
	for stage := range left {
		left[stage] = l.Schedule(int64(stage))
	}
	for before := -1; len(events) > before; {
		before = len(events)
		for stage := range left {
			for len(left[stage]) > 0 && left[stage][0].Kind != mlp.Upstream {
				task := left[stage][0]
				if task.Kind == mlp.Downstream {
					if left[stage+1][0].Kind != mlp.Upstream {
						break
					}
					left[stage+1] = left[stage+1][1:]
				}
				events, left[stage] = append(events, event{task.Kind, int32(stage), int32(task.Microbatch)}), left[stage][1:]
			}
		}
	}
	return events
}

// steady is enough microbatches for every stage to take some in turns, one forward
// and one backward. Further ones only repeat those turns.
func steady(l mlp.Layout) int64 { return min(l.Microbatches, l.PP+2) }

// turn is what a stage does for one such microbatch.
func (c costs) turn(stage int) work {
	w := c.forward.plus(c.backward, 1).plus(c.accumulate, 1)
	if stage == len(c.links) {
		w = w.plus(c.loss, 1)
	} else {
		w.reducing += c.links[stage]
	}
	if stage > 0 {
		w.reducing += c.links[stage-1]
	}
	return w
}

// follow runs the events of so many microbatches, and allows for further ones. The
// longest chain of tasks takes all the further turns on one stage, so a second set of
// clocks has the longest chains that have taken them.
func (p *pipeline) follow(events []event, c costs, microbatches, further int64) {
	last, closing, later := int64(len(c.links)), c.forward.plus(c.loss, 1), c.backward.plus(c.accumulate, 1)
	delayed, delays := make([]float64, last+1), make([]float64, last+1)
	for stage := range delays {
		turns := work{}.plus(c.turn(stage), further)
		delays[stage], p.compute, p.communication = turns.seconds(), p.compute+turns.compute, p.communication+turns.reducing
	}
	for _, e := range events {
		stage, m, activity, w := int64(e.stage), int64(e.microbatch), Forward, c.forward
		switch {
		case e.kind == mlp.Downstream:
			p.transfer(stage, stage+1, c.links[stage])
			delayed[stage] = max(delayed[stage], delayed[stage+1]) + c.links[stage]
			delayed[stage+1] = delayed[stage]
			continue
		case e.kind == mlp.Backward && m == 0:
			activity, w = Backward, c.backward
		case e.kind == mlp.Backward:
			activity, w = Backward, later
		case stage == last:
			w = closing
		}
		p.run(activity, stage, m, w)
		if delayed[stage] += w.seconds(); e.kind == mlp.Backward && m+last-stage < microbatches {
			delayed[stage] = max(delayed[stage], p.clocks[stage]+delays[stage])
		}
	}
	p.clocks = delayed
}

// An Estimate is a step's simulated time. The shares are means over the stages.
type Estimate struct {
	mlp.Step
	Seconds                        float64
	Compute, Communication, Bubble float64
	GiB                            float64 // on the fullest device
	Guesses                        []*Guess
}

// Rate is samples a second.
func (e Estimate) Rate() float64 { return float64(e.Batch) / e.Seconds }

// simulate follows so many of the step's microbatches task by task. trace may be nil.
func (l *ledger) simulate(s mlp.Step, c costs, microbatches int64, trace func(Span)) Estimate {
	p := pipeline{clocks: make([]float64, s.PP), trace: trace}
	if l.distir != nil {
		l.distir.follow(&p, s, c)
	} else {
		key := [2]int64{s.PP, microbatches}
		if l.orders[key] == nil {
			l.orders[key] = order(mlp.Layout{PP: s.PP, Microbatches: microbatches})
		}
		p.follow(l.orders[key], c, microbatches, s.Microbatches-microbatches)
	}
	for stage := range s.PP {
		p.run(Gradients, stage, mlp.None, c.gradients)
	}
	e := Estimate{Step: s, Seconds: slices.Max(p.clocks), GiB: l.gib(s)}
	all := e.Seconds * float64(s.PP)
	e.Compute, e.Communication = p.compute/all, p.communication/all
	if s.PP > 1 {
		e.Bubble = max(1-e.Compute-e.Communication, 0)
	}
	return e
}

// estimate reports whether the profile has every cost.
func (l *ledger) estimate(s mlp.Step) (Estimate, bool) {
	c := l.costs(s)
	if slices.ContainsFunc(l.used, func(q *quote) bool { return q.absent }) {
		return Estimate{}, false
	}
	e := l.simulate(s, c, steady(s.Layout), nil)
	for _, q := range l.used {
		if q.guess != nil {
			e.Guesses = append(e.Guesses, q.guess)
		}
	}
	return e, true
}

// Duration words seconds to three digits.
func Duration(seconds float64) string {
	switch seconds = result.Round(seconds, 3); {
	case seconds >= 1 || seconds == 0:
		return fmt.Sprintf("%g s", seconds)
	case seconds >= 1e-3:
		return fmt.Sprintf("%.3g ms", 1e3*seconds)
	}
	return fmt.Sprintf("%.3g µs", 1e6*seconds)
}
