//go:build linux && cgo

package sensors

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

func TestEachOtherProcessIsCountedOnce(t *testing.T) {
	standin.Use(t, "")
	t.Setenv("KERNELGATE_STANDIN_CONTEXT", "1")
	gpus, err := All()
	require.NoError(t, err)
	for settings, want := range map[string]float64{
		"":                          0,
		"graphics=2":                2,
		"others=2 graphics=3":       3,
		"mps=0":                     0,
		"mps=2":                     2,
		"mps=2 others=1 graphics=2": 4,
	} {
		t.Setenv("KERNELGATE_STANDIN", settings)
		values := NewObserver(gpus[0].Sensor).During(func() float64 { return 1 })
		assert.InDelta(t, want, values[result.OtherProcesses], 0, settings)
	}
}
