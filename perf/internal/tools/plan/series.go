package plan

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
)

// The families of cases that a profile uses.
const (
	gemmFamily       = "GEMM"
	streamFamily     = "Bandwidth"
	collectiveFamily = "Collective"
)

// A series is the cases that differ only in size.
type series struct {
	family  string
	op      string // for a GEMM, its impl
	variant string // a GEMM's dtype, or the fields of a collective's name that follow its world
	world   world
	threads int64 // 0 unless it is a kernel on a CPU
}

// A point is one measured case of a series.
type point struct {
	name    string
	bytes   int64 // of a collective or a stream
	shape   shape // of a GEMM
	seconds float64
}

// compare orders series so that, of two that suit an op equally, the one to use comes first.
func (s series) compare(other series) int {
	return cmp.Or(
		cmp.Compare(s.op, other.op),
		cmp.Compare(s.world.ranks, other.world.ranks),
		cmp.Compare(s.world.nodes, other.world.nodes),
		cmp.Compare(s.unlikeness(), other.unlikeness()),
		cmp.Compare(s.variant, other.variant),
		cmp.Compare(s.threads, other.threads),
	)
}

// unlikeness grows with the fields in which a collective differs from the step's. The step's
// allreduce is in place, so that field counts in a series' favour.
func (s series) unlikeness() int {
	fields := strings.Count(s.variant, "/")
	if s.op == allreduce.String() && strings.Contains(s.variant, "/inplace=true") {
		return 2*(fields-1) - 1
	}
	return 2 * fields
}

func sortedSeries[V any](all map[series]V) []series {
	return slices.SortedFunc(maps.Keys(all), series.compare)
}

// classify finds a case's series and size in its name. It reports false for a case that is of
// no use to a profile.
func classify(text string) (series, point, bool) {
	name := casename.Name(text)
	switch name.Family() {
	case gemmFamily:
		return classifyGEMM(name)
	case streamFamily:
		return classifyStream(name)
	case collectiveFamily:
		return classifyCollective(name)
	}
	return series{}, point{}, false
}

func classifyGEMM(name casename.Name) (series, point, bool) {
	if !name.Is(gemmFamily, "impl", "dtype", "m", "n", "k", "batch") || name.Value("batch") != "1" {
		return series{}, point{}, false
	}
	s := series{family: gemmFamily, op: name.Value("impl"), variant: name.Value("dtype")}
	p := point{name: string(name)}
	for i, key := range []string{"m", "n", "k"} {
		p.shape[i] = positive(name, key, sizeLimit)
	}
	isReal := workload.Options{Dtype: s.variant}.ElementSize() > 0
	return s, p, oneWord.MatchString(s.op) && isReal && !slices.Contains(p.shape[:], 0)
}

func classifyStream(name casename.Name) (series, point, bool) {
	s := series{family: streamFamily, op: name.Value("op")}
	p := point{name: string(name), bytes: positive(name, "bytes", sizeLimit)}
	knownOp := s.op == "axpy" || s.op == "copy" || s.op == "triad"
	return s, p, name.Is(streamFamily, "op", "bytes") && knownOp && p.bytes > 0
}

var (
	// collectiveKeys start the name of a collective.
	collectiveKeys = []string{"op", "bytes", "ranks", "nodes"}
	// variantKeys may follow them. Any other key, such as a forced algorithm, rules the case out.
	variantKeys = []string{"launcher", "groups", "dtype", "clock", "inplace"}
)

func classifyCollective(name casename.Name) (series, point, bool) {
	keys := name.Keys()
	if len(keys) < len(collectiveKeys) || !slices.Equal(keys[:len(collectiveKeys)], collectiveKeys) {
		return series{}, point{}, false
	}
	s := series{
		family: collectiveFamily,
		op:     name.Value("op"),
		world:  world{ranks: positive(name, "ranks", ranksLimit), nodes: positive(name, "nodes", ranksLimit)},
	}
	fields := name.Parts()[1:]
	for i := len(collectiveKeys); i < len(keys); i++ {
		value, hasValue := strings.CutPrefix(fields[i], keys[i]+"=")
		if !slices.Contains(variantKeys, keys[i]) || !hasValue || !oneWord.MatchString(value) {
			return series{}, point{}, false
		}
		s.variant += "/" + fields[i]
	}
	p := point{name: string(name), bytes: positive(name, "bytes", sizeLimit)}
	knownOp := s.op == allreduce.String() || s.op == sendrecv.String()
	validWorld := s.world.ranks > 1 && s.world.nodes > 0 && s.world.nodes <= s.world.ranks
	return s, p, knownOp && validWorld && p.bytes > 0
}

var oneWord = regexp.MustCompile(`^\w+$`)

// Numbers in names stay below these, so that the arithmetic on them cannot overflow.
const (
	sizeLimit  = 1e15
	ranksLimit = 1e7
)

// positive is a field's value if that is a number below the limit, without leading zeros. Otherwise it is 0.
func positive(name casename.Name, key string, limit int64) int64 {
	n, ok := name.Number(key)
	if !ok || n >= limit || strings.HasPrefix(name.Value(key), "0") {
		return 0
	}
	return n
}
