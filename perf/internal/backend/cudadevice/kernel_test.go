//go:build linux && cgo

package cudadevice

import (
	_ "embed"
	"math"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

//go:embed testdata/everyday.ptx
var everyday string

// runOnce launches a kernel of everyday.cu, and waits for it.
func runOnce(d *Device, l cuda.Launch) error {
	if l.Module == "" {
		l.Module = everyday
	}
	launch, err := d.PrepareLaunch(l)
	if err != nil {
		return err
	}
	_, err = d.Time(1, launch)
	return err
}

func inEachOrder(t *testing.T, test func(*testing.T, *Device)) {
	for _, settings := range []string{"reverse=0", "reverse=1"} {
		t.Run(settings, func(t *testing.T) { test(t, standIn(t, settings)) })
	}
}

// digits lists every place in a grid or a block as the number zyx, with x changing fastest.
func digits(size cuda.Dim3) (places []int32) {
	for z := range size[2] {
		for y := range size[1] {
			for x := range size[0] {
				places = append(places, int32(100*z+10*y+x))
			}
		}
	}
	return places
}

func TestAGridAndABlockHaveThreeDimensions(t *testing.T) {
	grid := cuda.Dim3{2, 3, 4}
	block := cuda.Dim3{5, 6, 7}
	var want []int32
	for _, b := range digits(grid) {
		for _, thread := range digits(block) {
			want = append(want, 1000*b+thread)
		}
	}
	inEachOrder(t, func(t *testing.T, d *Device) {
		out := device.NewArray(d, make([]int32, len(want)))
		launch, err := d.PrepareLaunch(cuda.Launch{Module: everyday, Name: "coordinates", Grid: grid, Block: block, Args: []any{out}})
		require.NoError(t, err)
		timing, err := d.Time(1, launch)
		require.NoError(t, err)
		require.NoError(t, out.Check(want, 0, 0))
		assert.InEpsilon(t, time.Duration(50+2*len(want))*time.Microsecond, timing.Elapsed, 1e-4, "the clock counts every thread")
	})
}

func TestALaunchOutsideCUDAsLimitsIsRefused(t *testing.T) {
	d := standIn(t, "")
	one := cuda.Dim3{1}
	for want, l := range map[string]cuda.Launch{
		"0 blocks along x":                  {Block: one},
		"65536 blocks along y":              {Grid: cuda.Dim3{1, 65536}, Block: one},
		"-1 blocks along z":                 {Grid: cuda.Dim3{1, 1, -1}, Block: one},
		"65 threads along z":                {Grid: one, Block: cuda.Dim3{1, 1, 65}},
		"2048 threads; its blocks have 1":   {Grid: one, Block: cuda.Dim3{32, 32, 2}},
		"-4 bytes of shared memory":         {Grid: one, Block: one, SharedBytes: -4},
		"needs 4294967296 bytes of dynamic": {Grid: one, Block: one, SharedBytes: 1 << 32},
	} {
		l.Name = "split_warp"
		assert.ErrorContains(t, runOnce(d, l), want)
	}
}

func TestAnArrayThatDidNotFitFailsItsKernel(t *testing.T) {
	d := standIn(t, "memory=64")
	out := device.NewArray(d, make([]int32, 17))
	_, err := d.Prepare(cuda.Call{PTX: everyday, Name: "coordinates", Blocks: 1, Threads: 1, Args: []any{out}})
	require.ErrorIs(t, err, device.ErrOutOfMemory)
	require.ErrorIs(t, out.Check([]int32{0}, 0, 0), device.ErrOutOfMemory)
}

func mirror(data device.Array[float32], n, sharedBytes int64) cuda.Launch {
	return cuda.Launch{Module: everyday, Name: "mirror", Grid: cuda.Dim3{1}, Block: cuda.Dim3{64}, SharedBytes: sharedBytes, Args: []any{data, int32(n)}}
}

func TestDynamicSharedMemory(t *testing.T) {
	const static = 1024
	const most = (227<<10 - static) / 4
	d := standIn(t, "shared=1024")
	// Each launch is prepared before any runs, so a later one must not lower the limit.
	var checks []func()
	for _, n := range []int64{100, 48 << 10 / 4, most, 64 << 10 / 4} {
		values := device.Values[float32](n, 1)
		data := device.NewArray(d, values)
		slices.Reverse(values)
		launch, err := d.PrepareLaunch(mirror(data, n, 4*n))
		require.NoError(t, err)
		checks = append(checks, func() {
			require.NoError(t, launch())
			require.NoError(t, data.Check(values, 0, 0))
		})
	}
	for _, check := range checks {
		check()
	}

	data := device.NewArray(d, make([]float32, 100))
	require.ErrorIs(t, runOnce(d, mirror(data, 100, 4*most+1)), device.ErrUnsupported)
	require.ErrorContains(t, runOnce(d, mirror(data, 100, 4*99)), "ILLEGAL_ADDRESS")
}

func TestTheStandInExposesAMissingBarrierBetweenReductions(t *testing.T) {
	const n = 128
	x := device.Values[float32](n, 1)
	var sum float64
	for _, v := range x {
		sum += math.Exp(float64(v))
	}
	var want []float32
	for _, v := range x {
		want = append(want, float32(math.Exp(float64(v))/sum))
	}
	inEachOrder(t, func(t *testing.T, d *Device) {
		for barrier := range int32(2) {
			y := device.NewArray(d, make([]float32, n))
			args := []any{y, device.NewArray(d, x), barrier}
			require.NoError(t, runOnce(d, cuda.Launch{Name: "softmax", Grid: cuda.Dim3{1}, Block: cuda.Dim3{n}, Args: args}))
			err := y.Check(want, 1e-5, 0)
			assert.Equal(t, barrier == 1, err == nil, "%v", err)
		}
	})
}

func TestTheStandInHasAtomics(t *testing.T) {
	inEachOrder(t, func(t *testing.T, d *Device) {
		out := device.NewArray(d, []uint32{0, 100, 0, 99, 0, 0xff, 0, 0, 0, 0, 0})
		require.NoError(t, runOnce(d, cuda.Launch{Name: "_Z5tallyPj", Grid: cuda.Dim3{2}, Block: cuda.Dim3{32}, Args: []any{out}}))
		require.NoError(t, out.Check([]uint32{63 * 32, 36, 63, 5, 0xff, 0xf0, 64, 4, 6, 7, 1}, 0, 0))
	})
}

func TestTheStandInHasShufflesAndVotes(t *testing.T) {
	choose := func(condition bool, yes, no int32) int32 {
		if condition {
			return yes
		}
		return no
	}
	want := make([]int32, 8*32)
	for lane := range int32(32) {
		column := []int32{
			lane/8*8 + 1,
			choose(lane%16 >= 3, lane-3, lane),
			choose(lane%16 < 13, lane+3, lane),
			lane &^ 8, // a group may read an earlier group, but not a later one
			8,
			2,
			5,
			choose(lane < 8, 7, 31),
		}
		for row, value := range column {
			want[32*row+int(lane)] = value
		}
	}
	inEachOrder(t, func(t *testing.T, d *Device) {
		out := device.NewArray(d, make([]int32, len(want)))
		require.NoError(t, runOnce(d, cuda.Launch{Name: "lanes", Grid: cuda.Dim3{1}, Block: cuda.Dim3{8, 4}, Args: []any{out}}))
		require.NoError(t, out.Check(want, 0, 0))

		require.NoError(t, runOnce(d, cuda.Launch{Name: "split_warp", Grid: cuda.Dim3{1}, Block: cuda.Dim3{16}}), "lanes that do not exist are not awaited")
		require.ErrorContains(t, runOnce(d, cuda.Launch{Name: "split_warp", Grid: cuda.Dim3{1}, Block: cuda.Dim3{32}}), "LAUNCH_FAILED")
	})
}
