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

	"github.com/kernelgate/kernelgate/perf/internal/backend/builtin"
	"github.com/kernelgate/kernelgate/perf/internal/backend/ptx"
)

//go:embed src
var sources embed.FS

// A tree has sources by file name.
type tree map[string]string

// build compiles the driver once, and links it with each set of kernels.
func build(kernels []string) (string, error) {
	driver := tree{}
	entries, _ := fs.ReadDir(sources, "src")
	for _, entry := range entries {
		text, _ := sources.ReadFile("src/" + entry.Name())
		driver[entry.Name()] = string(text)
	}
	modules := tree{"kernel.h": driver["kernel.h"], "nvml.c": driver["nvml.c"]}
	if err := driver.add("builtin.cu", builtin.Source, builtin.PTX); err != nil {
		return "", err
	}
	for _, kernel := range kernels {
		source, err := os.ReadFile(kernel)
		if err != nil {
			return "", err
		}
		assembly, err := os.ReadFile(strings.TrimSuffix(kernel, ".cu") + ".ptx")
		if err != nil {
			return "", err
		}
		if err := modules.add(filepath.Base(kernel), string(source), string(assembly)); err != nil {
			return "", err
		}
	}
	// The alignment check stands for the GPU's fault on a misaligned access. The leak
	// checker of gcc 12 crashes on thread-local storage that is allocated lazily.
	compiler := slices.Concat([]string{
		"g++", "-std=c++17", "-O1", "-g1", "-fPIC", "-fno-gnu-unique", "-fno-strict-aliasing",
		"-ftls-model=initial-exec", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error",
	}, sanitizer)
	objects, err := driver.make(slices.Concat(compiler, []string{"-c"}, driver.units()))
	if err != nil {
		return "", err
	}
	link := slices.Concat(compiler, []string{"-shared", "-Wl,-Bsymbolic", "-o", "libcuda.so.1"}, modules.units())
	for _, unit := range driver.units() {
		link = append(link, filepath.Join(objects, strings.TrimSuffix(unit, ".cc")+".o"))
	}
	const nvml = "gcc -shared -fPIC -Wl,-Bsymbolic nvml.c -o "
	return modules.make(link,
		strings.Fields("ln -s libcuda.so.1 libcublas.so.12"), strings.Fields("ln -s libcuda.so.1 libnccl.so.2"),
		strings.Fields(nvml+"libnvidia-ml.so.1"), strings.Fields("mkdir old"), strings.Fields(nvml+"old/libnvidia-ml.so.1 -DOLD"))
}

// add puts a module in, with a unit that registers its kernels.
func (t tree) add(name, source, assembly string) error {
	module, err := ptx.Parse(assembly)
	unit := fmt.Sprintf("#include \"kernel.h\"\n#include %q\n", name)
	for _, kernel := range slices.Sorted(maps.Keys(module.Entries)) {
		unit += fmt.Sprintf("static bool has_%s = standin::Register(%[1]q, %[1]s);\n", kernel)
	}
	t[name], t[name+".cc"] = source, unit
	return err
}

func (t tree) units() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(t)), func(name string) bool { return !strings.HasSuffix(name, ".cc") })
}

// make returns a cached folder in which the commands have run on the sources. It
// builds beside that and renames, as packages are tested in parallel.
func (t tree) make(commands ...[]string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	folder := filepath.Join(cache, "kernelgate", "standin", fmt.Sprintf("%.12x", sha256.Sum256(fmt.Append(nil, commands, t))))
	if _, err := os.Stat(folder); err == nil {
		return folder, nil
	}
	if err := os.MkdirAll(filepath.Dir(folder), 0o755); err != nil {
		return "", err
	}
	work, err := os.MkdirTemp(filepath.Dir(folder), "building")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	for name, text := range t {
		if err := os.WriteFile(filepath.Join(work, name), []byte(text), 0o644); err != nil {
			return "", err
		}
	}
	for _, command := range commands {
		cmd := exec.Command(command[0], command[1:]...)
		cmd.Dir = work
		if output, err := cmd.CombinedOutput(); err != nil {
			return "", fmt.Errorf("%w\n%s", err, output)
		}
	}
	if err := os.Rename(work, folder); err != nil && !os.IsExist(err) {
		return "", err
	}
	return folder, nil
}
