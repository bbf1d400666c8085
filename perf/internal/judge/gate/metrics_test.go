package gate

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// tenLines reads ten samples with the same values.
func tenLines(t *testing.T, values string) *result.Set {
	t.Helper()
	units := "Unit req/s better=higher\nUnit errors/op better=lower\nUnit celsius better=lower\n"
	set, err := result.Read(strings.NewReader(units+strings.Repeat(fmt.Sprintf("BenchmarkA 1 %s\n", values), 10)), "test")
	require.NoError(t, err)
	return set
}

func TestOtherMetrics(t *testing.T) {
	for _, test := range []struct {
		before, after string
		verdict       Verdict
		reason        string
	}{
		{"100 ns/op 0 allocs/op", "100 ns/op 400 allocs/op", Slower, "allocs/op went from 0 to 400"},
		{"100 ns/op 0 allocs/op", "50 ns/op 1 allocs/op", Slower, "allocs/op went from 0 to 1"},
		{"100 ns/op 100 allocs/op", "100 ns/op 104 allocs/op", Same, ""},
		{"100 ns/op 100 allocs/op", "104 ns/op 109 allocs/op", Slower, "allocs/op went from 100 to 109"},
		{"100 ns/op 400 allocs/op", "100 ns/op 0 allocs/op", Same, ""},
		{"100 ns/op 8 B/op 1 allocs/op", "100 ns/op 64 B/op 1 allocs/op", Slower, "B/op went from 8 to 64"},
		{"100 ns/op 8 B/op 0 allocs/op", "100 ns/op 64 B/op 0 allocs/op", Same, ""},
		{"100 ns/op 9000 req/s", "100 ns/op 4500 req/s", Slower, "req/s went from 9000 to 4500"},
		{"100 ns/op 9000 req/s", "100 ns/op 0 req/s", Slower, "req/s went from 9000 to 0"},
		{"100 ns/op 9000 req/s", "100 ns/op 18000 req/s", Same, ""},
		{"100 ns/op 0 errors/op", "100 ns/op 0.5 errors/op", Slower, "errors/op went from 0 to 0.5"},
		{"100 ns/op 80 MB/s", "200 ns/op 40 MB/s", Slower, ""}, // the rate only restates the time
		{"100 ns/op 5 hits/op", "100 ns/op 50 hits/op", Same, ""},
		{"100 ns/op 40 celsius", "100 ns/op 90 celsius", Same, ""},
	} {
		c := Judge(tenLines(t, test.before), tenLines(t, test.after), Policy{}).Cases[0]
		assert.Equal(t, test.verdict, c.Verdict, "%+v", test)
		assert.Equal(t, test.reason, c.Reason, "%+v", test)
	}
}

func TestThePolicyAndOtherMetrics(t *testing.T) {
	before := tenLines(t, "100 ns/op 10 allocs/op")
	after := tenLines(t, "100 ns/op 15 allocs/op")
	verdict := func(rules Rules) Verdict { return Judge(before, after, Policy{Rules: rules}).Cases[0].Verdict }
	waiver := func(ceiling float64) Rules {
		return Rules{Waivers: []Waiver{{Ceiling: ceiling, Expires: time.Now()}}}
	}
	assert.Equal(t, Same, verdict(Rules{Ignores: []Ignore{{Unit: "allocs/op"}}}))
	assert.Equal(t, Slower, verdict(Rules{Ignores: []Ignore{{Unit: "B/op"}}}))
	assert.Equal(t, Waived, verdict(waiver(0.6)))
	assert.Equal(t, Slower, verdict(waiver(0.4)))
}

func TestAMetricThatTheNewSideLacksIsNamed(t *testing.T) {
	r := Judge(tenLines(t, "100 ns/op 0 allocs/op"), tenLines(t, "100 ns/op"), Policy{})
	assert.Contains(t, r.Notes, "only the old side has allocs/op for some cases, so that was not compared")
}

func TestAMetricThatIsUnreadOrUndecidedDoesNotPass(t *testing.T) {
	before := tenLines(t, "100 ns/op 1000 req/s")
	wavering := tenLines(t, "100 ns/op 300 req/s")
	copy(wavering.Cases[0].Samples, before.Cases[0].Samples[:4])
	for _, after := range []*result.Set{tenLines(t, "100 ns/op"), tenLines(t, "100 ns/op NaN req/s"), wavering} {
		assert.Equal(t, Incomplete, Judge(before, after, Policy{}).Verdict)
	}

	undeclared := tenLines(t, "100 ns/op 500 req/s")
	undeclared.Better = nil
	assert.Equal(t, Regression, Judge(before, undeclared, Policy{}).Verdict)
}
