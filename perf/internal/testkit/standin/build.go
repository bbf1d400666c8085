package standin

import (
	"crypto/sha256"
	"embed"
	"fmt"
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

// A tree is a set of source files: their texts by their names.
type tree map[string]string

// build returns a folder with the stand-in libraries, which can run these .cu files. The driver
// is compiled once, and linked again for each set of kernels.
func build(kernels []string) (string, error) {
	driver, err := driverSources()
	if err != nil {
		return "", err
	}
	modules := tree{"kernel.h": driver["kernel.h"], "nvml.c": driver["nvml.c"]}
	for _, kernel := range kernels {
		if err := modules.addFile(kernel); err != nil {
			return "", err
		}
	}

	// The alignment check stands for the GPU's fault on a misaligned access. The leak
	// checker of gcc 12 crashes on thread-local storage that is allocated lazily.
	compiler := slices.Concat([]string{
		"g++", "-std=c++17", "-O1", "-g1", "-fPIC", "-fno-gnu-unique", "-fno-strict-aliasing",
		"-ftls-model=initial-exec", "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error",
	}, sanitizer)
	compile := slices.Concat(compiler, []string{"-c"}, driver.units())
	objects, err := driver.make(compile)
	if err != nil {
		return "", err
	}

	link := slices.Concat(compiler, []string{"-shared", "-Wl,-Bsymbolic", "-o", "libcuda.so.1"}, modules.units())
	for _, unit := range driver.units() {
		link = append(link, filepath.Join(objects, strings.TrimSuffix(unit, ".cc")+".o"))
	}
	const compileNVML = "gcc -shared -fPIC -Wl,-Bsymbolic nvml.c -o "
	return modules.make(
		link,
		strings.Fields("ln -s libcuda.so.1 libcublas.so.12"),
		strings.Fields("ln -s libcuda.so.1 libnccl.so.2"),
		strings.Fields(compileNVML+"libnvidia-ml.so.1"),
		strings.Fields("mkdir old"),
		strings.Fields(compileNVML+"old/libnvidia-ml.so.1 -DOLD"),
	)
}

// driverSources are the files in src, and the backend's own kernels.
func driverSources() (tree, error) {
	entries, err := sources.ReadDir("src")
	if err != nil {
		return nil, err
	}
	driver := tree{}
	for _, entry := range entries {
		text, err := sources.ReadFile("src/" + entry.Name())
		if err != nil {
			return nil, err
		}
		driver[entry.Name()] = string(text)
	}
	err = driver.addModule("builtin.cu", builtin.Source, builtin.PTX)
	return driver, err
}

// addFile is addModule for a .cu file with its .ptx beside it.
func (t tree) addFile(path string) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	assembly, err := os.ReadFile(strings.TrimSuffix(path, ".cu") + ".ptx")
	if err != nil {
		return err
	}
	return t.addModule(filepath.Base(path), string(source), string(assembly))
}

// addModule adds a CUDA source, and a C++ file that includes it and registers its kernels
// with the driver.
func (t tree) addModule(name, source, assembly string) error {
	module, err := ptx.Parse(assembly)
	if err != nil {
		return err
	}
	unit := fmt.Sprintf("#include \"kernel.h\"\n#include %q\n", name)
	for _, kernel := range slices.Sorted(maps.Keys(module.Entries)) {
		unit += fmt.Sprintf("static bool has_%s = standin::Register(%[1]q, %[1]s);\n", kernel)
	}
	t[name] = source
	t[name+".cc"] = unit
	return nil
}

// units lists the C++ files to compile, in order of their names.
func (t tree) units() []string {
	var units []string
	for _, name := range slices.Sorted(maps.Keys(t)) {
		if strings.HasSuffix(name, ".cc") {
			units = append(units, name)
		}
	}
	return units
}

// make returns a cached folder in which the commands have run on the sources. Packages are
// tested in parallel, so it builds in a temporary folder and then renames that.
func (t tree) make(commands ...[]string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = os.TempDir()
	}
	digest := sha256.Sum256(fmt.Append(nil, commands, t))
	folder := filepath.Join(cache, "kernelgate", "standin", fmt.Sprintf("%.12x", digest))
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
