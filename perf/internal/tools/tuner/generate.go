package tuner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
)

// The comments of a generated conf.
const (
	cpuNote  = "# Measured on a CPU, with kernelgate's own collectives. These rules say nothing of NCCL.\n"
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
	writeSection := func(note string, picks []pick) {
		if len(picks) > 0 {
			out.WriteString(note)
		}
		for _, p := range picks {
			out.WriteString(p.rule.confLine())
			if doubts := p.doubts(); len(doubts) > 0 {
				warnings = append(warnings, fmt.Sprintf("%v: %s", p.rule, strings.Join(doubts, "; ")))
			}
		}
	}

	if ncclsweep.FromCPU(rows) {
		out.WriteString(cpuNote)
	}
	fmt.Fprintf(&out, preamble, o.metric())
	var finalFallbacks []pick
	for i, s := range all {
		winners, fallbacks := s.picks(o)
		writeSection(fmt.Sprintf("\n# %v\n", s.scope), winners)
		// Fallbacks go after all winners, unless a wider scope's rules would hide them there.
		wouldBeHidden := slices.ContainsFunc(all[i+1:], func(later series) bool { return later.scope.overlaps(s.scope) })
		if wouldBeHidden {
			writeSection(fallbackNote, fallbacks)
		} else {
			finalFallbacks = append(finalFallbacks, fallbacks...)
		}
	}
	writeSection(fallbackNote, finalFallbacks)
	out.WriteString(catchAllNote)
	for _, collective := range ncclsweep.Collectives {
		out.WriteString(catchAll(collective).confLine())
	}
	return out.String(), warnings, nil
}

// A pick is a rule, with the sizes at which it won only narrowly.
type pick struct {
	rule       rule
	narrowWins []string
}

// picks gives every size to the winner at the nearest measured size. Where NCCL cannot run that
// winner, a fallback has the best choice that it can run.
func (s series) picks(o Options) (winners, fallbacks []pick) {
	from := uint64(0)
	for i, p := range s.points {
		r := rule{scope: s.scope, from: from, to: maxBytes}
		if i+1 < len(s.points) {
			r.to = p.bytes + (s.points[i+1].bytes-p.bytes)/2
		}
		winner := p.ranked[0]
		winners = o.appendPick(winners, r, p, winner)
		if !s.scope.canRun(winner.choice) && len(p.runnable) > 0 {
			fallbacks = o.appendPick(fallbacks, r, p, p.runnable[0])
		}
		from = r.to + 1
	}
	return winners, fallbacks
}

// appendPick gives r's range to the winner at p. If the last pick has the same choice and ends
// where r starts, that one grows instead.
func (o Options) appendPick(picks []pick, r rule, p point, winner candidate) []pick {
	r.choice = winner.choice
	if len(picks) == 0 || !r.continues(picks[len(picks)-1].rule) {
		picks = append(picks, pick{rule: r})
	}
	last := &picks[len(picks)-1]
	last.rule.to = r.to
	if rivals := p.rivals(r.choice); len(rivals) > 0 && !o.beats(winner, rivals[0]) {
		runnerUp := rivals[0]
		narrowWin := fmt.Sprintf("%d bytes (%v, %.1f%% behind)", p.bytes, runnerUp.choice, 100*o.lead(winner, runnerUp))
		last.narrowWins = append(last.narrowWins, narrowWin)
	}
	return picks
}

func (r rule) continues(previous rule) bool {
	return r.choice == previous.choice && r.from == previous.to+1
}

// doubts are the reasons to warn of a pick.
func (p pick) doubts() (doubts []string) {
	if !p.rule.canRun() {
		doubts = append(doubts, cannotRun(p.rule))
	}
	if p.rule.choice.channels == 1 {
		doubts = append(doubts, "it holds NCCL to one channel, as measured")
	}
	if len(p.narrowWins) > 0 {
		doubts = append(doubts, "it is within noise of the runner-up at "+firstFew(p.narrowWins))
	}
	return doubts
}

func cannotRun(r rule) string {
	return fmt.Sprintf("NCCL cannot run %s for %s, so the plugin goes on to later rules", r.choice.pair(), r.scope.collective)
}
