//go:build linux && cgo

package connect

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/dl"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
)

// Examine says what this machine has and lacks, for kernelgate doctor. It makes no
// context on a GPU.
func Examine(t protocol.Target) []protocol.Finding {
	var f findings
	for _, name := range backend.Names() {
		implementations[name].examine(t, &f)
	}
	examineSharedMemory(&f)
	examineHugePages(&f)
	return f
}

type findings []protocol.Finding

func (f *findings) add(topic, format string, args ...any) {
	*f = append(*f, protocol.Finding{Topic: topic, Text: fmt.Sprintf(format, args...)})
}

// addLibrary gives the path of a library. If the library does not load, it gives the
// consequence and the cause.
func (f *findings) addLibrary(topic, consequence string, fileNames ...string) {
	library, err := dl.Open(fileNames...)
	if err != nil {
		f.add(topic, "%s: %v", consequence, err)
		return
	}
	f.add(topic, "%s", library.Path)
}

func examineSharedMemory(f *findings) {
	const enough = 1 << 30
	var fileSystem unix.Statfs_t
	if err := unix.Statfs("/dev/shm", &fileSystem); err != nil || fileSystem.Blocks == 0 {
		return
	}
	size := fileSystem.Blocks * uint64(fileSystem.Bsize)
	if size < enough {
		f.add("/dev/shm", "only %d MiB, in which NCCL and MPI may fail to start; give the container --shm-size 1g", size>>20)
	}
}

func examineHugePages(f *findings) {
	const path = "/sys/kernel/mm/transparent_hugepage/enabled"
	setting, _ := os.ReadFile(path) // without the file there is nothing to advise
	if strings.Contains(string(setting), "[never]") {
		f.add("huge pages", "off, which makes CPU results noisier; write madvise to %s", path)
	}
}
