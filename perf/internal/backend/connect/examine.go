//go:build linux && cgo

package connect

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/dl"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
	"github.com/kernelgate/kernelgate/perf/internal/backend/mpi"
	"github.com/kernelgate/kernelgate/perf/internal/backend/nccl"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

// Examine says what this machine has and lacks. It makes no context on a GPU.
func Examine(t protocol.Target) []protocol.Finding {
	var findings []protocol.Finding
	say := func(topic, format string, args ...any) {
		findings = append(findings, protocol.Finding{Topic: topic, Text: fmt.Sprintf(format, args...)})
	}
	library := func(topic, without string, names ...string) {
		if l, err := dl.Open(names...); err != nil {
			say(topic, "%s: %v", without, err)
		} else {
			say(topic, "%s", l.Path)
		}
	}
	switch gpus, err := cudadevice.Identify(t.Device); {
	case errors.Is(err, cudadevice.ErrNoGPU):
		say("GPU", "%v", err)
		say("", "the kernels run on the CPU; for a GPU, install a driver for CUDA 12.0 or newer, and give a container --gpus all")
	case err != nil:
		say("GPU", "unusable: %v", err)
	default:
		say("GPU", "%s, %s", gpus[0].Name, gpus[0].ID)
		if len(gpus) == 1 {
			say("peer", "none, so op=p2p and the cases of several ranks are skipped")
		} else {
			say("peer", "%s, %s", gpus[1].Name, gpus[1].ID)
		}
		library("cuBLAS", "impl=cublas is skipped", "libcublas.so.13", "libcublas.so.12")
		library("NCCL", "the cases of several ranks are skipped", nccl.Library)
		library("NVML", "there is no telemetry", "libnvidia-ml.so.1")
	}
	library("Open MPI", "its mpirun cannot start ranks", mpi.Libraries["openmpi"]...)
	library("MPICH", "its mpirun cannot start ranks", mpi.Libraries["mpich"]...)
	library("OpenBLAS", "impl=openblas, which is only for comparison, is skipped", "libopenblas.so.0")
	if cores := machine.Cores(); cores < runtime.NumCPU() {
		say("cores", "%d of %d, within the container's quota; --threads chooses another number", cores, runtime.NumCPU())
	}
	const enoughShared = 1 << 30
	var shared unix.Statfs_t
	if unix.Statfs("/dev/shm", &shared) == nil && shared.Blocks > 0 && shared.Blocks*uint64(shared.Bsize) < enoughShared {
		say("/dev/shm", "only %d MiB, in which NCCL and MPI may fail to start; give the container --shm-size 1g", shared.Blocks*uint64(shared.Bsize)>>20)
	}
	const hugePages = "/sys/kernel/mm/transparent_hugepage/enabled"
	if setting, _ := os.ReadFile(hugePages); strings.Contains(string(setting), "[never]") {
		say("huge pages", "off, which makes CPU results noisier; write madvise to %s", hugePages)
	}
	return findings
}
