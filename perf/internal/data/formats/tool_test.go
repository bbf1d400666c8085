package formats

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

const (
	googleJSON = `{"context": {"date": "2026-01-02", "host_name": "a", "num_cpus": 4, "mhz_per_cpu": 2700, "token": "secret"},
"benchmarks": [
{"name": "BM_sort/8", "run_name": "BM_sort/8", "run_type": "iteration", "iterations": 10, "real_time": 1.5, "cpu_time": 7, "time_unit": "us",
 "bytes_per_second": 30, "allocs_per_iter": 0, "Skipped": 1},
{"name": "BM_sort/8", "run_name": "BM_sort/8", "run_type": "iteration", "iterations": 10, "real_time": 9, "cpu_time": 7, "time_unit": "us",
 "bytes_per_second": 5, "allocs_per_iter": 0},
{"name": "BM_sort/8", "run_name": "BM_sort/8", "run_type": "iteration", "iterations": 10, "real_time": 1, "cpu_time": 7, "time_unit": "us",
 "bytes_per_second": 45, "allocs_per_iter": 0},
{"name": "BM_sort/8_mean", "run_name": "BM_sort/8", "run_type": "aggregate", "aggregate_name": "mean", "real_time": 3.8, "time_unit": "us"},
{"name": "BM_sort_BigO", "run_name": "BM_sort", "run_type": "aggregate", "aggregate_name": "BigO", "big_o": "N"},
{"name": "f<long int>/-1_mean", "run_name": "f<long int>/-1", "run_type": "aggregate", "aggregate_name": "mean", "real_time": 3, "time_unit": "ms"},
{"name": "f<long int>/-1_median", "run_name": "f<long int>/-1", "run_type": "aggregate", "aggregate_name": "median", "real_time": 2, "time_unit": "ms"},
{"name": "BM_gpu", "run_type": "iteration", "error_occurred": true, "error_message": "it gave NaN", "real_time": 0, "time_unit": "ns"},
{"name": "BM_big", "run_type": "iteration", "skipped": true, "skip_message": "no memory", "real_time": 0, "time_unit": "ns"}
]}`

	nvbenchJSON = `{"meta": {"argv": ["./a"], "version": {"nvbench": {"string": "0.1.0", "git_sha": "abc"}}},
"devices": [{"id": 0, "name": "Acme G1"}, {"id": 1, "name": "Acme G2"}],
"benchmarks": [{"name": "copy", "states": [
{"name": "Device=1 T=long int N=2^4", "device": 1, "type_config_index": 0, "axis_values": [{"name": "T"}, {"name": "N"}], "summaries": [
 {"tag": "nv/cold/time/cpu/mean", "data": [{"name": "value", "value": "0.009"}]},
 {"tag": "nv/cold/time/gpu/mean", "data": [{"name": "value", "value": "0.002"}]},
 {"tag": "nv/cold/time/gpu/median", "data": [{"name": "value", "value": "0.003"}]},
 {"tag": "nv/cold/bw/item_rate", "data": [{"name": "value", "value": "8000"}]},
 {"tag": "nv/batch/time/gpu/mean", "data": [{"name": "value", "value": "1e-06"}]}]},
{"name": "Device=0 N=1", "axis_values": [{"name": "N"}], "summaries": null, "is_skipped": true, "skip_reason": "too small"},
{"name": "Device=0 N=2", "axis_values": [{"name": "N"}], "is_skipped": true, "skip_reason": "Unexpected error: out of memory"},
{"name": "Device=0 N=3", "axis_values": [{"name": "N"}], "summaries": [{"tag": "nv/batch/time/gpu/mean", "data": [{"name": "value", "value": "1e-06"}]}]},
{"name": "Device=0 N=4", "axis_values": [{"name": "N"}]}]},
{"name": "host", "states": [{"name": "", "summaries": [{"tag": "nv/cpu_only/time/cpu/mean", "data": [{"name": "value", "value": "2e-06"}]}]}]}
]}`

	pytestJSON = `{"machine_info": {"node": "a", "python_compiler": "GCC", "python_implementation": "CPython", "python_version": "3.12.1",
"cpu": {"brand_raw": "Acme C1"}}, "commit_info": {"id": "abc"}, "benchmarks": [
{"name": "test_foo[3]", "fullname": "t/a.py::test_foo[3]", "stats": {"mean": 9, "median": 2e-06, "rounds": 5, "iterations": 2, "data": [1, 2]}},
{"name": "test_x", "fullname": "t/a.py::TestK::test_x", "stats": {"median": 3e-06}},
{"name": "test_x", "fullname": "t/a.py::test_x", "stats": {"median": 4e-06}},
{"name": "test_x", "fullname": "t/b.py::test_x", "stats": {"median": 5e-06}}
], "version": "5.1.0"}`

	hyperfineJSON = `{"results": [
{"command": "ed -s", "mean": 9, "stddev": null, "user": 0, "system": 0, "times": [2e-06, 1e-06], "exit_codes": [0, 0], "parameters": {"f": "-s", "n": "4"}},
{"command": "ed", "times": [1e-06]},
{"command": "false", "times": [1, 1], "exit_codes": [0, 3]},
{"command": "crash", "times": [1], "exit_codes": [null]},
{"command": "true", "times": [1e-06, 0], "exit_codes": [0, 0]}
]}`
)

// toolFiles has a file of each JSON format.
var toolFiles = map[Kind]string{
	GoogleBenchmark: googleJSON,
	NVBench:         nvbenchJSON,
	Pytest:          pytestJSON,
	Hyperfine:       hyperfineJSON,
	NVBandwidthJSON: bandwidthJSON,
	NCCLJSON:        ncclJSON,
	RCCLJSON:        rcclJSON,
}

// summary has a line for each case, with its samples' values or its outcome.
func summary(set *result.Set) []string {
	var lines []string
	for _, c := range set.Cases {
		line := c.Name
		for _, s := range c.Samples {
			line += fmt.Sprint(" ", s.Values)
		}
		if c.Failure != "" {
			line += " FAIL " + c.Failure
		}
		if c.Skip != "" {
			line += " SKIP " + c.Skip
		}
		lines = append(lines, line)
	}
	return lines
}

func readError(text string) error {
	_, err := Read(strings.NewReader(text), "f", Options{})
	return err
}

func TestGoogleBenchmark(t *testing.T) {
	set := cases(t, googleJSON, Options{})
	assert.Equal(t, []string{
		"BM_sort/8 [{1500 ns/op} {30 B/s} {0 allocs/op}]",
		"f<long_int>/-1_ [{2e+06 ns/op}]",
		"BM_gpu FAIL it gave NaN",
		"BM_big SKIP no memory",
	}, summary(set))
	assert.Equal(t, "google-benchmark", set.Cases[0].Pkg)
	assert.Equal(t, result.Config{"imported-from": "google-benchmark", "host": "a"}, firstConfig(set))
	assert.Equal(t, map[string]string{"B/s": "higher", "allocs/op": "lower"}, set.Better)

	notJSON := edit(googleJSON, `"Skipped": 1`, `"a": NaN, "b": -Infinity`)
	assert.Equal(t, summary(set), summary(cases(t, notJSON, Options{})))
}

// googleRows makes a document of rows, each of which is given as its fields but for the unit.
func googleRows(rows ...string) string {
	const rest = `, "cpu_time": 1, "time_unit": "ns"}`
	return `{"benchmarks": [{` + strings.Join(rows, rest+", {") + rest + "]}"
}

func TestOldGoogleBenchmarkMarksAggregatesByName(t *testing.T) {
	text := googleRows(`"name": "a_mean", "real_time": 5`, `"name": "a_stddev", "real_time": 1`, `"name": "running_mean", "real_time": 7`)
	assert.Equal(t, "a [5]\nrunning_mean [7]\n", times(cases(t, text, Options{})))
}

func TestNamesakesAreNotMerged(t *testing.T) {
	interleaved := googleRows(
		`"name": "a", "family_index": 1, "real_time": 2`,
		`"name": "a", "family_index": 0, "real_time": 1`,
		`"name": "a#01", "family_index": 2, "real_time": 3`,
	)
	another := googleRows(`"name": "a", "real_time": 4`, `"name": "b c", "real_time": 5`, `"name": "b_c", "real_time": 6`)
	f, err := Read(strings.NewReader(interleaved+another), "f", Options{})
	require.NoError(t, err)
	assert.Equal(t, "a [1]\na#01 [2]\na#01#01 [3]\na#02 [4]\nb_c [5]\nb_c#01 [6]\n", times(f.set))
	assert.Len(t, f.Warnings, 1)
}

func TestNVBench(t *testing.T) {
	set := cases(t, nvbenchJSON, Options{})
	assert.Equal(t, []string{
		"copy/Device=1/T=long_int/N=2^4 [{2e+06 ns/op} {1000 batch-ns/op} {8000 items/s}]",
		"copy/Device=0/N=1 SKIP too small",
		"copy/Device=0/N=2 FAIL Unexpected error: out of memory",
		"copy/Device=0/N=3/time=batch [{1000 ns/op}]",
		"copy/Device=0/N=4 SKIP nvbench did not time it",
		"host [{2000 ns/op}]",
	}, summary(set))
	assert.Equal(t, result.Config{"imported-from": "nvbench", "nvbench": "0.1.0", "backend": "cuda", "device": "Acme G2"}, firstConfig(set))
	assert.Empty(t, set.Cases[5].Settings(result.Backend))
}

func TestPytest(t *testing.T) {
	set := cases(t, pytestJSON, Options{})
	assert.Equal(t, "test_foo[3] [2000]\nTestK::test_x [3000]\nt/a.py::test_x [4000]\nt/b.py::test_x [5000]\n", times(set))
	want := result.Config{"imported-from": "pytest-benchmark", "pytest-benchmark": "5.1.0", "python": "3.12.1", "host": "a", "cpu": "Acme C1"}
	assert.Equal(t, want, firstConfig(set))
}

func TestHyperfine(t *testing.T) {
	set := cases(t, hyperfineJSON, Options{})
	assert.Equal(t, []string{
		"ed_-s/n=4 [{2000 ns/op}] [{1000 ns/op}]",
		"ed [{1000 ns/op}]",
		"false FAIL run 2 exited with 3",
		"crash FAIL a signal ended run 1",
		"true FAIL a run took no longer than its shell takes to start; give hyperfine --shell=none",
	}, summary(set))
	assert.Equal(t, result.Config{"sampling": "fresh-processes"}, firstConfig(set))
	assert.Equal(t, summary(set), summary(cases(t, hyperfineJSON+hyperfineJSON, Options{})), "exported again")
}

func TestJSONIsFoundInAnyLayout(t *testing.T) {
	for kind, text := range toolFiles {
		var compact bytes.Buffer
		require.NoError(t, json.Compact(&compact, []byte(text)))
		var content any
		require.NoError(t, json.Unmarshal([]byte(text), &content))
		sorted, err := json.MarshalIndent(content, "", "\t")
		require.NoError(t, err)

		want := summary(cases(t, text, Options{}))
		for layout, variant := range map[string]string{
			"one line":     compact.String(),
			"sorted keys":  string(sorted),
			"Windows":      "\ufeff" + edit(string(sorted), "\n", "\r\n"),
			"other output": `{"level": "info"} {"a" b} {braces} "quote [100%]` + text + "\nBenchmarking done {ok}\n",
		} {
			got, err := Identify(strings.NewReader(variant), "f")
			require.NoError(t, err)
			assert.Equal(t, kind, got, layout)
			assert.Equal(t, want, summary(cases(t, variant, Options{})), "%s, %s", kind, layout)
		}
		assert.ElementsMatch(t, want, summary(cases(t, converted(t, text, Bench), Options{})), "%s, converted", kind)
	}
}

func TestAFileMayHaveSeveralTools(t *testing.T) {
	set := cases(t, googleJSON+"\nnext\n"+pytestJSON, Options{})
	assert.Len(t, set.Cases, 8)
	assert.Equal(t, []string{"google-benchmark", "pytest-benchmark"}, set.Settings(result.ImportedFrom))
}

func TestOtherOutputIsNotIdentified(t *testing.T) {
	for _, text := range []string{
		`{"results": [{"command": "make", "mean": 1}], "benchmarks": [], "context": {}}`,
		`{"start_time": 1, "args": [], "env": [], "nccl_version": 22907, "config": {}}`,
		`{"nvbandwidth": "0.8", "nvbench": true, "machine_info": {}}`,
		fmt.Sprintf(`{"message": %q}`, googleJSON),
		"Benchmark 1: sleep 0.1\nBenchmarking 4 2 GPUs\nRunning unit_tests.\nSUM x 3\n",
		text(t, "../../../cli/testdata/format1/check.json"),
		text(t, "../../../cli/testdata/format1/fleet.json"),
		text(t, "../../../cli/testdata/format1/upgrade.json"),
	} {
		kind, err := Identify(strings.NewReader(text), "f")
		require.NoError(t, err)
		assert.Empty(t, kind, text)
	}
}

func TestJSONThatIsCutOffAnywhereIsRefused(t *testing.T) {
	for kind, text := range toolFiles {
		for end := len("[\n{"); end < len(text); end += 7 {
			require.ErrorContains(t, readError(text[:end]), "cut off", "%s: %s", kind, text[:end])
			require.ErrorContains(t, readError(text+"\n"+text[:end]), "cut off", "%s: %s", kind, text[:end])
		}
	}
}

func TestDamagedJSONIsExplained(t *testing.T) {
	damaged := edit(googleJSON, `{"name": "BM_gpu"`, `starting{"name": "BM_gpu"`)
	for text, want := range map[string]string{
		"banner\n" + damaged:                                      "f:14: broken JSON: invalid character 's'",
		googleJSON + "\n" + damaged:                               "f:28: broken JSON",
		googleJSON + "\n" + edit(googleJSON, `"date":`, `"date"`): "f:16: broken JSON",
		googleJSON[:strings.Index(googleJSON, "BM_gpu")]:          "f:13: the JSON is cut off",
		googleJSON[1:]:                                            "its start may be missing",
		edit(googleJSON, `"ms"`, `"days"`):                        `f:1: "f<long int>/-1" has the time_unit "days"`,
		googleRows(`"name": "a", "real_time": NaN`):               `f:1: "a" has no number for real_time`,
		googleRows(`"name": "a", "real_time": -1`):                `f:1: "a": -1 ns/op is not a measurement`,
		googleRows(`"real_time": 1`):                              "f:1: a benchmark has no name",
		edit(pytestJSON, "4e-06", `"fast"`):                       "f:5: unexpected string for Benchmarks.Stats.Median",
		edit(pytestJSON, `"median": 4e-06`, ""):                   `f:1: "t/a.py::test_x" has no median`,
		edit(pytestJSON, `"benchmarks"`, `"others"`):              "f: no benchmark results in pytest-benchmark's JSON",
		edit(nvbenchJSON, "0.002", "soon"):                        "nv/cold/time/gpu/mean is not a number",
		edit(hyperfineJSON, "[1e-06]", "[]"):                      `f:1: "ed" has no times`,
	} {
		assert.ErrorContains(t, readError(text), want)
	}
}

func FuzzTools(f *testing.F) {
	fuzz(f, googleJSON, nvbenchJSON, pytestJSON, hyperfineJSON, bandwidthJSON, bandwidthText, ncclJSON, rcclJSON, rcclCSV)
}

func TestSharedFilesOfTools(t *testing.T) {
	for _, want := range []struct {
		file, name     string
		value          float64
		cases, samples int
	}{
		{"google-benchmark/single_2019.json", "fib_10", 214.99, 2, 1},
		{"google-benchmark/units_and_bigo.json", "BM_NotBadTimeUnit", 0.4e9, 14, 1},
		{"hyperfine/two.json", "sleep_0.1", 0.106525e9, 2, 27},
		{"nvbench/ref.json", "simple/Device=0", 1003471.58, 5, 1},
		{"nvbench/cmp.json", "simple/Device=0", 1003400.66, 5, 1},
		{"nvbandwidth/rtx5090_v0_8.json", "host_to_device_memcpy_ce/row=0/column=0", 56.3829, 89, 1},
		{"nvbandwidth/superbench.log", "host_device_latency_sm/row=0/column=0", 772.58, 21, 1},
		{"pytest-benchmark/two.json", "test_fib_10", 22300, 2, 1},
		{"pytest-benchmark/saved_2015.json", "test_xfast_parametrized[0]", 220.166, 1, 1},
	} {
		set := cases(t, shared(t, "corpus/"+want.file), Options{})
		assert.Len(t, set.Cases, want.cases, want.file)
		c := set.Find(result.ID{Pkg: path.Dir(want.file), Name: want.name})
		require.NotNil(t, c, want.file)
		metric, err := set.Metric(c)
		require.NoError(t, err)
		assert.Len(t, metric.Values, want.samples, want.file)
		assert.InEpsilon(t, want.value, stats.Median(metric.Values), 1e-5, want.file)
	}
}
