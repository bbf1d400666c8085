package upgrade

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

func TestTheClockOfAGPUThatIsAllButIdleIsNoConfounder(t *testing.T) {
	at := func(mhz float64, more ...result.Value) *result.Set {
		set := &result.Set{}
		set.Case(result.ID{Name: "A"}).Samples = []result.Sample{{Values: append(more, result.Value{Value: mhz, Unit: result.SMClock})}}
		return set
	}
	_, changed := changedReading(at(1980), at(345), result.SMClock)
	assert.True(t, changed)
	_, changed = changedReading(at(1980, result.HostClock.Value()), at(345, result.HostClock.Value()), result.SMClock)
	assert.False(t, changed)
}
