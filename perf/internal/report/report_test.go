package report_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
)

func render(t *testing.T, format, before, after string) string {
	var sets [2]*result.Set
	for i, text := range []string{before, after} {
		var err error
		sets[i], err = result.Read(strings.NewReader(text), "f")
		require.NoError(t, err)
	}
	var out strings.Builder
	require.NoError(t, report.Of(gate.Judge(sets[0], sets[1], gate.Policy{})).Write(&out, format))
	return out.String()
}

func TestInfiniteBoundsAreLeftOut(t *testing.T) {
	const one = "BenchmarkA 1 10 ns/op\n"
	var got struct {
		Verdict string
		Cases   []map[string]any
	}
	require.NoError(t, json.Unmarshal([]byte(render(t, "json", one, one)), &got))
	assert.Equal(t, "incomplete", got.Verdict)
	assert.Contains(t, got.Cases[0], "change")
	assert.NotContains(t, got.Cases[0], "high")
	assert.NotContains(t, render(t, "text", one, one), "Inf")
}

func TestEqualNamesShowTheirPackages(t *testing.T) {
	both := "pkg: p\nBenchmarkA 1 10 ns/op\npkg: q\nBenchmarkA 1 20 ns/op\n"
	assert.Regexp(t, `(?s)A \(p\).*A \(q\)`, render(t, "text", both, both))
	assert.Regexp(t, `(?s)A\(p\) +10.0ns.*A\(q\) +20.0ns`, render(t, "benchstat", both, both))
}

func TestNamesCannotSteerATerminal(t *testing.T) {
	text := "BenchmarkA\x1b[2J 1 10 ns/op\n--- FAIL: BenchmarkB\n    \x1b[1A\n"
	for _, format := range report.Names() {
		assert.NotContains(t, render(t, format, text, text), "\x1b")
	}
}

func TestJUnitIsGreenOnlyForAPass(t *testing.T) {
	for verdict, want := range map[gate.Verdict]string{gate.Pass: "system-out", gate.Incomplete: "error", gate.Regression: "error"} {
		cases := junitCases(t, write(t, report.Of(&gate.Report{Verdict: verdict}), "junit"))
		assert.Equal(t, map[string]string{"kernelgate.run nothing stands in the way of a verdict": want}, cases)
	}
}

func TestJSONHasTheSidesAndTheEdits(t *testing.T) {
	var got report.JSONReport
	require.NoError(t, json.Unmarshal([]byte(write(t, report.Of(pullRequest(t)), "json")), &got))
	assert.True(t, got.Paired)
	assert.Equal(t, &report.JSONChange{Old: "main", New: "this change"}, got.Sides)
	assert.Equal(t, "main", got.Edits.Base)
	assert.Len(t, got.Edits.Others, 1)
	assert.InDelta(t, 0.3, *got.Edits.Cases[0].Change, 1e-3)
}
