//go:build linux && cgo

package cudadevice

import (
	"errors"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

func fill(d *Device) error {
	_, err := device.Random(d, device.Float32, 1, 1)
	return err
}

// multiply queues a product of one element.
func multiply(d *Device) error {
	blas, err := d.BLAS()
	if err != nil {
		return err
	}
	b, err := d.Alloc(12)
	if err != nil {
		return err
	}
	launch, err := blas.Prepare(cuda.GEMM{Type: device.Float32, M: 1, N: 1, K: 1, Batch: 1, A: b.Slice(0, 4), B: b.Slice(4, 4), C: b.Slice(8, 4)})
	if err != nil {
		return err
	}
	return launch()
}

func TestAFullGPUIsNamedWithItsRemedy(t *testing.T) {
	for settings, do := range map[string]func(*Device) error{
		"memory=64 taken=64":            fill,
		"full=builtin_fill":             fill,
		"full=cublasGemmEx":             multiply,
		"full=cublasCreate memory=4096": multiply,
	} {
		t.Run(settings, func(t *testing.T) {
			err := do(standIn(t, settings))
			require.ErrorIs(t, err, device.ErrOutOfMemory)
			require.ErrorContains(t, err, "the GPU is out of memory; end the other processes")
		})
	}
}

func TestCuBLASThatCannotStartOnAnEmptyGPUIsAFailure(t *testing.T) {
	err := multiply(standIn(t, "full=cublasCreate"))
	require.NotErrorIs(t, err, device.ErrOutOfMemory)
	require.ErrorContains(t, err, "newer than the driver")
}

func TestAFullHostIsNotBlamedOnTheGPU(t *testing.T) {
	d := standIn(t, "full=cuMemAllocHost")
	for _, pinned := range []bool{false, true} {
		_, err := d.AllocHost(1<<62, pinned)
		require.ErrorIs(t, err, device.ErrOutOfMemory)
		require.ErrorContains(t, err, "the host is out of memory")
	}
}

func TestALostGPUIsNamedWithItsRemedy(t *testing.T) {
	use(t, "fault=builtin_fill gone="+filepath.Join(t.TempDir(), "gone"))
	d, err := Open("")
	require.NoError(t, err)
	blas, err := d.BLAS()
	require.NoError(t, err)
	product, err := blas.Prepare(cuda.GEMM{Type: device.Float32, M: 1, N: 1, K: 1, Batch: 1})
	require.NoError(t, err)
	require.NoError(t, fill(d))
	for _, err := range []error{d.Wait(), product(), d.Release(), d.Close()} {
		require.Error(t, err)
		assert.Regexp(t, `LAUNCH_FAILED.* the GPU may be lost: .* reset it`, err)
		assert.Equal(t, 1, strings.Count(err.Error(), "LAUNCH_FAILED"), err)
	}
	_, err = Open("")
	require.NotErrorIs(t, err, ErrNoGPU)
	assert.Regexp(t, `CUDA_ERROR_UNKNOWN.* the GPU may be lost`, err)
}

func TestADriverThatCannotStartIsNamedWithItsRemedy(t *testing.T) {
	for status, remedy := range map[string]string{"802": "nvidia-fabricmanager", "803": "reboot", "804": "cuda-compat"} {
		use(t, "init="+status)
		_, err := Open("")
		require.ErrorContains(t, err, remedy)
	}
}

func TestAPeerThatRefusesIsUnsupported(t *testing.T) {
	for status, unsupported := range map[string]bool{"711": true, "205": true, "400": true, "999": false} {
		t.Run(status, func(t *testing.T) {
			d := standIn(t, "devices=2 reach="+status)
			_, peerErr := d.Peer()
			_, _, importErr := d.Import([64]byte{}, 4)
			for _, err := range []error{peerErr, importErr} {
				require.Error(t, err)
				assert.Equal(t, unsupported, errors.Is(err, device.ErrUnsupported), err)
			}
		})
	}
}
