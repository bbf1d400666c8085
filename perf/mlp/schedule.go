package mlp

// A Kind is what a stage does in a Task.
type Kind int

// The kinds. Upstream and Downstream are transfers, which wait for the neighbouring stage's.
const (
	Forward    Kind = iota // a microbatch through its layers, and on the last stage the loss
	Backward               // and back
	Upstream               // with the stage before: send a gradient, receive activations
	Downstream             // with the stage after: send activations, receive a gradient
)

// None stands for no microbatch.
const None = -1

// A Task is one thing that a stage does.
type Task struct {
	Kind Kind
	// Microbatch is the one that is computed or sent, and Received the one that
	// arrives meanwhile. A transfer has one or both.
	Microbatch, Received int64
}

// Schedule is a stage's tasks in order: forward until the pipeline is full, then
// one forward and one backward in turns, then backward until it is empty.
func (l Layout) Schedule(stage int64) (tasks []Task) {
	add := func(k Kind, microbatch, received int64) {
		if received >= l.Microbatches {
			received = None
		}
		noNeighbour := (k == Upstream && stage == 0) || (k == Downstream && stage == l.PP-1)
		empty := microbatch == None && received == None
		if !noNeighbour && !empty {
			tasks = append(tasks, Task{Kind: k, Microbatch: microbatch, Received: received})
		}
	}
	// The forward passes run this many microbatches ahead of the backward passes.
	ahead := min(l.PP-stage-1, l.Microbatches)
	for m := range ahead {
		add(Upstream, None, m)
		add(Forward, m, None)
		add(Downstream, m, None)
	}
	add(Upstream, None, ahead)
	for m := range l.Microbatches {
		next := m + ahead
		if next < l.Microbatches {
			add(Forward, next, None)
			add(Downstream, next, m)
		} else {
			add(Downstream, None, m)
		}
		add(Backward, m, None)
		add(Upstream, m, next+1)
	}
	return tasks
}
