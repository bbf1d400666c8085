package tuner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
)

const (
	preamble = `# Rules for the NCCL plugin of kernelgate tune --plugin, ranked by median %s. Written by kernelgate tune.
# Fields: collective, min bytes, max bytes, algorithm, protocol, channels
# and then nodes, ranks, pipeOps, regBuff, where -1 is any. Channels 0 lets NCCL choose.
`
	fallbackNote = "\n# Fallbacks: the best that NCCL can run, where a rule above names a pair that it cannot.\n"
	catchAllNote = `
# All other calls are left to NCCL. NVIDIA's example plugin cannot do that: it reads auto as
# ring/simple, and without these lines it would give those calls one channel.
`
)

// Generate returns a conf whose rules give each size the configuration with the
// best median at the nearest measured size. There is at most one warning for
// each rule, and one for each reason to leave rows out.
func Generate(rows []ncclsweep.Measurement, o Options) (conf string, warnings []string, err error) {
	all, warnings, err := rank(rows, o)
	if err != nil {
		return "", nil, err
	}
	var out strings.Builder
	section := func(note string, picks []pick) {
		if len(picks) > 0 {
			out.WriteString(note)
		}
		for _, p := range picks {
			out.WriteString(p.rule.text())
			if doubts := p.doubts(); len(doubts) > 0 {
				warnings = append(warnings, fmt.Sprintf("%v: %s", p.rule, strings.Join(doubts, "; ")))
			}
		}
	}
	if ncclsweep.FromCPU(rows) {
		out.WriteString("# Measured on a CPU, with kernelgate's own collectives. These rules say nothing of NCCL.\n")
	}
	fmt.Fprintf(&out, preamble, o.metric())
	var deferred []pick
	for i, s := range all {
		winners, fallbacks := s.picks(o)
		section(fmt.Sprintf("\n# %v\n", s.scope), winners)
		// At the end, a fallback would be hidden by a wider scope's rules.
		if slices.ContainsFunc(all[i+1:], func(later series) bool { return later.scope.meets(s.scope) }) {
			section(fallbackNote, fallbacks)
		} else {
			deferred = append(deferred, fallbacks...)
		}
	}
	section(fallbackNote, deferred)
	out.WriteString(catchAllNote)
	for _, collective := range ncclsweep.Collectives {
		out.WriteString(catchAll(collective).text())
	}
	return out.String(), warnings, nil
}

// A pick is a rule, with the sizes at which it won only narrowly.
type pick struct {
	rule   rule
	narrow []string
}

// picks splits the sizes midway between the measured ones.
func (s series) picks(o Options) (winners, fallbacks []pick) {
	from := uint64(0)
	for i, p := range s.points {
		r := rule{scope: s.scope, from: from, to: maxBytes}
		if i+1 < len(s.points) {
			r.to = p.bytes + (s.points[i+1].bytes-p.bytes)/2
		}
		winners = o.extend(winners, r, p, p.ranked[0])
		if !s.scope.runs(p.ranked[0].choice) && len(p.runnable) > 0 {
			fallbacks = o.extend(fallbacks, r, p, p.runnable[0])
		}
		from = r.to + 1
	}
	return winners, fallbacks
}

// extend gives r's range to the winner, in the last pick if that can take it.
func (o Options) extend(picks []pick, r rule, p point, winner candidate) []pick {
	r.choice = winner.choice
	if n := len(picks); n == 0 || picks[n-1].rule.choice != r.choice || picks[n-1].rule.to+1 != r.from {
		picks = append(picks, pick{rule: r})
	}
	last := &picks[len(picks)-1]
	last.rule.to = r.to
	if rivals := p.rivals(r.choice); len(rivals) > 0 && !o.beats(winner, rivals[0]) {
		last.narrow = append(last.narrow, fmt.Sprintf("%d bytes (%v, %.1f%% behind)", p.bytes, rivals[0].choice, 100*o.lead(winner, rivals[0])))
	}
	return picks
}

func (p pick) doubts() (doubts []string) {
	if !p.rule.runs() {
		doubts = append(doubts, cannotRun(p.rule))
	}
	if p.rule.choice.channels == 1 {
		doubts = append(doubts, "it holds NCCL to one channel, as measured")
	}
	if len(p.narrow) > 0 {
		doubts = append(doubts, "it is within noise of the runner-up at "+brief(p.narrow))
	}
	return doubts
}

func cannotRun(r rule) string {
	return fmt.Sprintf("NCCL cannot run %s for %s, so the plugin goes on to later rules", r.choice.pair(), r.scope.collective)
}
