package plan

import (
	"cmp"
	"fmt"
	"maps"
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
	gemms       map[series]*surface
	streams     map[series]curve
	collectives map[series]curve
	onCPU       bool
	unnamed     bool // a log did not say what it measured
	doubts      []string
}

// A series is the cases that differ only in size.
type series struct {
	family, op string // a GEMM's op is its impl
	variant    string // a GEMM's dtype, or what ends a collective's name
	world      world
	threads    int64
}

func (s series) compare(other series) int {
	return cmp.Or(cmp.Compare(s.op, other.op), cmp.Compare(s.world.ranks, other.world.ranks), cmp.Compare(s.world.nodes, other.world.nodes),
		cmp.Compare(s.oddness(), other.oddness()), cmp.Compare(s.variant, other.variant), cmp.Compare(s.threads, other.threads))
}

// oddness counts the keys in which a collective is unlike the step's, whose allreduce is in place.
func (s series) oddness() int {
	if s.op == allreduce.String() && strings.Contains(s.variant, "/inplace=true") {
		return 2*strings.Count(s.variant, "/") - 3
	}
	return 2 * strings.Count(s.variant, "/")
}

const size = `([1-9]\d{0,14})`

var (
	gemmName       = regexp.MustCompile(`^GEMM/impl=(\w+)/dtype=(\w+)/m=` + size + `/n=` + size + `/k=` + size + `/batch=1$`)
	streamName     = regexp.MustCompile(`^Bandwidth/op=(axpy|copy|triad)/bytes=` + size + `$`)
	collectiveName = regexp.MustCompile(`^Collective/op=(allreduce|sendrecv)/bytes=` + size +
		`/ranks=([1-9]\d{0,6})/nodes=([1-9]\d{0,6})((?:/(?:launcher|groups|dtype|clock|inplace)=\w+)*)$`)
	memoryInName = regexp.MustCompile(`(?i)(\d+)gi?b\b`)
)

func number(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64) // what is absent is 0
	return n
}

// classify reports whether a case is of use to a profile.
func classify(name string) (s series, p point, ok bool) {
	if m := gemmName.FindStringSubmatch(name); m != nil {
		return series{family: "GEMM", op: m[1], variant: m[2]}, point{name: name, shape: shape{number(m[3]), number(m[4]), number(m[5])}}, workload.Options{Dtype: m[2]}.ElementSize() > 0
	}
	if m := streamName.FindStringSubmatch(name); m != nil {
		return series{family: "Bandwidth", op: m[1]}, point{name: name, bytes: number(m[2])}, true
	}
	if m := collectiveName.FindStringSubmatch(name); m != nil {
		w := world{number(m[3]), number(m[4])}
		return series{family: "Collective", op: m[1], variant: m[5], world: w}, point{name: name, bytes: number(m[2])}, w.ranks > 1 && w.nodes <= w.ranks
	}
	return s, p, false
}

// medians pools the samples of each name and number of threads.
func medians(cases []*result.Case) map[series][]point {
	type key struct {
		series
		point
	}
	samples := map[key][]float64{}
	for _, c := range cases {
		s, p, _ := classify(c.Name)
		times, _ := new(result.Set).MetricIn(c, result.Time) // those that it has
		for i, nanoseconds := range times.Values {
			if config := c.Samples[i].Config; s.family != "Collective" && backend.Of(config).OnHost {
				s.threads = min(max(number(config[result.Threads]), 1), 1<<20)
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
		slices.SortFunc(points, func(a, b point) int { return cmp.Or(cmp.Compare(a.bytes, b.bytes), cmp.Compare(a.name, b.name)) })
	}
	return all
}

// usable reports whether a profile can take a case's times.
func usable(c *result.Case) bool {
	_, _, ok := classify(c.Name)
	times := c.Values(result.Time)
	const least, most = 1e-3, 1e18 // nanoseconds, within which the arithmetic stays finite
	return ok && c.Measured() && len(times) == len(c.Samples) && slices.Min(times) > least && slices.Max(times) < most
}

// Measured makes a profile of the GEMM, Bandwidth and Collective results among the cases.
func Measured(name string, cases []*result.Case, o workload.Options) (*Profile, error) {
	r := &results{gemms: map[series]*surface{}, streams: map[series]curve{}, collectives: map[series]curve{}}
	var set result.Set
	for _, c := range cases {
		r.unnamed = r.unnamed || c.Family() == "Collective" && strings.Contains(c.Name, "="+result.Unknown)
		if usable(c) {
			set.Cases = append(set.Cases, c)
		} else if _, _, wanted := classify(c.Name); wanted && c.Skip == "" {
			r.doubts = append(r.doubts, c.Name+" failed or has no usable time, and is left out")
		}
	}
	classes, devices := set.Settings(result.Class), set.Settings(result.Device)
	if len(classes) > 1 {
		return nil, fmt.Errorf("%s mixes the classes %s; a profile is of one", name, strings.Join(classes, " and "))
	}
	if len(devices) > 1 {
		r.doubts = append(r.doubts, "the results are of different devices: "+strings.Join(devices, ", "))
	}
	r.onCPU = slices.ContainsFunc(set.Cases, func(c *result.Case) bool { return backend.OfCase(c).OnHost })
	// A MIG class names its card's memory first, and its own last. Some is the driver's.
	if all := memoryInName.FindAllStringSubmatch(strings.Join(append(devices, classes...), " "), -1); all != nil {
		o.Memory = cmp.Or(o.Memory, float64(95*number(all[len(all)-1][1]))/100)
	}
	var perNode int64
	var spansNodes bool
	for s, points := range medians(set.Cases) {
		switch s.family {
		case "GEMM":
			r.gemms[s] = newSurface(points)
		case "Bandwidth":
			r.streams[s] = points
		default:
			r.collectives[s] = points
			perNode, spansNodes = max(perNode, (s.world.ranks+s.world.nodes-1)/s.world.nodes), spansNodes || s.world.nodes > 1
		}
	}
	if spansNodes {
		o.PerNode = cmp.Or(o.PerNode, perNode)
	}
	o.Dtype = cmp.Or(o.Dtype, "float32")
	o.Impl = cmp.Or(o.Impl, r.usualImpl(o.Dtype))
	return &Profile{Name: name, Options: o, results: r}, nil
}

func sorted[V any](all map[series]V) []series {
	return slices.SortedFunc(maps.Keys(all), series.compare)
}

// usualImpl is cuBLAS, as a framework would choose, or else our own.
func (r *results) usualImpl(dtype string) string {
	var impls []string
	for _, s := range sorted(r.gemms) {
		if s.variant == dtype {
			impls = append(impls, s.op)
		}
	}
	for _, usual := range []string{"cublas", "native"} {
		if slices.Contains(impls, usual) {
			return usual
		}
	}
	if dtype != "float32" && dtype != "float64" {
		impls = append(impls, "cublas")
	}
	return cmp.Or(append(impls, "native")...)
}

// otherGEMMs is a remark on those that there are, or empty.
func (r *results) otherGEMMs() string {
	var kinds []string
	for _, s := range sorted(r.gemms) {
		kinds = append(kinds, s.op+" "+s.variant)
	}
	if kinds == nil {
		return ""
	}
	return " (only " + strings.Join(slices.Compact(kinds), ", ") + ")"
}
