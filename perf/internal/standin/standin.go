// Package standin builds a strict imitation of libcuda, cuBLAS, NCCL and NVML
// for tests. It runs .cu files on the host, and its times mean nothing.
//
// KERNELGATE_STANDIN holds its settings, as key=value separated by spaces:
//
//	devices=N     how many there are; first=N is the first one's physical number
//	peers=0       they cannot reach each other
//	ipc=1         other processes can map their memory, which -asan then cannot watch
//	memory=BYTES  the size of each; taken=BYTES of it look free and are not
//	capability=N  the compute capability, such as 75
//	version=N     the driver's CUDA version, such as 12020
//	nccl=N        NCCL's, such as 22105; below 0 it fails to start
//	isa=X.Y       the newest PTX that loads
//	init=STATUS   what cuInit returns
//	backward=1    CUDA counts the devices in the opposite order to NVML
//	mig=1         each device is a MIG instance
//	registers=N   what the JIT gives every kernel
//	reverse=1     threads run last to first, which exposes a missing barrier
//	slow=FACTOR   scales the clock
//	print=1       cuInit writes to standard output
//	hang=KERNEL   it never ends; fault= gives a sticky error, drop= does nothing
//	only=N        those three, which also take an NCCL function, and slow= affect device N alone
//
// NVML has these too, and only= limits all but the first:
//
//	nvml=STATUS    what its start returns; refuse=STATUS is what readings do
//	clock=MHZ      the SM clock; events=BITS are the reasons for it
//	others=N       further processes; busy=PERCENT is the utilisation
//	errors=1       ECC errors keep coming
//	limit=WATTS    and celsius=, lanes=, vbios=, ecc=, persistence=
//
// The subfolder "old" has an NVML that lacks newer functions.
package standin

import (
	"crypto/sha256"
	"embed"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kernelgate/kernelgate/perf/internal/builtin"
	"github.com/kernelgate/kernelgate/perf/internal/ptx"
)

//go:embed src
var sources embed.FS

// Use makes the stand-in the driver of this test and of the processes that it
// starts. Each of kernels is a .cu file with its .ptx beside it. Without g++ or
// those files the test is skipped.
func Use(t *testing.T, settings string, kernels ...string) {
	t.Helper()
	t.Setenv("KERNELGATE_LIBRARY_PATH", Folder(t, kernels...))
	t.Setenv("KERNELGATE_STANDIN", settings)
	t.Setenv("KERNELGATE_DEVICE", "")
}

// Folder builds the stand-in, or finds an earlier build, and returns its folder.
func Folder(t *testing.T, kernels ...string) string {
	t.Helper()
	if _, err := exec.LookPath("g++"); err != nil {
		t.Skip("the stand-in driver needs g++")
	}
	for _, kernel := range kernels {
		if _, err := os.Stat(kernel); err != nil {
			t.Skipf("the stand-in driver needs the source tree: %v", err)
		}
	}
	folder, err := build(kernels)
	if err != nil {
		t.Fatalf("build the stand-in driver: %v", err)
	}
	return folder
}

func build(kernels []string) (string, error) {
	files, err := gather(kernels)
	if err != nil {
		return "", err
	}
	// The alignment check stands for the GPU's fault on a misaligned access. The leak
	// checker of gcc 12 crashes on thread-local storage that is allocated lazily.
	args := []string{
		"-std=c++17", "-O1", "-g1", "-shared", "-fPIC", "-Wl,-Bsymbolic", "-fno-gnu-unique", "-fno-strict-aliasing",
		"-ftls-model=initial-exec", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-o", "libcuda.so.1",
	}
	args = append(args, sanitizer...)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if strings.HasSuffix(name, ".cc") {
			args = append(args, name)
		}
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	folder := filepath.Join(cache, "kernelgate", "standin", fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, args, files))))
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	return folder, compile(folder, files, args)
}

// gather returns the sources by file name, with a unit that registers the
// kernels of each module.
func gather(kernels []string) (map[string]string, error) {
	files := map[string]string{}
	entries, _ := fs.ReadDir(sources, "src")
	for _, entry := range entries {
		text, _ := sources.ReadFile("src/" + entry.Name())
		files[entry.Name()] = string(text)
	}
	add := func(name, source, assembly string) error {
		module, err := ptx.Parse(assembly)
		unit := fmt.Sprintf("#include \"kernel.h\"\n#include %q\n", name)
		for _, kernel := range slices.Sorted(maps.Keys(module.Entries)) {
			unit += fmt.Sprintf("static bool has_%s = standin::Register(%[1]q, %[1]s);\n", kernel)
		}
		files[name], files[name+".cc"] = source, unit
		return err
	}
	for _, kernel := range kernels {
		source, err := os.ReadFile(kernel)
		if err != nil {
			return nil, err
		}
		assembly, err := os.ReadFile(strings.TrimSuffix(kernel, ".cu") + ".ptx")
		if err != nil {
			return nil, err
		}
		if err := add(filepath.Base(kernel), string(source), string(assembly)); err != nil {
			return nil, err
		}
	}
	return files, add("builtin.cu", builtin.Source, builtin.PTX)
}

// compile builds beside folder and renames, as packages are tested in parallel.
func compile(folder string, files map[string]string, args []string) error {
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil {
		return err
	}
	work, err := os.MkdirTemp(filepath.Dir(folder), "building")
	if err != nil {
		return err
	}
	defer os.RemoveAll(work)
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(work, name), []byte(text), 0o644); err != nil {
			return err
		}
	}
	if err := os.Mkdir(filepath.Join(work, "old"), 0o755); err != nil {
		return err
	}
	nvml := []string{"gcc", "-shared", "-fPIC", "-Wl,-Bsymbolic", "nvml.c", "-o"}
	for _, command := range [][]string{
		append([]string{"g++"}, args...),
		slices.Concat(nvml, []string{"libnvidia-ml.so.1"}),
		slices.Concat(nvml, []string{"old/libnvidia-ml.so.1", "-DOLD"}),
	} {
		compiler := exec.Command(command[0], command[1:]...)
		compiler.Dir = work
		if output, err := compiler.CombinedOutput(); err != nil {
			return fmt.Errorf("%w\n%s", err, output)
		}
	}
	for _, alias := range []string{"libcublas.so.12", "libnccl.so.2"} {
		if err := os.Symlink("libcuda.so.1", filepath.Join(work, alias)); err != nil {
			return err
		}
	}
	if err := os.Rename(work, folder); err != nil && !os.IsExist(err) {
		return err
	}
	return nil
}
