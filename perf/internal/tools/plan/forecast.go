package plan

import (
	"errors"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// A forecast applies a report's changes to a profile. An op changes as the compared cases nearest
// to it did, even where the profile prices it by other cases, which were not measured again.
type forecast struct {
	profile  *Profile           // of all the old results
	compared *simulator         // of the compared cases alone; it finds those nearest to an op
	ratios   map[string]float64 // of new time to old, for each case that was shown to have changed
	noisy    map[string]bool    // the cases that are taken as unchanged, for want of a verdict
}

func newForecast(judged []gate.Case, measured []*result.Case, o workload.Options) (*forecast, error) {
	f := &forecast{ratios: map[string]float64{}, noisy: map[string]bool{}}
	comparedCases := f.addChanges(judged)
	if comparedCases == nil {
		return nil, errors.New("no GEMM of real numbers, stream, allreduce or sendrecv was compared")
	}
	var err error
	f.profile, err = Measured("the old side", measured, o)
	if err != nil {
		return nil, err
	}
	compared, err := Measured("the old side", comparedCases, f.profile.Options)
	if err != nil {
		return nil, err
	}
	f.compared = compared.newSimulator()
	return f, nil
}

// addChanges fills f.ratios and f.noisy, and returns the old side of the compared cases that a
// profile can use. Where several devices ran a case, the slowest on each side counts, since a
// step waits for that one.
func (f *forecast) addChanges(judged []gate.Case) (compared []*result.Case) {
	before := map[string]float64{}
	after := map[string]float64{}
	for _, c := range judged {
		if c.Comparison == nil || c.Earlier == nil || !usable(c.Earlier) {
			continue
		}
		compared = append(compared, c.Earlier)
		name := c.Earlier.Name
		time := stats.Median(c.Earlier.Values(result.Time))
		before[name] = max(before[name], time)
		switch c.Verdict {
		case gate.Slower, gate.Waived, gate.Faster:
			time *= 1 + c.Change
		case gate.Noisy:
			f.noisy[name] = true
		}
		after[name] = max(after[name], time)
	}
	for name := range before {
		if after[name] != before[name] {
			f.ratios[name] = after[name] / before[name]
		}
	}
	return compared
}

// simulatorWith returns a simulator in which the compared cases have changed by these ratios.
func (f *forecast) simulatorWith(ratios map[string]float64) *simulator {
	sim := f.profile.newSimulator()
	sim.adjust = func(o op) float64 {
		factor := 1.0
		for _, s := range f.sources(o) {
			if ratio := ratios[s.name]; ratio != 0 {
				factor *= math.Pow(ratio, s.weight)
			}
		}
		return factor
	}
	return sim
}

// sources are the compared cases whose changes an op follows. There may be none.
func (f *forecast) sources(o op) []source {
	pr := f.compared.price(o)
	if pr.guess != nil && o.kind != gemm && f.isFar(o, pr.sources[0].name) {
		return nil
	}
	return pr.sources
}

// isFar reports whether a stream or a collective is so much larger or smaller than an op that its
// change says nothing of the op's.
func (f *forecast) isFar(o op, name string) bool {
	const (
		allLatency   = 4 << 10  // sizes below this behave alike
		allBandwidth = 16 << 20 // and so do those above this
		mostTimes    = 16
	)
	clamp := func(bytes int64) int64 { return min(max(bytes, allLatency), allBandwidth) }
	var bytes int64
	if o.kind.isCollective() {
		bytes = f.profile.messageBytes(o)
	} else {
		_, bytes = f.profile.streamLike(o)
	}
	_, measured, _ := classify(name)
	return doublings(clamp(measured.bytes), clamp(bytes)) > doublings(1, mostTimes)
}

// casesBehind lists, in order of name, the compared cases whose changes these prices follow.
func (f *forecast) casesBehind(prices []*price) []string {
	names := map[string]bool{}
	for _, pr := range prices {
		for _, s := range f.sources(pr.op) {
			names[s.name] = true
		}
	}
	return slices.Sorted(maps.Keys(names))
}

func (f *forecast) countNoisy(names []string) (count int) {
	for _, name := range names {
		if f.noisy[name] {
			count++
		}
	}
	return count
}

// caveats name the kinds of op for which the forecast is weak.
func (f *forecast) caveats(prices []*price) (caveats []string) {
	add := func(remark string, applies func(*price) bool) {
		var kinds []string
		for _, pr := range prices {
			if kind := pr.op.kind.String(); applies(pr) && !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
		if kinds != nil {
			caveats = append(caveats, remark+": "+strings.Join(kinds, ", "))
		}
	}
	add("left out", func(pr *price) bool { return pr.sources == nil })
	add("not compared", func(pr *price) bool { return pr.sources != nil && f.sources(pr.op) == nil })
	add("extrapolated", func(pr *price) bool {
		changeIsGuessed := pr.sources != nil && f.compared.price(pr.op).guess != nil
		return pr.guess != nil || changeIsGuessed
	})
	if noisy := f.countNoisy(f.casesBehind(prices)); noisy > 0 {
		caveats = append(caveats, plural.Count(noisy, "noisy case")+" taken as unchanged")
	}
	return caveats
}
