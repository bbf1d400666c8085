package policy

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// testdata/format1 is frozen: every later release has to read it.
func frozen(t *testing.T) gate.Rules {
	rules, err := Load("testdata/format1", "baselines")
	require.NoError(t, err)
	return rules
}

func samples(t *testing.T, class, name string, centre, spread float64) *result.Set {
	text := "class: " + class + "\n"
	for i := range 21 {
		text += fmt.Sprintf("Benchmark%s 1 %v ns/op\n", name, centre+spread*float64(i-10)/10)
	}
	set, err := result.Read(strings.NewReader(text), "f")
	require.NoError(t, err)
	return set
}

func TestMarginsAndWaivers(t *testing.T) {
	lastMoment, narrow := time.Date(2030, 1, 31, 23, 59, 59, 0, time.UTC), 0.01
	for _, c := range []struct {
		class, name    string
		centre, spread float64
		policy         gate.Policy
		want           gate.Verdict
		reason         string
	}{
		{"laptop", "Other", 108, 1, gate.Policy{}, gate.Slower, ""},
		{"laptop", "Sum/n=16", 108, 1, gate.Policy{}, gate.Same, ""},
		{"laptop", "Sum/n=16", 108, 1, gate.Policy{Margin: &narrow}, gate.Slower, ""},
		{"laptop", "Sum/n=8", 120, 1, gate.Policy{}, gate.Same, ""},
		{"server", "Sum/n=8", 120, 1, gate.Policy{}, gate.Slower, ""},
		{"server", "Sum/n=64", 100, 1, gate.Policy{Now: lastMoment}, gate.Same, ""},
		{"server", "Sum/n=64", 140, 1, gate.Policy{Now: lastMoment}, gate.Waived, `within the waiver of 50% for "Sum/n=64" until 2030-01-31 (the new summation is exact)`},
		{"server", "Sum/n=64", 151, 10, gate.Policy{Now: lastMoment}, gate.Slower, "it exceeds"},
		{"server", "Sum/n=64", 160, 1, gate.Policy{Now: lastMoment}, gate.Slower, "it exceeds"},
		{"server", "Sum/n=64", 140, 1, gate.Policy{Now: lastMoment.Add(time.Second)}, gate.Slower, "has expired"},
	} {
		c.policy.Rules = frozen(t)
		r := gate.Judge(samples(t, c.class, c.name, 100, 1), samples(t, c.class, c.name, c.centre, c.spread), c.policy)
		assert.Equal(t, c.want, r.Cases[0].Verdict, c)
		assert.Contains(t, r.Cases[0].Reason, c.reason)
		assert.Equal(t, c.want == gate.Slower, r.ExitCode() == 1)
	}
}

func TestBounds(t *testing.T) {
	rules, err := parse([]byte("bound = '40%'\n[[margin]]\nbench = 'A'\nbound = '8%'\n[[margin]]\nbench = 'Z'\nmargin = '10%'\nbound = 0.12"), "p")
	require.NoError(t, err)
	for name, want := range map[string][2]float64{"A": {0.05, 0.08}, "Z": {0.1, 0.12}, "C": {0.05, 0.4}} {
		set := samples(t, "server", name, 100, 1)
		c := gate.Judge(set, set, gate.Policy{Rules: rules}).Cases[0]
		assert.InDeltaSlice(t, want[:], []float64{c.Margin, c.Bound}, 1e-12, name)
	}
	_, err = parse([]byte("[[margin]]\nbench = 'A'\nmargin = '10%'\nbound = '5%'"), "p")
	require.ErrorContains(t, err, "p:4: its bound of 5% is below its margin of 10%")
	_, err = parse([]byte("bound = 25"), "p")
	require.ErrorContains(t, err, "write 25% or 2500%")
}

func TestAWaiverCoversNeitherAFailureNorAnAbsence(t *testing.T) {
	before, failed := samples(t, "server", "Sum/n=64", 100, 1), samples(t, "server", "Sum/n=64", 140, 1)
	failed.Cases[0].Failure = "wrong result"
	assert.Equal(t, 1, gate.Judge(before, failed, gate.Policy{Rules: frozen(t)}).ExitCode())
	assert.Equal(t, 3, gate.Judge(before, &result.Set{}, gate.Policy{Rules: frozen(t)}).ExitCode())
}

func TestRulesThatDoNothingAreNoted(t *testing.T) {
	p := gate.Policy{Rules: frozen(t)}
	assert.Empty(t, p.Review([]string{"Sum/n=64"}, "server", []string{"laptop"}))
	assert.Equal(t, []string{`baselines/policy.toml: the margin of 30% for "Sum/n=8" in laptop names a class that has no baseline`}, p.Review([]string{"Sum/n=64"}, "server", nil))
	assert.Equal(t, []string{`baselines/policy.toml: the margin of 30% for "Sum/n=8" in laptop matches no case`}, p.Review([]string{"Sum/n=64"}, "laptop", nil))
	p.Now = time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
	assert.Contains(t, p.Review([]string{"Sum/n=64", "Sum/n=8"}, "laptop", nil)[0], "has expired")
}

func TestBadPolicies(t *testing.T) {
	const waiver = "\n[[waiver]]\nbench = 'A'\n"
	for text, want := range map[string]string{
		"format = 2\nnovelty = 1":                                "has format 2",
		"\nmargins = 1":                                          `p:2: unknown key "margins"`,
		"format = '1'":                                           "p:1: format has to be a whole number",
		waiver + "expire = 2030-01-01":                           `p:4: unknown key "expire"`,
		waiver + "ceiling = '5%'\nexpires = 2030-01-01":          "p:2: a waiver needs a reason",
		waiver + "ceiling = '5%'\nreason = 'r'":                  "needs its last day",
		waiver + "reason = 'r'\nexpires = 'soon'":                "p:5: a waiver needs its last day",
		waiver + "reason = 'r'\nexpires = 2030-01-01T10:00:00":   "p:5: a waiver needs its last day",
		waiver + "reason = 7":                                    "p:4: reason has to be one text",
		waiver + "reason = 'r'\nexpires = 2030-01-01":            "needs a ceiling",
		waiver + "expires = 2030-02-30":                          "p:4: ",
		waiver + "bench = 'B'":                                   "p:4: ",
		"[[margin]]\nmargin = '5%'":                              "p:1: it needs bench",
		"[[margin]]\nbench = '('\nmargin = '5%'":                 "missing closing )",
		"[[margin]]\nmargin = '5%'\nbench = 'GEMM|'":             `p:3: bench is "GEMM|": an empty alternative`,
		"[[margin]]\nbench = ['A', 'B']":                         "p:2: bench has to be one text",
		"[[margin]]\nbench = 'A'\nmargin = 5":                    "write 5% or 500%",
		"[[margin]]\nbench = 'A'\nmargin = 0.5":                  `p:3: margin is "0.5": write 0.5% or 50%`,
		"[[margin]]\nbench = 'A'\nmargin = {a = 1}":              "p:3: margin has to be one slowdown",
		"[[margin]]\nbench = 'A'\nmargin = -0.1":                 "expected a slowdown",
		"[[margin]]\nbench = 'A'\nmargin = nan":                  "expected a slowdown",
		"[[margin]]\nbench = 'A'\nmargin = 5%":                   "p:3: put a percentage in quotes",
		"[[margin]]\nbench = 'A'\nclass = '../x'":                "p:3: class",
		"\n[margin]\nbench = 'A'":                                "p:2: each margin stands under a heading [[margin]]",
		"\nmargin = '5%'":                                        "p:2: each margin stands under a heading [[margin]]",
		"\n[[step]]\ndp = 1":                                     "p:2: the training step stands under one heading",
		"margin = [{bench = 'A', margin = '1%'}, {bench = 'B'}]": "p:1: it needs a margin",
		"\n<<<<<<< HEAD\n":                                       "p:2: a merge conflict",
	} {
		_, err := parse([]byte(text), "p")
		require.ErrorContains(t, err, want, text)
		assert.NotRegexp(t, `policy\.\w+|interface|struct|map\[|int64`, err.Error())
	}
}

func TestARuleThatAnEarlierOneHidesIsRefused(t *testing.T) {
	rule := func(bench, more string) string { return "[[margin]]\nbench = '" + bench + "'\n" + more + "\n" }
	waiver := func(bench, ceiling, year string) string {
		return "[[waiver]]\nbench = '" + bench + "'\nreason = 'r'\nceiling = '" + ceiling + "'\nexpires = " + year + "-01-01\n"
	}
	for text, want := range map[string]string{
		rule(".", "margin = '10%'") + rule("GEMM", "margin = '2%'"):              `p:5: the margin of 2% for "GEMM" is hidden, since the margin of 10% for "." on line 2 matches first`,
		rule("GEMM", "bound = '50%'") + rule("GEMM/native", "bound = '9%'"):      "p:5: the bound of 9%",
		waiver("GEMM", "50%", "2031") + waiver("GEMM/native", "9%", "2030"):      "p:7: the waiver of 9%",
		waiver("GEMM", "50%", "2030") + waiver("GEMM/native", "9%", "2031"):      "",
		rule("GEMM", "margin = '2%'") + rule(".", "margin = '10%'"):              "",
		rule(".", "bound = '50%'") + rule("GEMM", "margin = '2%'"):               "",
		rule(".", "margin = '10%'\nclass = 'a'") + rule("GEMM", "margin = '2%'"): "",
	} {
		_, err := parse([]byte(text), "p")
		if want == "" {
			assert.NoError(t, err, text)
		} else {
			assert.ErrorContains(t, err, want)
		}
	}

	rules, err := parse([]byte(rule("G.MM", "margin = '10%'")+rule("GE.M", "margin = '2%'")+rule("GEMM2/complex", "margin = '1%'")), "p")
	require.NoError(t, err)
	notes := gate.Policy{Rules: rules}.Review([]string{"GEMM/n=1", "GEMM2/dtype=complex64"}, "c", nil)
	require.Len(t, notes, 2)
	assert.Contains(t, notes[0], "matches only cases that an earlier rule takes")
	assert.Contains(t, notes[1], "only a part of a word")
}

func TestAPolicyThatWouldNeverBeReadIsRefused(t *testing.T) {
	for _, name := range []string{"Policy.toml", "policy.TOML", "policy.toml.txt", "h100/policy.toml"} {
		folder := t.TempDir()
		require.NoError(t, os.Mkdir(filepath.Join(folder, "h100"), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, "h100/environment.csv"), nil, 0o600))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
		_, err := Load(folder, "b")
		assert.ErrorContains(t, err, "b/"+name+" would never be read; move its rules to b/policy.toml")
	}
}

func TestKeysInAnyLetterCaseAndADateInQuotes(t *testing.T) {
	rules, err := parse([]byte("[[Waiver]]\nBench = 'A'\nreason = 'r'\nceiling = 0.5\nexpires = '2030-01-31'"), "p")
	require.NoError(t, err)
	assert.Equal(t, `the waiver of 50% for "A" until 2030-01-31 (r)`, rules.Waivers[0].String())
}

func TestTheStep(t *testing.T) {
	const table = "[step]\nlayers = 8\nwidth = 16\nbatch = 32\nhp = 1\npp = 1\nmicrobatches = 1\n"
	const step = "dp=2/hp=1/pp=1/microbatches=1/layers=8/width=16/batch=32/dtype=bfloat16/memory=80"
	rules, err := parse([]byte(table+"dp = 2\nmemory = 80\ndtype = 'bfloat16'"), "p")
	require.NoError(t, err)
	assert.Empty(t, RuleEdits(rules, gate.Rules{Step: step}))
	assert.Equal(t, []string{"adds the training step " + step}, RuleEdits(gate.Rules{}, rules))
	assert.Equal(t, []string{"removes the training step " + step}, RuleEdits(rules, gate.Rules{}))
	assert.Equal(t, []string{"changes the training step from a to " + step}, RuleEdits(gate.Rules{Step: "a"}, rules))
	for more, want := range map[string]string{
		"": "p:1: [step]: dp is absent", "dp = 3": "p:8: [step]: dp=3 does not divide the batch", "dp = 0": `dp is "0"`, "dp = '2'": "p:8: ",
		"tp = 2": `p:8: unknown key "tp"`, "impl = 'native/dp=2'": "dp is absent",
	} {
		_, err := parse([]byte(table+more), "p")
		assert.ErrorContains(t, err, want)
	}
}

func TestAsEditorsSaveIt(t *testing.T) {
	const text = "[[margin]]\r\nbench = 'A'\r\nmargin = '7%'\r\n"
	for content, margins := range map[string]int{"": 0, "\ufeff" + text: 1, "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00": 1} {
		folder := t.TempDir()
		require.NoError(t, os.WriteFile(filepath.Join(folder, File), []byte(content), 0o600))
		rules, err := Load(folder, folder)
		require.NoError(t, err)
		assert.Len(t, rules.Margins, margins)
	}
}

func TestTextReadsBack(t *testing.T) {
	rules := frozen(t)
	text, err := Text(rules.Margins)
	require.NoError(t, err)
	again, err := parse([]byte(text), "p")
	require.NoError(t, err)
	assert.Equal(t, []string{`removes the waiver of 50% for "Sum/n=64" until 2030-01-31 (the new summation is exact)`}, RuleEdits(rules, again))

	again.Waivers, again.Margins = rules.Waivers, []gate.Margin{again.Margins[1], again.Margins[0]}
	assert.Contains(t, RuleEdits(rules, again)[0], "changes the order of the margins")
}
