package tuner

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"golang.org/x/perf/benchmath"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// Metrics are what configurations can be ranked by. The first is the default.
var Metrics = []string{"latency", "bandwidth", "cost"}

// Options say how to rank configurations.
type Options struct {
	Metric string  // one of Metrics, or "" for the default
	Margin float64 // the relative difference that is noise, where repeats are too few to tell
}

func (o Options) metric() string { return cmp.Or(o.Metric, Metrics[0]) }

func (o Options) value(m ncclsweep.Measurement) float64 {
	switch o.metric() {
	case "bandwidth":
		return m.Bandwidth
	case "cost":
		return m.Cost
	}
	return m.Latency
}

// A candidate is one configuration's repeats at one size.
type candidate struct {
	choice choice
	values []float64
	median float64
}

// lead is how much better a is than b: 0.1 if b takes a tenth longer.
func (o Options) lead(a, b candidate) float64 {
	if o.metric() == "bandwidth" {
		return a.median/b.median - 1
	}
	return b.median/a.median - 1
}

const (
	fewestRepeats = 4 // with fewer on both sides, a U test cannot reach the usual level
	usualLevel    = 0.05
	// A sweep makes hundreds of comparisons, so a lead inside the margin needs more proof.
	strictLevel = 0.001
)

// beats reports whether a is better than b beyond noise.
func (o Options) beats(a, b candidate) bool {
	lead := o.lead(a, b)
	if lead <= 0 || min(len(a.values), len(b.values)) < fewestRepeats {
		return lead > o.Margin
	}
	p := benchmath.AssumeNothing.Compare(
		benchmath.NewSample(a.values, &benchmath.DefaultThresholds),
		benchmath.NewSample(b.values, &benchmath.DefaultThresholds)).P
	return p <= strictLevel || p <= usualLevel && lead > o.Margin
}

// A point is one measured size, with its candidates best first.
type point struct {
	bytes    uint64
	ranked   []candidate
	runnable []candidate // those of ranked that NCCL can run
}

// A series is one scope's points, smallest first.
type series struct {
	scope  scope
	points []point
}

type repeats map[choice][]float64

// rank groups the usable rows, specific scopes first, and warns of the others.
func rank(rows []ncclsweep.Measurement, o Options) (all []series, warnings []string, err error) {
	if !slices.Contains(Metrics, o.metric()) {
		return nil, nil, fmt.Errorf("unknown metric %q; use one of %s", o.Metric, strings.Join(Metrics, ", "))
	}
	if !(o.Margin >= 0) {
		return nil, nil, fmt.Errorf("the margin must be 0 or more, not %v", o.Margin)
	}
	groups := map[scope]map[uint64]repeats{}
	skipped := map[string][]ncclsweep.Measurement{}
	for i, m := range rows {
		if err := m.Check(); err != nil {
			return nil, nil, fmt.Errorf("measurement %d: %w", i+1, err)
		}
		s := scope{ncclsweep.Canonical(m.Collective, ncclsweep.Collectives), [4]int{m.Nodes, m.Ranks, m.PipeOps, m.RegBuff}}
		c := choice{ncclsweep.Canonical(m.Algorithm, ncclsweep.Algorithms), ncclsweep.Canonical(m.Protocol, ncclsweep.Protocols), max(m.Channels, 0)}
		if reason := o.unusable(m, s, c); reason != "" {
			skipped[reason] = append(skipped[reason], m)
			continue
		}
		if groups[s] == nil {
			groups[s] = map[uint64]repeats{}
		}
		bytes := uint64(m.Bytes)
		if groups[s][bytes] == nil {
			groups[s][bytes] = repeats{}
		}
		groups[s][bytes][c] = append(groups[s][bytes][c], o.value(m))
	}
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		warnings = append(warnings, fmt.Sprintf("left out %s: %s", describe(skipped[reason]), reason))
	}
	if len(groups) == 0 {
		return nil, nil, errors.New(strings.Join(append([]string{"no usable measurement"}, warnings[:min(len(warnings), 3)]...), "; "))
	}
	for _, s := range slices.SortedFunc(maps.Keys(groups), scope.compare) {
		one := series{scope: s}
		for _, bytes := range slices.Sorted(maps.Keys(groups[s])) {
			one.points = append(one.points, o.point(s, bytes, groups[s][bytes]))
		}
		all = append(all, one)
	}
	return all, warnings, nil
}

// unusable says why a row cannot be ranked, or returns "".
func (o Options) unusable(m ncclsweep.Measurement, s scope, c choice) string {
	switch v := o.value(m); {
	case s.collective == "":
		return fmt.Sprintf("the plugin knows no collective %.40q", m.Collective)
	case c.algorithm == "":
		return fmt.Sprintf("the plugin knows no algorithm %.40q", m.Algorithm)
	case c.protocol == "":
		return fmt.Sprintf("the plugin knows no protocol %.40q", m.Protocol)
	case !(v > 0) || math.IsInf(v, 0):
		return fmt.Sprintf("the %s of %s is absent, infinite, zero or negative", o.metric(), s.collective)
	}
	return ""
}

func describe(rows []ncclsweep.Measurement) string {
	count := "1 row"
	if len(rows) > 1 {
		count = fmt.Sprintf("%d rows", len(rows))
	}
	if rows[0].Line == 0 {
		return count
	}
	lines := make([]int, len(rows))
	for i, m := range rows {
		lines[i] = m.Line
	}
	return fmt.Sprintf("%s (line %s)", count, brief(lines))
}

func (o Options) point(s scope, bytes uint64, measured repeats) point {
	p := point{bytes: bytes}
	for c, values := range measured {
		p.ranked = append(p.ranked, candidate{c, values, stats.Median(values)})
	}
	// Ties must not depend on the order of the rows.
	slices.SortFunc(p.ranked, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(0, o.lead(a, b)), cmp.Compare(s.handicap(a.choice), s.handicap(b.choice)),
			cmp.Compare(a.choice.pair(), b.choice.pair()), a.choice.channels-b.choice.channels)
	})
	p.runnable = slices.DeleteFunc(slices.Clone(p.ranked), func(c candidate) bool { return !s.runs(c.choice) })
	return p
}

// handicap makes a choice that would need a warning lose a tie.
func (s scope) handicap(c choice) int {
	switch {
	case !s.runs(c):
		return 2
	case c.channels == 1:
		return 1
	}
	return 0
}

// rivals returns the runnable candidates other than c, best first.
func (p point) rivals(c choice) []candidate {
	return slices.DeleteFunc(slices.Clone(p.runnable), func(r candidate) bool { return r.choice == c })
}
