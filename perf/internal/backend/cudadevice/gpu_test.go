//go:build linux && cgo

package cudadevice

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/sys/lock"
)

// These tests ask only what holds for any driver, so on a GPU they check the stand-in's
// assumptions too. The bundle selects them by the prefix TestEveryDriver.

var cubins = flag.String("cubins", "", "folder of everyday.fatbin and everyday.sm_NN.cubin, for a machine without NVIDIA's tools")

// onEveryDriver calls test with the stand-in, and with the first GPU if there is one.
func onEveryDriver(t *testing.T, test func(*testing.T, *Device)) {
	t.Run("stand-in", func(t *testing.T) { test(t, standIn(t, "")) })
	t.Run("gpu", func(t *testing.T) {
		d, err := Open("")
		if errors.Is(err, ErrNoGPU) {
			t.Skip(err)
		}
		require.NoError(t, err)
		defer func() { assert.NoError(t, d.Close()) }()
		release, err := lock.Acquire(t.Context(), d.Info().ID, func(string) {})
		require.NoError(t, err)
		defer release()
		test(t, d)
	})
}

// checkCoordinates launches a module's kernel on a grid and a block of three dimensions.
func checkCoordinates(t *testing.T, d *Device, module string) {
	l := cuda.Launch{Module: module, Name: "coordinates", Grid: cuda.Dim3{3, 1, 2}, Block: cuda.Dim3{2, 4, 5}}
	threads := digits(l.Block)
	var want []int32
	for _, block := range digits(l.Grid) {
		for _, thread := range threads {
			want = append(want, 1000*block+thread)
		}
	}
	out := device.NewArray(d, make([]int32, len(want)))
	l.Args = []any{out}
	require.NoError(t, runOnce(d, l))
	require.NoError(t, out.Check(want, 0, 0))
}

func TestEveryDriverLaunchesFromPTX(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, d *Device) {
		checkCoordinates(t, d, everyday)

		const n = 60 << 10 / 4 // a kernel has to ask for more than 48 KiB, and a T4 has 64
		values := device.Values[float32](n, 1)
		data := device.NewArray(d, values)
		slices.Reverse(values)
		require.NoError(t, runOnce(d, mirror(data, n, 4*n)))
		require.NoError(t, data.Check(values, 0, 0))
		require.ErrorIs(t, runOnce(d, mirror(data, n, 1<<20)), device.ErrUnsupported)
	})
}

// machineCode returns a cubin and a fatbin of everyday.ptx that run on d.
func machineCode(t *testing.T, d *Device) (cubin, fatbin string) {
	if *cubins == "" {
		if d.card.major != 9 {
			t.Skip("the cubin is for sm_90; give -cubins")
		}
		return assemble(t)
	}
	read := func(pattern string) string {
		paths, err := filepath.Glob(filepath.Join(*cubins, pattern))
		require.NoError(t, err)
		if len(paths) == 0 {
			t.Skipf("%s has no %s", *cubins, pattern)
		}
		contents, err := os.ReadFile(paths[0])
		require.NoError(t, err)
		return string(contents)
	}
	return read(fmt.Sprintf("everyday.sm_%d?.cubin", d.card.major)), read("everyday.fatbin")
}

func TestEveryDriverLaunchesFromMachineCode(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, d *Device) {
		cubin, fatbin := machineCode(t, d)
		for _, module := range []string{cubin, fatbin} {
			checkCoordinates(t, d, module)
			l := cuda.Launch{Module: module, Name: "absent", Grid: cuda.Dim3{1}, Block: cuda.Dim3{1}}
			require.ErrorContains(t, runOnce(d, l), "the module has no such kernel")
			if d.link.recent.cuFuncGetParamInfo != nil {
				l.Name = "mirror"
				require.ErrorContains(t, runOnce(d, l), "0 arguments for 2 parameters")
			}
		}
	})
}

func TestEveryDriverWatchesHostFunctions(t *testing.T) {
	onEveryDriver(t, func(t *testing.T, d *Device) {
		onOwn := onStream(t, d, true)
		onDefault := onStream(t, d, false)
		_, err := timeHost(t, d, onDefault)
		assert.ErrorIs(t, err, errDefaultStream, "a launch on the default stream")
		_, err = timeHost(t, d, d.waitForAllStreams)
		assert.ErrorIs(t, err, errDefaultStream, "a wait for the device")
		assert.NoError(t, d.RunHost(func(unsafe.Pointer) error { return onDefault() }))

		elapsed, err := timeHost(t, d, func() error { return errors.Join(onOwn(), d.Wait()) })
		require.NoError(t, err, "a launch on its own stream, and a wait for that")
		assert.Positive(t, elapsed)
	})
}
