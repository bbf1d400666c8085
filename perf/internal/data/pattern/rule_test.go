package pattern

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func rule(t *testing.T, text string) Rule {
	r, err := ParseRule(text)
	require.NoError(t, err)
	return r
}

func TestARuleMatchesWholeWords(t *testing.T) {
	names := strings.Fields(`Scale/n=1024 Scale/n=10240 Scale/n=1024/inplace=true ScaleUp/n=1024 Cast/to=float16 Cast/to=bfloat16 F/x(1) F/x1`)
	for text, want := range map[string]string{
		"Scale/n=1024":             "Scale/n=1024",
		"BenchmarkScale/n=1024-16": "Scale/n=1024",
		"F/x(1)":                   "F/x(1)",
		"Scale/1024":               "Scale/n=1024 Scale/n=1024/inplace=true",
		"Scale/n=(1024|2048)":      "Scale/n=1024 Scale/n=1024/inplace=true",
		"Scale//true":              "Scale/n=1024/inplace=true",
		"Scale":                    "Scale/n=1024 Scale/n=10240 Scale/n=1024/inplace=true",
		"Scale.*/n=1024|Cast/bf.*": "Scale/n=1024 Scale/n=1024/inplace=true ScaleUp/n=1024 Cast/to=bfloat16",
		"Cast/float16":             "Cast/to=float16",
		"Cast/float16$":            "Cast/to=float16 Cast/to=bfloat16",
		"Cas":                      "",
		".":                        strings.Join(names, " "),
	} {
		r := rule(t, text).Among(names)
		matched := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !r.Match(name) })
		assert.Equal(t, want, strings.Join(matched, " "), text)
	}
	assert.False(t, rule(t, "Scale/n=1024").Match("Scale/n=10240"), "nor where that case is absent")
}

func TestRulesThatMatchMoreThanTheySeemToAreRefused(t *testing.T) {
	for _, text := range []string{"GEMM|", "|GEMM", "GEMM||Dslash", "GEMM|/", "GEMM | Dslash", "("} {
		_, err := ParseRule(text)
		assert.Error(t, err, text)
	}
}

func TestOneRuleCoversAnother(t *testing.T) {
	for _, c := range []struct {
		wide, narrow string
		want         bool
	}{
		{".", "GEMM/native", true},
		{"GEMM|Dslash", "Dslash//float32", true},
		{"GEMM/native", "GEMM/impl=native/float32", true},
		{"GEMM/impl=native", "GEMM/native", true},
		{"G.*", "GEMM", true},
		{"GEMM/native", "GEMM", false},
		{"GEMM", "GEMM|Dslash", false},
		{"Scale/n=1024", "Scale/n=10240", false},
		{"GEMM/native", "GEMM//float32", false},
	} {
		assert.Equal(t, c.want, rule(t, c.wide).Covers(rule(t, c.narrow)), c)
	}
}
