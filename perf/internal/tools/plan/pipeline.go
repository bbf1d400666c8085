package plan

import "github.com/kernelgate/kernelgate/perf/mlp"

// An Activity is what a stage does during a Span.
type Activity string

// The activities.
const (
	Forward   Activity = "forward"
	Backward  Activity = "backward"
	Transfer  Activity = "transfer"
	Gradients Activity = "gradients"
)

// A Span is a piece of a stage's timeline.
type Span struct {
	Activity          Activity
	Stage, Microbatch int64
	Start, End        float64 // seconds
	Reducing          float64 // the seconds of the span that go into allreduces
	Reductions        int64   // the number of those
}

// A pipeline has a clock for each stage. One is enough, as a stage's ranks all do the same.
type pipeline struct {
	clocks                 []float64
	compute, communication float64    // the seconds of all stages together
	trace                  func(Span) // may be nil
}

// run has a stage do some work.
func (p *pipeline) run(a Activity, stage, microbatch int64, w work) {
	start := p.clocks[stage]
	p.clocks[stage] += w.seconds()
	p.compute += w.compute
	p.communication += w.reducing
	if p.trace != nil && w.seconds() > 0 {
		p.trace(Span{
			Activity:   a,
			Stage:      stage,
			Microbatch: microbatch,
			Start:      start,
			End:        p.clocks[stage],
			Reducing:   w.reducing,
			Reductions: w.reductions,
		})
	}
}

// transfer starts when both stages are ready, and occupies both. They may be the same stage.
func (p *pipeline) transfer(a, b int64, seconds float64) {
	start := max(p.clocks[a], p.clocks[b])
	p.occupy(a, start, seconds)
	if a != b {
		p.occupy(b, start, seconds)
	}
}

// occupy is one stage's part in a transfer.
func (p *pipeline) occupy(stage int64, start, seconds float64) {
	p.clocks[stage] = start + seconds
	p.communication += seconds
	if p.trace != nil {
		p.trace(Span{Activity: Transfer, Stage: stage, Microbatch: mlp.None, Start: start, End: start + seconds})
	}
}

// An event is a stage's task. A transfer is listed once, as the earlier stage's Downstream.
type event struct {
	kind              mlp.Kind
	stage, microbatch int32
}

// mergeSchedules puts all stages' tasks in one order, in which none comes before what it waits for.
func mergeSchedules(l mlp.Layout) (events []event) {
	left := make([][]mlp.Task, l.PP)
	for stage := range left {
		left[stage] = l.Schedule(int64(stage))
	}
	// A transfer can go once it is the next task of both stages. The earlier one takes it for both.
	canGo := func(stage int) bool {
		if len(left[stage]) == 0 || left[stage][0].Kind == mlp.Upstream {
			return false
		}
		return left[stage][0].Kind != mlp.Downstream || left[stage+1][0].Kind == mlp.Upstream
	}
	for {
		merged := len(events)
		for stage := range left {
			for canGo(stage) {
				task := left[stage][0]
				left[stage] = left[stage][1:]
				if task.Kind == mlp.Downstream {
					left[stage+1] = left[stage+1][1:]
				}
				events = append(events, event{task.Kind, int32(stage), int32(task.Microbatch)})
			}
		}
		if len(events) == merged {
			return events
		}
	}
}

// microbatchesToSettle is enough microbatches for every stage to reach its steady state, in which
// it repeats a cycle of one forward and one backward pass. Further ones only add such cycles.
func microbatchesToSettle(l mlp.Layout) int64 { return min(l.Microbatches, l.PP+2) }

// cycle is what a stage does for one microbatch in the steady state.
func (c costs) cycle(stage int) work {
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

// follow runs the events of so many microbatches, and adds the time of further ones without
// running them. That keeps a search quick, and is exact.
//
// The step's time is that of its longest chain of tasks, and such a chain spends all the further
// cycles on one stage. So beside p.clocks, which ignore the further microbatches, follow keeps
// the clocks "extended": the longest chain to each stage that has spent those cycles somewhere.
func (p *pipeline) follow(events []event, c costs, microbatches, further int64) {
	stages := len(p.clocks)
	furtherSeconds := make([]float64, stages)
	for stage := range stages {
		cycles := work{}.plus(c.cycle(stage), further)
		furtherSeconds[stage] = cycles.seconds()
		p.compute += cycles.compute
		p.communication += cycles.reducing
	}

	last := int64(stages - 1)
	forwardAndLoss := c.forward.plus(c.loss, 1)
	backwardAndAccumulate := c.backward.plus(c.accumulate, 1)
	extended := make([]float64, stages)
	for _, e := range events {
		stage := int64(e.stage)
		microbatch := int64(e.microbatch)
		switch e.kind {
		case mlp.Downstream:
			p.transfer(stage, stage+1, c.links[stage])
			extended[stage] = max(extended[stage], extended[stage+1]) + c.links[stage]
			extended[stage+1] = extended[stage]

		case mlp.Backward:
			w := backwardAndAccumulate
			if microbatch == 0 {
				w = c.backward
			}
			p.run(Backward, stage, microbatch, w)
			extended[stage] += w.seconds()
			// While the stage is in its steady state, a chain may spend the further cycles here.
			if microbatch+last-stage < microbatches {
				extended[stage] = max(extended[stage], p.clocks[stage]+furtherSeconds[stage])
			}

		default:
			w := c.forward
			if stage == last {
				w = forwardAndLoss
			}
			p.run(Forward, stage, microbatch, w)
			extended[stage] += w.seconds()
		}
	}
	p.clocks = extended
}
