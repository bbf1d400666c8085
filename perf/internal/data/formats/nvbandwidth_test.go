package formats

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

const (
	bandwidthText = `nvbandwidth Version: v0.8
CUDA Driver Version: 12080
Driver Version: 570.1

a
Device 0: Acme G1 (00000000:0c:00)
Device 1: Acme G1 (00000000:22:00)

Running latency_sm.
memory latency SM CPU(row) <-> GPU(column) (ns)
           0         1
 0    700.50    800.00

SUM latency_sm 1500.50

Running both_read_ce.
memcpy CE GPU(row) <-> GPU(column) Read1 bandwidth (GB/s)
           0         1
 0       N/A      1.00
 1      2.00       N/A

SUM both_read_ce_read1 3.00

memcpy CE GPU(row) <-> GPU(column) Read2 bandwidth (GB/s)
           0         1
 0      0.00      3.00
 1      4.00      0.00

SUM both_read_ce_read2 7.00

memcpy CE GPU(row) <-> GPU(column) Total bandwidth (GB/s)
           0         1
 0       N/A      4.00
 1      6.00       N/A

SUM both_read_ce_total 10.00

`
	bandwidthJSON = `{"nvbandwidth": {"CUDA Runtime Version": 12080, "Driver Version": "570.1", "git_version": "v0.8",
"GPU Device list": ["0: Acme G1 (00000000:0c:00): (a)", "1: Acme G1 (00000000:22:00): (a)"], "testcases": [
{"name": "latency_sm", "status": "Passed", "bandwidth_description": "memory latency SM CPU(row) <-> GPU(column) (ns)",
 "bandwidth_matrix": [["700.5", "800"]]},
{"name": "both_read_ce", "status": "Passed", "bandwidth_description": "memcpy CE GPU(row) <-> GPU(column) Total bandwidth (GB/s)",
 "bandwidth_matrix": [["N/A", "1"], ["2", "N/A"], ["N/A", "3"], ["4", "N/A"], ["N/A", "4"], ["6", "N/A"]]}
]}}`
)

var bandwidthCases = []string{
	"latency_sm/row=0/column=0 [{700.5 ns/op}]",
	"latency_sm/row=0/column=1 [{800 ns/op}]",
	"both_read_ce_read1/row=0/column=1 [{1 GB/s}]",
	"both_read_ce_read1/row=1/column=0 [{2 GB/s}]",
	"both_read_ce_read2/row=0/column=1 [{3 GB/s}]",
	"both_read_ce_read2/row=1/column=0 [{4 GB/s}]",
	"both_read_ce_total/row=0/column=1 [{4 GB/s}]",
	"both_read_ce_total/row=1/column=0 [{6 GB/s}]",
}

func TestNVBandwidthsTextAndJSONAgree(t *testing.T) {
	config := result.Config{"imported-from": "nvbandwidth", "backend": "cuda", "device": "Acme G1", "host": "a", "driver": "570.1", "cuda": "12.8"}
	for _, text := range []string{bandwidthText, edit(bandwidthText, "SUM", "&&&& PERF"), bandwidthJSON} {
		set := cases(t, text, Options{})
		assert.Equal(t, bandwidthCases, summary(set))
		assert.Equal(t, "nvbandwidth", set.Cases[0].Pkg)
		assert.Equal(t, config, firstConfig(set))
		assert.Equal(t, map[string]string{"GB/s": "higher"}, set.Better)
		assert.Empty(t, set.Aborted)
	}
}

func TestNVBandwidthsOutcomes(t *testing.T) {
	text := bandwidthText + "Waived: \nERROR: Testcase nope not found!\nRunning a_ce.\nError: no peer\nRunning b_ce.\n"
	f, err := Read(strings.NewReader(text), "f", Options{})
	require.NoError(t, err)
	want := []string{"nope FAIL Testcase nope not found!", "a_ce FAIL no peer", "b_ce FAIL " + unfinishedTestcase}
	assert.Equal(t, want, summary(f.set)[len(bandwidthCases):])
	assert.Contains(t, f.set.Aborted, "died in b_ce")
	assert.Equal(t, []string{"f: nvbandwidth waived 1 of its testcases; only its --json says which"}, f.Warnings)

	set := cases(t, edit(bandwidthJSON, "\n]}}", `, {"name": "w_ce", "status": "Waived"}, {"name": "a_ce", "status": "Running"},
		{"name": "a_ce", "status": "Error"}, {"name": "b_ce", "status": "Running"}], "error": "out of memory\n"}}`), Options{})
	want = []string{"w_ce SKIP nvbandwidth waived it, as the machine cannot run it", `a_ce FAIL its status is "Error"`, "b_ce FAIL " + unfinishedTestcase}
	assert.Equal(t, want, summary(set)[len(bandwidthCases):])
	assert.Equal(t, "out of memory", set.Aborted)
}

func TestDamagedNVBandwidthIsExplained(t *testing.T) {
	for text, want := range map[string]string{
		bandwidthText[:strings.Index(bandwidthText, "00.00")]:         "f:12: the matrix on line 10 is cut off",
		edit(bandwidthText, "    800.00", ""):                         "f:12: broken matrix: expected row 0",
		edit(bandwidthText, "800.00", "800,00"):                       `f:12: broken matrix: "800,00" is not a number`,
		edit(bandwidthText, "(ns)", "(us)"):                           "has neither (GB/s) nor (ns)",
		edit(bandwidthText, "memory latency", "latency"):              "f:14: a sum comes without its matrix",
		edit(bandwidthJSON, `"800"`, `"-8"`):                          "-8 ns/op is not a measurement",
		"nvbandwidth Version: v0.8\n":                                 "nvbandwidth ran no testcase",
		`{"nvbandwidth": {"error": "no driver", "git_version": "1"}}`: `f:1: nvbandwidth ran no testcase: "no driver"`,
	} {
		assert.ErrorContains(t, readError(text), want)
	}
}
