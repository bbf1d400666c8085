// Package plan predicts the time of package mlp's training step from the costs of
// its kernels. docs/planning.md describes the model.
package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report/rerun"
)

// A Profile has the costs of one kind of machine.
type Profile struct {
	Name string
	workload.Options
	// One of these is nil.
	results *results
	distir  *DistIR
}

// A quote is the price of an op.
type quote struct {
	op      op
	seconds float64
	absent  bool
	sources []source
	guess   *Guess // nil unless it is extrapolated
}

// A source is a case that a quote rests on. A quote's weights add up to 1.
type source struct {
	name   string
	weight float64
}

// A Guess is a cost that lies outside what was measured.
type Guess struct {
	Case   string `json:"case"` // that would measure it
	Kind   string `json:"kind"`
	From   string `json:"from"` // the nearest measured case
	Reason string `json:"reason"`
}

// extrapolated marks the quote, unless every reason is empty.
func (q *quote) extrapolated(p *Profile, reasons ...string) {
	if reason := gate.Join(reasons...); reason != "" {
		q.guess = &Guess{p.caseOf(q.op), q.op.kind.String(), q.sources[0].name, reason}
	}
}

// A ledger prices each op once.
type ledger struct {
	*Profile
	quotes map[op]*quote
	all    []*quote
	used   []*quote         // by the latest step
	factor func(op) float64 // of each price, if it is not nil
	orders map[[2]int64][]event
}

func (p *Profile) ledger() *ledger {
	return &ledger{Profile: p, quotes: map[op]*quote{}, orders: map[[2]int64][]event{}}
}

func (l *ledger) price(o op) float64 {
	q := l.quotes[o]
	if q == nil {
		q = &quote{op: o}
		if l.distir != nil {
			q.seconds = l.distir.price(o)
		} else {
			l.results.price(l.Profile, q)
		}
		if l.factor != nil {
			q.seconds *= l.factor(o)
		}
		l.quotes[o], l.all = q, append(l.all, q)
	}
	if !slices.Contains(l.used, q) {
		l.used = append(l.used, q)
	}
	return q.seconds
}

// refusal names each kind of cost that the quotes lack, and how to measure it.
func (p *Profile) refusal(quotes []*quote) error {
	var costs, commands []string
	for _, q := range quotes {
		if !q.absent {
			continue
		}
		cost := q.op.kind.String()
		if q.op.kind == gemm {
			cost = fmt.Sprintf("GEMM of impl=%s and dtype=%s%s", p.Impl, p.Dtype, p.results.otherGEMMs())
		} else if q.op.world.nodes > 1 {
			cost += " across nodes"
		}
		if slices.Contains(costs, cost) {
			continue
		}
		words := []string{"kernelgate", "run"}
		if q.op.kind == gemm && p.results.onCPU && !q.op.alone {
			words = append(words, "--threads", "1")
		}
		name := p.caseOf(q.op)
		command := rerun.Command(words, gate.Case{ID: result.ID{Name: name}}, true)
		if w := comm.WorldOf(name); w.Nodes > 1 {
			command += fmt.Sprintf(" (on %d nodes)", w.Nodes)
		}
		costs, commands = append(costs, cost), append(commands, command)
	}
	if costs == nil {
		return nil
	}
	var hint string
	if p.results.unnamed {
		hint = "; a log there does not name its collective or its ranks, which --collective and --world give"
	}
	return fmt.Errorf("%s has no %s%s; measure with %s", p.Name, strings.Join(costs, " and no "), hint, strings.Join(commands, " and "))
}
