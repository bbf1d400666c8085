//go:build linux && cgo

package cudadevice

import (
	_ "embed"
	"errors"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/testkit/standin"
)

//go:embed testdata/faults.ptx
var faults string

func use(t *testing.T, settings string) {
	standin.Use(t, settings, "testdata/faults.cu", "testdata/everyday.cu")
}

func standIn(t *testing.T, settings string) *Device {
	use(t, settings)
	d, err := Open("")
	require.NoError(t, err)
	t.Cleanup(func() {
		if err := d.Close(); err != nil {
			assert.Regexp(t, "ILLEGAL_ADDRESS|LAUNCH_FAILED", err)
		}
	})
	return d
}

func TestOnlyAnAbsentGPUIsErrNoGPU(t *testing.T) {
	for settings, absent := range map[string]bool{"init=34": true, "init=100": true, "devices=0": true, "init=803": false, "capability=70": false} {
		use(t, settings)
		_, err := Open("")
		require.Error(t, err, settings)
		assert.Equal(t, absent, errors.Is(err, ErrNoGPU), settings)
	}
}

func TestClass(t *testing.T) {
	for want, g := range map[string]card{
		"nvidia-h100-80gb-hbm3-132sm-80gib":            {name: "NVIDIA H100 80GB HBM3", sms: 132, memory: 85_029_158_912},
		"nvidia-h100-80gb-hbm3-mig-1g.10gb-16sm-10gib": {name: "NVIDIA H100 80GB HBM3 MIG 1g.10gb", sms: 16, memory: 10_468_982_784},
		"tesla-t4-40sm-16gib":                          {name: "Tesla T4", sms: 40, memory: 15_655_829_504},
	} {
		assert.Equal(t, want, g.class())
		g.memory -= 200 << 20 // another driver keeps more for itself
		assert.Equal(t, want, g.class())
	}
}

func TestPTXThatIsTooNewNamesBothVersions(t *testing.T) {
	_, err := standIn(t, "isa=7.8 version=11080").Prepare(cuda.Call{PTX: faults, Name: "half_barrier"})
	assert.Regexp(t, `ISA 8\.0 .* CUDA 11\.8`, err)
}

func TestPrepareChecksACallAgainstThePTX(t *testing.T) {
	d := standIn(t, "")
	var b device.Buffer
	for want, c := range map[string]cuda.Call{
		"no such kernel":                 {PTX: faults, Name: "absent", Blocks: 1, Threads: 1},
		"1 arguments for 3":              {PTX: faults, Name: "neighbours", Blocks: 1, Threads: 1, Args: []any{b}},
		"argument 2 is a float64":        {PTX: faults, Name: "neighbours", Blocks: 1, Threads: 1, Args: []any{b, 1.0, int32(0)}},
		"argument 3 is a int,":           {PTX: faults, Name: "neighbours", Blocks: 1, Threads: 1, Args: []any{b, float32(1), 0}},
		"33 threads; its blocks have 1":  {PTX: faults, Name: "neighbours", Blocks: 1, Threads: 33, Args: []any{b, float32(1), int32(0)}},
		"4294967297 blocks":              {PTX: faults, Name: "half_barrier", Blocks: 1<<32 + 1, Threads: 1},
		"no .version":                    {PTX: "nonsense", Name: "half_barrier", Blocks: 1, Threads: 1},
		"PTX) missing .target directive": {PTX: strings.Replace(faults, ".target", "//", 1), Name: "half_barrier", Blocks: 1, Threads: 1},
	} {
		_, err := d.Prepare(c)
		assert.ErrorContains(t, err, want)
	}
}

func TestTheClockCoversQueuedWork(t *testing.T) {
	d := standIn(t, "slow=2")
	b, err := d.Alloc(100_000)
	require.NoError(t, err)
	require.NoError(t, d.Fill(b, device.Float32, 1)) // queued earlier, so not counted
	timing, err := d.Time(10, func() error { return d.Copy(b.Slice(50_000, 50_000), b.Slice(0, 50_000)) })
	require.NoError(t, err)
	assert.InEpsilon(t, 10*2*100*time.Microsecond, timing.Elapsed, 1e-5)
}

func TestAFaultSurfacesAtTheWait(t *testing.T) {
	d := standIn(t, "fault=builtin_fill")
	b, err := d.Alloc(4)
	require.NoError(t, err)
	_, err = d.Time(1, func() error { return d.Fill(b, device.Float32, 1) })
	require.ErrorContains(t, err, "wait for the GPU")
	require.ErrorContains(t, err, "CUDA_ERROR_ILLEGAL_ADDRESS")
}

func TestCallsWorkFromAnyThread(t *testing.T) {
	d := standIn(t, "")
	for range 20 {
		done := make(chan error)
		go func() {
			runtime.LockOSThread() // never unlocked, so the next goroutine gets a new thread
			_, err := device.Random(d, device.Float32, 1, 1)
			done <- err
		}()
		require.NoError(t, <-done)
	}
}

func TestWhatAMachineLacksIsUnsupported(t *testing.T) {
	for _, settings := range []string{"devices=1", "devices=2 peers=0", "capability=75"} {
		t.Run(settings, func(t *testing.T) {
			d := standIn(t, settings)
			_, err := d.Peer()
			require.ErrorIs(t, err, device.ErrUnsupported)
			blas, err := d.BLAS()
			require.NoError(t, err)
			_, err = blas.Prepare(cuda.GEMM{Type: device.BFloat16, M: 1, N: 1, K: 1, Batch: 1})
			assert.Equal(t, settings == "capability=75", errors.Is(err, device.ErrUnsupported))
			_, err = blas.Prepare(cuda.GEMM{Type: device.Float32, M: 1 << 31, N: 1, K: 1, Batch: 1})
			require.ErrorContains(t, err, "m=2147483648")
		})
	}
}

func TestCeilings(t *testing.T) {
	c, err := standIn(t, "").Ceilings()
	require.NoError(t, err)
	// The stand-in charges 50 us for a launch, and 2 us for each thread.
	assert.InEpsilon(t, 52e-6, c.Launch, 1e-4)
	assert.InEpsilon(t, 2*8*32*64*2048/(50e-6+2048*2e-6), c.Float32, 1e-4)
}

func TestTheStandInExposesAMissingBarrier(t *testing.T) {
	d := standIn(t, "reverse=1")
	for barrier := range int32(2) {
		out, err := d.Alloc(32 * 4)
		require.NoError(t, err)
		launch, err := d.Prepare(cuda.Call{PTX: faults, Name: "neighbours", Blocks: 1, Args: []any{out, float32(7 + barrier), barrier}})
		require.NoError(t, err)
		require.NoError(t, launch())
		got := make([]float64, 32)
		require.NoError(t, device.Floats(d, got, out, device.Float32, 0))
		assert.Equal(t, barrier == 1, slices.Min(got) == float64(7+barrier))
	}
	launch, err := d.Prepare(cuda.Call{PTX: faults, Name: "half_barrier", Blocks: 1, Threads: 2})
	require.NoError(t, err)
	_, err = d.Time(1, launch)
	require.ErrorContains(t, err, "LAUNCH_FAILED")
}

func TestWriteKeepsItsSourceFromTheCollector(t *testing.T) {
	d := standIn(t, "")
	b, err := device.Random(d, device.Float32, 1<<21, 1) // the copy waits behind this fill
	require.NoError(t, err)
	var written atomic.Bool
	defer written.Store(true)
	go func() {
		for !written.Load() {
			runtime.GC()
		}
	}()
	src := &[64]byte{7}
	runtime.SetFinalizer(src, func(reused *[64]byte) { reused[0] = 0 })
	require.NoError(t, d.Write(b, src[:]))
	got := make([]byte, 1)
	require.NoError(t, d.Read(got, b))
	assert.Equal(t, []byte{7}, got)
}

func TestOnlyAWholeBufferIsExported(t *testing.T) {
	d := standIn(t, "ipc=1")
	b, err := d.Alloc(512)
	require.NoError(t, err)
	_, err = d.Export(b)
	require.NoError(t, err)
	_, err = d.Export(b.Slice(256, 256))
	require.ErrorContains(t, err, "not a whole one")
	require.NotErrorIs(t, err, device.ErrUnsupported)
}

func TestA16BitProductAddsUpInFloat32(t *testing.T) {
	const k = 3 << 13 // in bfloat16, 2^14 + 64 is 2^14
	d := standIn(t, "")
	b, err := d.Alloc(2*k + 2)
	require.NoError(t, err)
	ones := b.Slice(0, 2*k)
	sum := b.Slice(2*k, 2)
	require.NoError(t, d.Write(ones, slices.Repeat([]byte{0x80, 0x3f}, k)))
	blas, err := d.BLAS()
	require.NoError(t, err)
	launch, err := blas.Prepare(cuda.GEMM{Type: device.BFloat16, M: 1, N: 1, K: k, Batch: 1, A: ones, B: ones, C: sum})
	require.NoError(t, err)
	require.NoError(t, launch())
	got := make([]float64, 1)
	require.NoError(t, device.Floats(d, got, sum, device.BFloat16, 0))
	assert.Equal(t, []float64{k}, got)
}

func TestAnIntegratedGPUHasTheMemoryThatLinuxCanFree(t *testing.T) {
	available, err := standIn(t, "integrated=1 memory=4096").Available()
	require.NoError(t, err)
	assert.Greater(t, available, int64(4096))
}

func TestTheMainStreamDoesNotWaitForAKernelBesideIt(t *testing.T) {
	d := standIn(t, "crowded=1")
	out := device.NewArray(d, make([]int32, 1000))
	call := cuda.Call{PTX: everyday, Name: "coordinates", Blocks: 1, Threads: 1000, Args: []any{out}}
	launch, err := d.Prepare(call)
	require.NoError(t, err)
	fork, join, err := d.PrepareBeside(call)
	require.NoError(t, err)
	alone, err := d.Time(1, launch)
	require.NoError(t, err)
	together, err := d.Time(1, func() error { return errors.Join(fork(), launch(), join()) })
	require.NoError(t, err)
	assert.InEpsilon(t, alone.Elapsed, together.Elapsed, 0.01)
}
