package bandwidth

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

func TestGridsRowsAreCountedAsGridCountsThem(t *testing.T) {
	for _, backend := range []string{device.CPU, device.CUDA} {
		work := map[string]perf.Work{}
		for _, c := range cases(perf.Target{Backend: backend}) {
			work[c.Name] = c.Work
		}
		for _, bytes := range []int64{786432, 12582912, 63700992, 201326592, 491520000} {
			assert.Equal(t, perf.Work{Flops: bytes / 12, Bytes: bytes, Precision: device.Float64}, work[fmt.Sprint("op=axpy/bytes=", bytes)])
		}
	}
}

func TestParse(t *testing.T) {
	gpu := perf.Target{Backend: device.CUDA}
	for _, listed := range cases(gpu) {
		if listed.Work.Bytes > 0 {
			parsed, err := parse(gpu, listed.Name)
			require.NoError(t, err)
			assert.Equal(t, []any{listed.Name, listed.Work}, []any{parsed.Name, parsed.Work})
		}
	}
	beyond32Bits, err := parse(gpu, "op=copy/bytes=68719476736")
	require.NoError(t, err)
	assert.Equal(t, int64(1<<36), beyond32Bits.Memory)

	for name, want := range map[string]string{
		"op=axpy/bytes=100": "multiple of 24", "op=axpy/bytes=0": "positive", "op=axpy/bytes=99999999999999999984": "below 2^63",
		"op=scale/bytes=16": "expected op=", "op=h2d/bytes=16": "host=", "op=d2d/bytes=16": "needs a GPU",
	} {
		_, err := parse(perf.Target{Backend: device.CPU}, name)
		assert.ErrorContains(t, err, want)
	}
}

func TestOnlyTheCasesThatTimeALaunchSayThatTheyAreLaunchBound(t *testing.T) {
	var bound []string
	for _, c := range cases(perf.Target{Backend: device.CUDA}) {
		if c.LaunchBound {
			bound = append(bound, c.Name)
		}
	}
	assert.Equal(t, []string{"op=launch/bytes=0", "op=roundtrip/bytes=0"}, bound)
}
