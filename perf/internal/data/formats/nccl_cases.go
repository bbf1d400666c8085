package formats

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

var (
	// collectives are those that nccl-tests has a program for.
	collectives = []string{
		"allreduce", "reduce", "reducescatter", "broadcast", "allgather", "alltoall", "sendrecv", "gather", "scatter", "hypercube", "alltoallv",
	}
	// copying are those to which the type of the elements makes no difference.
	copying = collectives[3:]

	amd = regexp.MustCompile(`AMD|Instinct|Radeon|Vega|gfx\d`)
)

// inPlace ends the name of a collective whose output is its input, as ours never is.
const inPlace = "/inplace=true"

// collectiveOf makes allreduce of ./build/all_reduce_perf.
func collectiveOf(program string) string {
	name, _, _ := strings.Cut(path.Base(program), "_perf")
	return cmp.Or(ncclsweep.Canonical(name, collectives), word(strings.ToLower(name)))
}

// ParseCollective takes a collective's name, or that of its program.
func ParseCollective(name string) (string, error) {
	if !slices.Contains(collectives, collectiveOf(name)) {
		return "", fmt.Errorf("%q is not one of %s", name, strings.Join(collectives, ", "))
	}
	return collectiveOf(name), nil
}

// busFactor is busbw over algbw.
func busFactor(collective string, ranks int) float64 {
	switch collective {
	case "allreduce":
		return allreduceFactor(ranks)
	case "reduce", "broadcast", "sendrecv", "hypercube":
		return 1
	}
	return allreduceFactor(ranks) / 2
}

// contradicts reports whether two bandwidths, printed to 0.01, rule a factor out.
func contradicts(algbw, busbw, factor float64) bool {
	return math.Abs(busbw-factor*algbw) > 0.03+0.02*busbw
}

func (f *File) addTests(tests []*test, o Options) error {
	unnamed := 0
	for _, t := range tests {
		named := t.collective != ""
		switch {
		case named:
		case len(o.Collectives) == 0: // its place in the file tells it from the others
			t.collective = strings.TrimSuffix(result.Unknown+"_"+strconv.Itoa(unnamed+1), "_1")
		case len(o.Collectives) == 1 || unnamed < len(o.Collectives):
			t.collective = o.Collectives[unnamed%len(o.Collectives)]
		default:
			return fmt.Errorf("%s:%d: --collective names %d tests, and this is one more", f.Name, t.line, len(o.Collectives))
		}
		if absent := t.absentRank(); absent >= 0 && o.World.Ranks == 0 {
			f.Warnings = append(f.Warnings, fmt.Sprintf("%s:%d: the test's list of ranks lacks rank %d, so their number is unknown; give it with --world", f.Name, t.line, absent))
		}
		world, name := t.world(o.World)
		if !named {
			unnamed++
		}
		if !named && len(o.Collectives) > 0 && world.Ranks > 1 {
			if err := t.checkCollective(world.Ranks); err != nil {
				return fmt.Errorf("%s:%w", f.Name, err)
			}
		}
		if err := t.addRows(f, world.Ranks, name); err != nil {
			return fmt.Errorf("%s:%w", f.Name, err)
		}
		if t.conclude(f, name); !t.preamble && !t.footer && t.failure == "" {
			f.Warnings = append(f.Warnings, fmt.Sprintf("%s:%d: the table has neither its opening nor its closing lines, so its run may not have finished", f.Name, t.line))
		}
	}
	return nil
}

// checkCollective catches most slips in --collective. Its error starts with a line number.
func (t *test) checkCollective(ranks int) error {
	if len(t.rows) == 0 {
		return nil
	}
	row := slices.MaxFunc(t.rows, func(a, b logRow) int { return cmp.Compare(a.timings[0].algbw, b.timings[0].algbw) })
	if m, factor := row.timings[0], busFactor(t.collective, ranks); contradicts(m.algbw, m.busbw, factor) {
		return fmt.Errorf("%d: busbw is %.3g times algbw, and for %s on %d ranks it would be %.3g; check --collective", row.line, m.busbw/m.algbw, t.collective, ranks, factor)
	}
	return nil
}

// absentRank returns the first gap in the list of ranks, or -1.
func (t *test) absentRank() int {
	for i := range len(t.ranks) {
		if _, listed := t.ranks[strconv.Itoa(i)]; !listed {
			return i
		}
	}
	return -1
}

// world is that of one communicator, where the ranks are split into groups.
func (t *test) world(given comm.World) (w comm.World, name string) {
	if len(t.ranks) == 0 || t.absentRank() >= 0 {
		return given, worldName(given, unknownWorld)
	}
	groups, hosts := map[string]bool{}, map[string]bool{}
	first := t.ranks[slices.Min(slices.Collect(maps.Keys(t.ranks)))].group
	for _, r := range t.ranks {
		if groups[r.group] = true; r.group == first {
			w.Ranks, hosts[r.host] = w.Ranks+1, true
		}
	}
	if w.Nodes = len(hosts); len(groups) > 1 {
		return w, fmt.Sprintf("%s/groups=%d", w, len(groups))
	}
	return w, w.String()
}

func (t *test) configuration() result.Config {
	config := configOf(NCCLTests)
	list := func(of func(rank) string, between string) string {
		var all []string
		for _, r := range t.ranks {
			all = append(all, of(r))
		}
		slices.Sort(all)
		return fmt.Sprintf("%.3000s", strings.Join(slices.Compact(all), between))
	}
	maps.Copy(config, t.config)
	config[result.Backend], config[result.Host] = device.CUDA, list(func(r rank) string { return r.host }, "+")
	if config[result.Device] = cmp.Or(list(func(r rank) string { return r.device }, " and "), result.Unknown); amd.MatchString(config[result.Device]) {
		config[result.Backend] = result.ROCm
	}
	if least := config["nccl-min-nchannels"]; least == config["nccl-max-nchannels"] {
		config[channelsKey] = least
	}
	maps.DeleteFunc(config, func(_, value string) bool { return value == "" })
	return config
}

// suffix has the keys in which a row is unlike our cases.
func (t *test) suffix(row logRow, oneType bool) (keys string) {
	copies := slices.Contains(copying, t.collective)
	if row.dtype != "float32" && (!copies || !oneType) {
		keys += "/dtype=" + row.dtype
	}
	if !copies && row.redop != "" && row.redop != "sum" && row.redop != "none" {
		keys += "/redop=" + row.redop
	}
	if root, _ := strconv.Atoi(row.root); root > 0 {
		keys += "/root=" + strconv.Itoa(root)
	}
	if t.heading.cpuTime {
		keys += "/clock=cpu"
	}
	return keys
}

// addRows returns an error that starts with a line number.
func (t *test) addRows(f *File, ranks int, world string) error {
	oneType := !slices.ContainsFunc(t.rows, func(row logRow) bool { return row.dtype != t.rows[0].dtype })
	configs := map[[3]string]result.Config{{}: t.configuration()}
	for _, row := range t.rows {
		if configs[row.chosen] == nil {
			config := maps.Clone(configs[[3]string{}])
			config[algorithmKey], config[protocolKey], config[channelsKey] = row.chosen[0], row.chosen[1], row.chosen[2]
			configs[row.chosen] = config
		}
		id := idOf("Collective/op=%s/bytes=%d/%s%s", t.collective, row.bytes, world, t.suffix(row, oneType))
		for i, m := range row.timings {
			if i == 1 || t.config[onlyInPlace] != "" {
				id.Name += inPlace
			}
			c := f.set.Case(id)
			if fault := m.fault(row.dtype, ranks); fault != "" {
				c.Failure, f.failedOn[id] = fmt.Sprintf("line %d: %s", row.line, fault), configs[row.chosen]
			}
			switch {
			case m.us > 0:
				c.Samples, c.Skip = append(c.Samples, result.Sample{Iterations: t.iterations, Values: m.values(row.bytes, ranks), Config: configs[row.chosen]}), ""
			case m.us == 0 && row.bytes > 0 && ranks != 1 && i == 0:
				return fmt.Errorf("%d: %w", row.line, result.CheckValue(m.us, "us"))
			case c.Samples == nil:
				c.Skip = "the log has no time for it"
			}
		}
	}
	return nil
}

// values has no rates for one rank, with which NCCL copies or does nothing.
func (m timing) values(bytes int64, ranks int) []result.Value {
	values := append(make([]result.Value, 0, 4), value(shifted(m.us, 1e3), result.Time))
	if ranks == 1 {
		return values
	}
	if !math.IsNaN(m.algbw + m.busbw) {
		values = append(values, value(m.algbw, result.AlgRate), value(m.busbw, result.BusRate))
	}
	return append(values, value(float64(bytes), result.Bytes))
}

// tolerances are those of nccl-tests for each rank but one, from when it printed errors.
var tolerances = map[string]float64{"float16": 1e-2, "bfloat16": 1e-2, "float32": 1e-5, "float64": 1e-12}

func (m timing) fault(dtype string, ranks int) string {
	const printed = 1.5 // an error has one digit
	switch others := float64(cmp.Or(ranks, 1024) - 1); {
	case m.wrong != 0 && !math.IsNaN(m.wrong):
		return fmt.Sprintf("#wrong is %v", m.wrong)
	case m.delta > printed*others*tolerances[dtype]:
		return fmt.Sprintf("an error of %v is beyond what rounding explains", m.delta)
	}
	return ""
}

// conclude adds a case for a test that failed as a whole.
func (t *test) conclude(f *File, world string) {
	if t.failure == "" && !t.footer && (t.preamble || t.cut || t.heading == nil || len(t.ranks) > 0) {
		t.failure = fmt.Sprintf("the test on line %d ends without its closing lines: it died, or the log is cut off", t.line)
	}
	if t.failure == "" && len(t.rows) == 0 {
		t.failure = fmt.Sprintf("the test on line %d has no rows", t.line)
	}
	if t.failure == "" {
		return
	}
	c := f.set.Case(idOf("Collective/op=%s/%s", t.collective, world))
	f.failedOn[c.ID] = t.configuration()
	if c.Failure = cmp.Or(c.Failure, t.failure); !t.footer {
		f.set.Aborted = cmp.Or(f.set.Aborted, t.failure)
	}
}
