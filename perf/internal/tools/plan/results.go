package plan

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
)

// results are the measured costs of a profile.
type results struct {
	gemms         map[series]*surface
	streams       map[series]curve
	collectives   map[series]curve
	onCPU         bool
	hasUnnamedLog bool     // a log of nccl-tests did not say what it measured
	doubts        []string // notes for the user
}

// Measured makes a profile of the GEMM, Bandwidth and Collective results among the cases.
// The options that are not set get their values from those results.
func Measured(name string, cases []*result.Case, o workload.Options) (*Profile, error) {
	r := &results{
		gemms:       map[series]*surface{},
		streams:     map[series]curve{},
		collectives: map[series]curve{},
	}
	set := r.selectUsable(cases)
	classes := set.Settings(result.Class)
	if len(classes) > 1 {
		return nil, fmt.Errorf("%s mixes the classes %s; a profile is of one", name, strings.Join(classes, " and "))
	}
	devices := set.Settings(result.Device)
	if len(devices) > 1 {
		r.doubts = append(r.doubts, "the results are of different devices: "+strings.Join(devices, ", "))
	}
	r.onCPU = slices.ContainsFunc(set.Cases, func(c *result.Case) bool { return backend.OfCase(c).OnHost })
	for s, points := range medians(set.Cases) {
		switch s.family {
		case gemmFamily:
			r.gemms[s] = newSurface(points)
		case streamFamily:
			r.streams[s] = points
		case collectiveFamily:
			r.collectives[s] = points
		}
	}

	o.Memory = cmp.Or(o.Memory, gibInNames(slices.Concat(devices, classes)))
	o.PerNode = cmp.Or(o.PerNode, r.ranksPerNode())
	o.Dtype = cmp.Or(o.Dtype, "float32")
	o.Impl = cmp.Or(o.Impl, r.usualImpl(o.Dtype))
	return &Profile{Name: name, Options: o, results: r}, nil
}

// selectUsable returns the cases that a profile can use, and notes what was wrong with others.
func (r *results) selectUsable(cases []*result.Case) *result.Set {
	var set result.Set
	for _, c := range cases {
		if c.Family() == collectiveFamily && strings.Contains(c.Name, "="+result.Unknown) {
			r.hasUnnamedLog = true
		}
		if usable(c) {
			set.Cases = append(set.Cases, c)
		} else if _, _, wanted := classify(c.Name); wanted && c.Skip == "" {
			r.doubts = append(r.doubts, c.Name+" failed or has no usable time, and is left out")
		}
	}
	return &set
}

// usable reports whether a profile can take a case's times.
func usable(c *result.Case) bool {
	if _, _, wanted := classify(c.Name); !wanted || !c.Measured() {
		return false
	}
	const least, most = 1e-3, 1e18 // nanoseconds, within which the arithmetic stays finite
	times := c.Values(result.Time)
	return len(times) == len(c.Samples) && slices.Min(times) > least && slices.Max(times) < most
}

// medians pools the samples of each name and number of threads, and returns each series'
// points by rising size. The cases must be usable.
func medians(cases []*result.Case) map[series][]point {
	type key struct {
		series
		point
	}
	samples := map[key][]float64{}
	for _, c := range cases {
		s, p, _ := classify(c.Name)
		times, _ := new(result.Set).MetricIn(c, result.Time) // usable has checked them
		for i, nanoseconds := range times.Values {
			if config := c.Samples[i].Config; s.family != collectiveFamily && backend.Of(config).OnHost {
				s.threads = threadsOf(config)
			}
			samples[key{s, p}] = append(samples[key{s, p}], nanoseconds)
		}
	}
	all := map[series][]point{}
	for k, values := range samples {
		k.seconds = stats.Median(values) / 1e9
		all[k.series] = append(all[k.series], k.point)
	}
	for _, points := range all {
		slices.SortFunc(points, func(a, b point) int {
			return cmp.Or(cmp.Compare(a.bytes, b.bytes), cmp.Compare(a.name, b.name))
		})
	}
	return all
}

// threadsOf is 1 for a configuration that does not say.
func threadsOf(config result.Config) int64 {
	threads, _ := strconv.ParseInt(config[result.Threads], 10, 64)
	return min(max(threads, 1), 1<<20)
}

var memoryInName = regexp.MustCompile(`(?i)(\d+)gi?b\b`)

// gibInNames is a device's usable memory as the names of devices and classes state it, or 0. The last
// figure counts, since a MIG class names its card's memory before its own. The driver keeps 5%.
func gibInNames(names []string) float64 {
	matches := memoryInName.FindAllStringSubmatch(strings.Join(names, " "), -1)
	if matches == nil {
		return 0
	}
	gib, _ := strconv.ParseInt(matches[len(matches)-1][1], 10, 64) // the pattern admits only digits
	return float64(95*gib) / 100
}

// ranksPerNode is the most ranks that a collective had on a node. It is 0 unless some collective
// spanned nodes.
func (r *results) ranksPerNode() int64 {
	var most int64
	spansNodes := false
	for s := range r.collectives {
		most = max(most, (s.world.ranks+s.world.nodes-1)/s.world.nodes)
		spansNodes = spansNodes || s.world.nodes > 1
	}
	if !spansNodes {
		return 0
	}
	return most
}

// usualImpl is cuBLAS, as a framework would choose, or else our own, or else any that was measured.
// If none was, it is the one to measure.
func (r *results) usualImpl(dtype string) string {
	var measured []string
	for _, s := range sortedSeries(r.gemms) {
		if s.variant == dtype {
			measured = append(measured, s.op)
		}
	}
	switch {
	case slices.Contains(measured, "cublas"):
		return "cublas"
	case slices.Contains(measured, "native"):
		return "native"
	case len(measured) > 0:
		return measured[0]
	case dtype == "float32" || dtype == "float64":
		return "native"
	}
	return "cublas"
}

// otherGEMMs lists the kinds of GEMM that were measured, for a message about one that was not.
func (r *results) otherGEMMs() string {
	var kinds []string
	for _, s := range sortedSeries(r.gemms) {
		kinds = append(kinds, s.op+" "+s.variant)
	}
	if kinds == nil {
		return ""
	}
	return " (only " + strings.Join(slices.Compact(kinds), ", ") + ")"
}
