//go:build linux && cgo

package cpudevice

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/device"
)

func TestBadOptionsAreNamed(t *testing.T) {
	_, err := Open(Options{ISA: "mmx"})
	require.ErrorContains(t, err, `"mmx"; choose one of [portable`)
	_, err = Open(Options{Threads: 1 << 20})
	require.ErrorContains(t, err, "1048576 threads")
}

func TestEveryInstructionSetMeasuresItsCeilings(t *testing.T) {
	isas := ISAs()
	if testing.Short() {
		isas = []cpu.ISA{BestISA()}
	}
	for _, isa := range isas {
		d, err := Open(Options{ISA: isa.String()})
		require.NoError(t, err)
		c, err := d.Ceilings()
		require.NoError(t, err)
		assert.Positive(t, min(c.Bandwidth, c.Float32, c.Float64))
		assert.Empty(t, d.mappings)
		require.NoError(t, d.Close())
	}
}

func TestAReleasedBufferIsRefused(t *testing.T) {
	d, err := Open(Options{})
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, d.Close()) })
	b, err := device.Random(d, device.Float32, 4, 1)
	require.NoError(t, err)
	require.NoError(t, d.Release())
	require.ErrorContains(t, d.Read(make([]byte, 4), b), "was released")
}
