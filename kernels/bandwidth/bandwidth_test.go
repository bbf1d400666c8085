//go:build linux && cgo

package bandwidth

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/kernels/internal/kittest"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

func TestOneSmallCase(t *testing.T) {
	s := spec{op: "triad", bytes: 24 * 1025}
	assert.NoError(t, perftest.Conform(perftest.CPU(t, 1), s.asCase()))
}

func TestStreams(t *testing.T) {
	kittest.SkipIfShort(t)
	kittest.SetBypassFrom(t, 20_000)
	perftest.Each(t, func(t *testing.T, d device.Device) {
		for op, st := range streams {
			for _, n := range []int64{1, 2, 31, 32, 513, 1024, 1025, 4099, 30_001} {
				assert.NoError(t, perftest.Conform(d, spec{op: op, bytes: 8 * st.arrays * n}.asCase()))
			}
		}
	}, "bandwidth.cu")
}

func TestCopiesAndLaunches(t *testing.T) {
	kittest.SkipIfShort(t)
	perftest.Each(t, func(t *testing.T, d device.Device) {
		specs := []spec{
			{"h2d", 4104, "pinned"}, {"h2d", 4104, "pageable"}, {"d2h", 4104, "pinned"}, {"d2h", 4104, "pageable"},
			{"d2d", 4112, ""}, {"p2p", 4104, ""}, {op: "launch"}, {op: "roundtrip"},
		}
		if d.Info().Backend == device.CPU {
			specs = nil
		}
		for _, s := range specs {
			err := perftest.Conform(d, s.asCase())
			if s.op == "p2p" && errors.Is(err, device.ErrUnsupported) && t.Name() == "TestCopiesAndLaunches/gpu" {
				t.Log(err)
				continue
			}
			assert.NoError(t, err)
		}
	}, "bandwidth.cu")
}

func TestVerifyNoticesOneWrongElement(t *testing.T) {
	d := perftest.CPU(t, 1)
	const n = 70_001
	z, err := device.Random(d, device.Float64, n, seedX)
	require.NoError(t, err)
	require.NoError(t, streams["copy"].verifyEach(d, z))
	require.NoError(t, d.Fill(z.Slice(8*(n-1), 8), device.Float64, seedZ))
	require.ErrorContains(t, streams["copy"].verifyEach(d, z), fmt.Sprintf("element %d of", n-1))

	// A sum that lacks its last term.
	s := spec{op: "dot", bytes: 16 * n}
	k, err := s.setup(d)
	require.NoError(t, err)
	require.NoError(t, errors.Join(k.Launch(), k.Verify()))
	sum := 0.0
	for i := range int64(n - 1) {
		sum += streams["dot"].term(i)
	}
	require.NoError(t, d.Write(z, littleEndian(sum)))
	require.NoError(t, streams["dot"].verifySum(d, z.Slice(0, 8), n-1))
	require.Error(t, streams["dot"].verifySum(d, z.Slice(0, 8), n))
	require.NoError(t, d.Write(z, littleEndian(math.NaN())))
	require.Error(t, streams["dot"].verifySum(d, z.Slice(0, 8), n-1))
}

func littleEndian(v float64) []byte {
	return binary.LittleEndian.AppendUint64(nil, math.Float64bits(v))
}
