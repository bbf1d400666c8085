package plan

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report/rerun"
)

// A Profile has the costs of one kind of machine.
type Profile struct {
	Name string
	workload.Options
	// The costs come from one of these, and the other is nil.
	results *results
	distir  *DistIR
}

// assumptions are the notes on estimates of up to so many ranks.
func (p *Profile) assumptions(ranks int64) []string {
	if p.distir != nil {
		return p.distir.assumptions()
	}
	notes := slices.Clone(p.results.doubts)
	if len(p.results.streams) == 0 {
		notes = append(notes, "the profile has no Bandwidth results, so ReLU, the loss and the other pointwise passes are left out")
	}
	notes = slices.Concat(notes, p.threadsAssumption(ranks), p.oneNodeAssumption(ranks))
	if p.Memory == 0 {
		notes = append(notes, "the profile does not say how much memory a device has, so every layout is taken to fit; "+
			"--memory sets a limit")
	}
	return notes
}

// threadsAssumption notes that a CPU's GEMMs were not measured on the threads that a layout would have.
func (p *Profile) threadsAssumption(ranks int64) []string {
	var threads []int64
	for s := range p.results.gemms {
		if p.usesGEMM(s) {
			threads = append(threads, s.threads)
		}
	}
	if threads == nil {
		return nil
	}
	if fewest := slices.Min(threads); fewest > 1 && ranks > 1 {
		note := fmt.Sprintf("a CPU rank has one thread, and is taken to be %d times as slow as the profile's %[1]d; "+
			"measure with --threads 1 instead", fewest)
		return []string{note}
	}
	if slices.Max(threads) == 1 {
		return []string{"the layout of one rank is priced on one thread, as the profile was measured"}
	}
	return nil
}

// oneNodeAssumption notes that all the ranks are taken to share a node, unless as many were measured.
func (p *Profile) oneNodeAssumption(ranks int64) []string {
	mostMeasured := int64(1)
	for s := range p.results.collectives {
		mostMeasured = max(mostMeasured, s.world.ranks)
	}
	if p.PerNode != 0 || ranks <= mostMeasured {
		return nil
	}
	note := fmt.Sprintf("the profile has no results across nodes, so all %d devices are taken to be on one; "+
		"--per-node says otherwise", ranks)
	return []string{note}
}

// checkComplete returns an error that names each kind of cost that is absent, and how to measure it.
func (p *Profile) checkComplete(prices []*price) error {
	var kinds, commands []string
	for _, pr := range prices {
		if !pr.absent {
			continue
		}
		if kind := p.describeKind(pr.op); !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
			commands = append(commands, p.commandToMeasure(pr.op))
		}
	}
	if kinds == nil {
		return nil
	}
	var hint string
	if p.results.hasUnnamedLog {
		hint = "; a log there does not name its collective or its ranks, which --collective and --world give"
	}
	return fmt.Errorf("%s has no %s%s; measure with %s",
		p.Name, strings.Join(kinds, " and no "), hint, strings.Join(commands, " and "))
}

// describeKind names the kind of result that an op needs.
func (p *Profile) describeKind(o op) string {
	switch {
	case o.kind == gemm:
		return fmt.Sprintf("GEMM of impl=%s and dtype=%s%s", p.Impl, p.Dtype, p.results.otherGEMMs())
	case o.world.nodes > 1:
		return o.kind.String() + " across nodes"
	}
	return o.kind.String()
}

func (p *Profile) commandToMeasure(o op) string {
	words := []string{"kernelgate", "run"}
	if o.kind == gemm && p.results.onCPU && !o.alone {
		words = append(words, "--threads", "1")
	}
	name := p.caseOf(o)
	command := rerun.Command(words, gate.Case{ID: result.ID{Name: name}}, true)
	if nodes := casename.Name(name).World().Nodes; nodes > 1 {
		command += fmt.Sprintf(" (on %d nodes)", nodes)
	}
	return command
}
