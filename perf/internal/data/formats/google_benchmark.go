package formats

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// GoogleBenchmark is what Google Benchmark writes for --benchmark_format=json or --benchmark_out.
const GoogleBenchmark Kind = "google-benchmark"

var googleBenchmarkEntry = format{
	kind:  GoogleBenchmark,
	title: "Google Benchmark's JSON",
	signatures: [][]string{
		{"context", "num_cpus", "mhz_per_cpu"},
		{"benchmarks", "real_time", "cpu_time", "time_unit"},
	},
	readJSON:  eachDocument(addGoogleBenchmark),
	kindIsPkg: true,
}

type googleReport struct {
	Context    googleFields
	Benchmarks []googleFields
}

// googleFields are a run or the context. They are no struct, because users add fields of
// their own to both, and encoding/json would take a counter "Skipped" for the field "skipped".
type googleFields map[string]any

func (g googleFields) text(key string) string {
	text, _ := g[key].(string)
	return text
}

// number returns NaN for a field that is absent.
func (g googleFields) number(key string) float64 {
	if number, ok := g[key].(float64); ok {
		return number
	}
	return math.NaN()
}

// googleRuns are the rows of one benchmark.
type googleRuns struct {
	name        string
	position    []float64 // in the order of registration; NaN in old versions
	repetitions []googleFields
	aggregates  map[string]googleFields // by their names, such as "median"
}

var (
	googleTimeUnits = map[string]float64{"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}
	// googleMetrics are the fields beside the time whose direction is certain, with their units.
	googleMetrics = [][2]string{
		{"bytes_per_second", bytesPerSecond},
		{"items_per_second", itemsPerSecond},
		{"allocs_per_iter", allocations},
	}
	aggregateEnding = regexp.MustCompile(`^(.+)_(mean|median|stddev)$`)
)

func addGoogleBenchmark(f *File, report googleReport, line int) error {
	config := toolConfig(GoogleBenchmark, result.Config{
		result.Host:             report.Context.text("host_name"),
		string(GoogleBenchmark): report.Context.text("library_version"),
	})
	for _, runs := range groupGoogleRuns(report.Benchmarks) {
		b, err := runs.benchmark()
		if err != nil {
			return f.errorAt(line, fmt.Errorf("%.200q %w", runs.name, err))
		}
		b.config = config
		if err := f.addBenchmark(GoogleBenchmark, line, b); err != nil {
			return err
		}
	}
	return nil
}

// groupGoogleRuns collects each benchmark's rows, which random interleaving scatters.
func groupGoogleRuns(rows []googleFields) []*googleRuns {
	names := map[string]bool{}
	for _, row := range rows {
		names[row.text("name")] = true
	}
	var all []*googleRuns
	byKey := map[string]*googleRuns{}
	for _, row := range rows {
		if row.isComplexity() {
			continue
		}
		name, aggregate := row.nameAndAggregate(names)
		// The indices tell apart benchmarks that were registered under one name.
		position := []float64{row.number("family_index"), row.number("per_family_instance_index")}
		key := fmt.Sprintln(position, name)
		runs := byKey[key]
		if runs == nil {
			runs = &googleRuns{name: name, position: position, aggregates: map[string]googleFields{}}
			byKey[key] = runs
			all = append(all, runs)
		}
		if aggregate == "" {
			runs.repetitions = append(runs.repetitions, row)
		} else {
			runs.aggregates[aggregate] = row
		}
	}
	// Namesakes are numbered in this order, so it must not change from run to run.
	slices.SortStableFunc(all, func(a, b *googleRuns) int { return slices.Compare(a.position, b.position) })
	return all
}

// isComplexity reports whether a row is a curve fitted to other rows, or that fit's error.
func (g googleFields) isComplexity() bool {
	_, hasTime := g["real_time"]
	_, hasError := g["rms"]
	return !hasTime && (hasError || g.text("big_o") != "")
}

// nameAndAggregate returns the name of a row's benchmark, and which aggregate the row is, if any.
// names has the names of all rows.
func (g googleFields) nameAndAggregate(names map[string]bool) (name, aggregate string) {
	name = cmp.Or(g.text("run_name"), g.text("name"))
	if g.text("run_type") != "" {
		return name, g.text("aggregate_name")
	}
	// Old versions mark an aggregate only by the end of its name. A benchmark's own name
	// may end so too, but then it has no deviation beside it.
	if match := aggregateEnding.FindStringSubmatch(name); match != nil && names[match[1]+"_stddev"] {
		return match[1], match[2]
	}
	return name, ""
}

// benchmark takes the medians of the repetitions, or else an aggregate.
func (r *googleRuns) benchmark() (benchmark, error) {
	b := benchmark{name: r.name}
	for _, row := range r.repetitions {
		if row["error_occurred"] == true {
			b.failure = cmp.Or(row.text("error_message"), noReason)
		}
		if row["skipped"] == true {
			b.skip = cmp.Or(row.text("skip_message"), noReason)
		}
	}
	if b.failure != "" || b.skip != "" {
		return b, nil
	}

	rows := r.repetitions
	for _, name := range []string{"median", "mean"} {
		if rows == nil && r.aggregates[name] != nil {
			rows = []googleFields{r.aggregates[name]}
		}
	}
	if rows == nil {
		return b, errors.New("has neither repetitions nor their median or mean")
	}
	unit := rows[0].text("time_unit")
	if googleTimeUnits[unit] == 0 {
		return b, fmt.Errorf("has the time_unit %.40q; expected ns, us, ms or s", unit)
	}
	// With UseManualTime, real_time is the time that the benchmark reported, such as a GPU's.
	realTime := medianOfField(rows, "real_time")
	if math.IsNaN(realTime) {
		return b, errors.New("has no number for real_time")
	}
	values := []result.Value{timeOf(realTime, googleTimeUnits[unit])}
	for _, metric := range googleMetrics {
		values = appendMeasured(values, medianOfField(rows, metric[0]), metric[1])
	}
	b.samples = [][]result.Value{values}
	b.iterations = countOf(rows[0].number("iterations"))
	return b, nil
}

// medianOfField is NaN unless every row has the field.
func medianOfField(rows []googleFields, key string) float64 {
	numbers := make([]float64, len(rows))
	for i, row := range rows {
		numbers[i] = row.number(key)
		if math.IsNaN(numbers[i]) {
			return math.NaN()
		}
	}
	return stats.Median(numbers)
}
