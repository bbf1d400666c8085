package formats

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// NVBench is what a program of nvbench writes for --json.
const NVBench Kind = "nvbench"

var nvbenchEntry = format{
	kind:  NVBench,
	title: "nvbench's JSON",
	signatures: [][]string{
		{"meta", "argv", "nvbench", "git_sha"},
		{"benchmarks", "states", "type_config_index"},
	},
	readJSON:  eachDocument(addNVBench),
	kindIsPkg: true,
}

type nvbenchReport struct {
	Meta struct {
		Version struct {
			NVBench struct{ String string }
		}
	}
	Devices []struct {
		ID   int
		Name string
	}
	Benchmarks []struct {
		Name   string
		States []nvbenchState
	}
}

// An nvbenchState is a benchmark on one device, with one value for each of its axes.
type nvbenchState struct {
	Name       string // such as "Device=0 T=I32 Elements=2^20"
	Device     int
	AxisValues []struct{ Name string } `json:"axis_values"`
	Summaries  []struct {
		Tag  string
		Data []struct {
			Name  string
			Value any // a string, even for a number
		}
	}
	IsSkipped  bool   `json:"is_skipped"`
	SkipReason string `json:"skip_reason"`
}

// An nvbenchMeasurement is one of the ways in which nvbench times a state.
type nvbenchMeasurement struct {
	tags   string // what the tags of its summaries start with
	clock  string // "gpu" or "cpu"
	ending string // for the case's name
}

var (
	// nvbenchCold times single launches by CUDA events, each after the L2 cache was flushed.
	nvbenchCold = nvbenchMeasurement{tags: "nv/cold/", clock: "gpu"}
	// nvbenchBatch times many launches back to back, with a warm cache.
	nvbenchBatch = nvbenchMeasurement{tags: "nv/batch/", clock: "gpu", ending: "/time=batch"}
	// nvbenchCPUOnly is for a benchmark that uses no GPU.
	nvbenchCPUOnly = nvbenchMeasurement{tags: "nv/cpu_only/", clock: "cpu"}
)

// timeTag is that of the mean, in seconds. Only recent versions have a median, and a case
// must not change its statistic when nvbench is upgraded.
func (m nvbenchMeasurement) timeTag() string { return m.tags + "time/" + m.clock + "/mean" }

func addNVBench(f *File, report nvbenchReport, line int) error {
	version := report.Meta.Version.NVBench.String
	withoutGPU := toolConfig(NVBench, result.Config{string(NVBench): version})
	byDevice := map[int]result.Config{}
	for _, d := range report.Devices {
		byDevice[d.ID] = toolConfig(NVBench, result.Config{
			string(NVBench): version,
			result.Backend:  backendOfGPU(d.Name),
			result.Device:   d.Name,
		})
	}
	for _, bench := range report.Benchmarks {
		for _, state := range bench.States {
			b, err := state.benchmark(bench.Name)
			if err != nil {
				return f.errorAt(line, fmt.Errorf("%.200q: %w", b.name, err))
			}
			b.config = byDevice[state.Device]
			if b.config == nil || !strings.HasPrefix(state.Name, "Device=") {
				b.config = withoutGPU
			}
			if err := f.addBenchmark(NVBench, line, b); err != nil {
				return err
			}
		}
	}
	return nil
}

// fields is the state's part of a case's name. A value may have spaces, so only those before
// an axis become slashes.
func (s nvbenchState) fields() string {
	if s.Name == "" {
		return ""
	}
	fields := "/" + s.Name
	for _, axis := range s.AxisValues {
		fields = strings.Replace(fields, " "+axis.Name+"=", "/"+axis.Name+"=", 1)
	}
	return fields
}

func (s nvbenchState) benchmark(name string) (benchmark, error) {
	b := benchmark{name: name + s.fields()}
	switch {
	case s.IsSkipped && strings.HasPrefix(s.SkipReason, "Unexpected error"): // an exception, as for a CUDA error
		b.failure = s.SkipReason
		return b, nil
	case s.IsSkipped:
		b.skip = cmp.Or(s.SkipReason, noReason)
		return b, nil
	}

	summaries := s.summaries()
	for _, m := range []nvbenchMeasurement{nvbenchCold, nvbenchCPUOnly, nvbenchBatch} {
		seconds, measured := summaries[m.timeTag()]
		if !measured {
			continue
		}
		if math.IsNaN(seconds) {
			return b, fmt.Errorf("%s is not a number", m.timeTag())
		}
		values := []result.Value{timeOf(seconds, 1e9)}
		if m == nvbenchCold {
			values = appendMeasured(values, timeOf(summaries[nvbenchBatch.timeTag()], 1e9).Value, batchTime)
		}
		values = appendMeasured(values, summaries[m.tags+"bw/global/bytes_per_second"], bytesPerSecond)
		values = appendMeasured(values, summaries[m.tags+"bw/item_rate"], itemsPerSecond)
		b.name += m.ending
		b.samples = [][]result.Value{values}
		b.iterations = countOf(summaries[m.tags+"sample_size"])
		return b, nil
	}
	b.skip = "nvbench did not time it"
	return b, nil
}

// summaries returns the state's values by their tags. One that is no number is NaN.
func (s nvbenchState) summaries() map[string]float64 {
	byTag := map[string]float64{}
	for _, summary := range s.Summaries {
		for _, datum := range summary.Data {
			if datum.Name != "value" {
				continue
			}
			number, err := strconv.ParseFloat(fmt.Sprint(datum.Value), 64)
			if err != nil {
				number = math.NaN()
			}
			byTag[summary.Tag] = number
		}
	}
	return byTag
}
