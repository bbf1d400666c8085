package standin

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/backend/ptx"
	"github.com/kernelgate/kernelgate/perf/internal/run/sources"
)

// addFile adds a CUDA source and the headers that it includes, in a folder of their own.
func (t tree) addFile(path string) error {
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	files := sources.WithIncluded(path)
	root := commonFolder(slices.Collect(maps.Keys(files)))
	folder := fmt.Sprint("module", len(t.units()))
	inTree := func(file string) string { return filepath.Join(folder, strings.TrimPrefix(file, root)) }
	var kernels []string
	for file, text := range files {
		t[inTree(file)] = forHost(string(text))
		kernels = append(kernels, kernelsInSource(string(text))...)
	}
	// The PTX is the better witness, since it has the kernels that macros define, and lacks
	// those that #if leaves out. But it has only the mangled names of C++ kernels.
	if assembly, err := os.ReadFile(ptxBeside(path)); err == nil {
		declared, err := kernelsInPTX(string(assembly))
		if err != nil {
			return err
		}
		kernels = slices.DeleteFunc(kernels, func(name string) bool { return !hasMangled(declared, name) })
		kernels = append(kernels, slices.DeleteFunc(declared, isMangled)...)
	}
	t.addUnit(inTree(path), kernels)
	return nil
}

// addUnit adds a C++ file that includes a CUDA source, and registers its kernels with the driver.
func (t tree) addUnit(source string, kernels []string) {
	unit := fmt.Sprintf("#include \"cuda_runtime.h\"\n#include %q\n", source)
	for _, kernel := range slices.Compact(slices.Sorted(slices.Values(kernels))) {
		unit += fmt.Sprintf("static bool has_%s = standin::Register(%[1]q, %[1]s);\n", kernel)
	}
	t[source+".cc"] = unit
}

// ptxBeside is where the PTX of a source is, if it has any.
func ptxBeside(source string) string { return strings.TrimSuffix(source, ".cu") + ".ptx" }

// commonFolder is the deepest folder that holds all of the files, whose paths are absolute.
func commonFolder(files []string) string {
	if len(files) == 0 {
		return ""
	}
	folder := filepath.Dir(files[0])
	for _, file := range files {
		for folder != "/" && !strings.HasPrefix(file, folder+"/") {
			folder = filepath.Dir(folder)
		}
	}
	return folder
}

func kernelsInPTX(assembly string) ([]string, error) {
	module, err := ptx.Parse(assembly)
	return slices.Collect(maps.Keys(module.Entries)), err
}

func isMangled(symbol string) bool { return strings.HasPrefix(symbol, "_Z") }

// hasMangled reports whether one of the symbols is that of a C++ function at file scope with this name.
func hasMangled(symbols []string, name string) bool {
	prefix := fmt.Sprintf("_Z%d%s", len(name), name)
	return slices.ContainsFunc(symbols, func(symbol string) bool { return strings.HasPrefix(symbol, prefix) })
}

var (
	comment = regexp.MustCompile(`//.*|(?s:/\*.*?\*/)`)
	// macro matches a #define with the lines that continue it.
	macro = regexp.MustCompile(`(?m)^\s*#\s*define\b(?:.*\\\r?\n)*.*`)
	// launchBounds allows one level of brackets in the arguments.
	launchBounds = regexp.MustCompile(`__launch_bounds__\s*\((?:[^()]|\([^()]*\))*\)`)
	// kernelHead captures the word template, if the kernel is one, and the kernel's name.
	kernelHead = regexp.MustCompile(`(\btemplate\b[^;{}]*?)?\b__global__\b[^;{}(]*?(\w+)\s*\(`)

	externShared = regexp.MustCompile(`\bextern\s+__shared__\s+(?:alignas\([^;]*?\)\s)?([^;\[]*?)\b(\w+)\s*\[\s*\]\s*;`)
	staticShared = regexp.MustCompile(`\bstatic[ \t]+__shared__\b|\b__shared__[ \t]+static\b`)
)

// kernelsInSource lists the kernels that are written out in a source, and are not templates.
func kernelsInSource(text string) []string {
	for _, noise := range []*regexp.Regexp{comment, macro, launchBounds} {
		text = noise.ReplaceAllString(text, " ")
	}
	var names []string
	for _, match := range kernelHead.FindAllStringSubmatch(text, -1) {
		if match[1] == "" {
			names = append(names, match[2])
		}
	}
	return names
}

// forHost rewrites the declarations of shared memory that no macro could turn into C++.
func forHost(text string) string {
	text = staticShared.ReplaceAllString(text, "__shared__")
	return externShared.ReplaceAllString(text, "static ${1}*const ${2} = standin::DynamicShared();")
}
