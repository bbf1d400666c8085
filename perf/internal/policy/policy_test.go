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

	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/result"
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
	require.ErrorContains(t, err, "p:1: its bound of 5% is below its margin of 10%")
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
		waiver + "expire = 2030-01-01":                           `p:4: unknown key "waiver.expire"`,
		waiver + "ceiling = '5%'\nexpires = 2030-01-01":          "p:2: a waiver needs a reason",
		waiver + "ceiling = '5%'\nreason = 'r'":                  "needs its last day",
		waiver + "reason = 'r'\nexpires = 2030-01-01":            "needs a ceiling",
		waiver + "expires = 2030-02-30":                          "p:4: ",
		"[[margin]]\nmargin = '5%'":                              "p:1: it needs bench",
		"[[margin]]\nbench = '('\nmargin = '5%'":                 "missing closing )",
		"[[margin]]\nbench = 'A'\nmargin = 5":                    "write 5% or 500%",
		"[[margin]]\nbench = 'A'\nmargin = -0.1":                 "expected a slowdown",
		"[[margin]]\nbench = 'A'\nmargin = nan":                  "expected a slowdown",
		"[[margin]]\nbench = 'A'\nmargin = 5%":                   "p:3: ",
		"[[margin]]\nbench = 'A'\nclass = '../x'":                "use letters",
		"margin = [{bench = 'A', margin = '1%'}, {bench = 'B'}]": "p: margin 2: it needs a margin",
		"\n<<<<<<< HEAD\n":                                       "p:2: a merge conflict",
	} {
		_, err := parse([]byte(text), "p")
		assert.ErrorContains(t, err, want, text)
	}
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
		"": "p: [step]: dp is absent", "dp = 3": "dp=3 does not divide the batch", "dp = 0": `dp is "0"`, "dp = '2'": "p:8: ",
		"tp = 2": `p:8: unknown key "step.tp"`, "impl = 'native/dp=2'": "dp is absent",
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
