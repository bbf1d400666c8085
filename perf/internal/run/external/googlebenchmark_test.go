package external

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

func TestAFilterSelectsACaseByTheToolsOwnName(t *testing.T) {
	settings := googleBenchmarkSettings([]result.ID{{Name: "BM_sort<int,_long>/8"}, {Name: "BM_shift/-1_"}})
	filter := regexp.MustCompile(strings.TrimPrefix(settings[len(settings)-1], "BENCHMARK_FILTER="))
	assert.Regexp(t, filter, "BM_sort<int, long>/8")
	assert.Regexp(t, filter, "BM_shift/-1")
	assert.NotRegexp(t, filter, "BM_sort<int, long>/80")
}
