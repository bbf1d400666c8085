package upgrade

import (
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// A Report is the judgement of an upgrade. Its Cases have each case once for every GPU.
type Report struct {
	gate.Report
	From, To    string // the drivers
	GPUs, Hosts int
	Attempts    []Attempt // of the devices that have had several
	Confounders []Confounder
	Registers   []Registers
}

// Registers are those that a thread of a kernel uses, where the two drivers' JITs differ in that.
type Registers struct {
	Kernel   string
	Old, New int
}

var decisions = map[gate.Verdict]string{gate.Pass: "go", gate.Regression: "no-go", gate.Incomplete: "cannot tell"}

// Decision is the verdict in the words of a change ticket.
func (r *Report) Decision() string { return decisions[r.Verdict] }

// markIncomplete gives each reason once, however many devices it holds for.
func (r *Report) markIncomplete(reason string) {
	if !slices.Contains(r.Obstacles, reason) {
		r.MarkIncomplete(reason)
	}
}

// note adds each note once, however many devices it holds for.
func (r *Report) note(notes ...string) {
	for _, note := range notes {
		if !slices.Contains(r.Notes, note) {
			r.Notes = append(r.Notes, note)
		}
	}
}
