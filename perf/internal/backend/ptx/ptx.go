// Package ptx reads PTX, the assembly text that NVIDIA's driver compiles for a GPU. It
// finds a module's kernels and their parameters, and tells whether a module is up to date.
package ptx

import (
	"errors"
	"regexp"
	"strconv"
	"strings"
)

// A Module lists the kernels of one PTX text.
type Module struct {
	Version string // of the ISA
	Entries map[string]Entry
}

// An Entry is one kernel.
type Entry struct {
	// Params has each parameter's type. Integers and addresses are u32 or u64;
	// a struct is "struct".
	Params     []string
	MaxThreads int // in a block
}

var (
	versionDirective    = regexp.MustCompile(`(?m)^\.version\s+(\S+)`)
	paramDirective      = regexp.MustCompile(`\.param\s+(\.align\s+\d+\s+)?\.(\w+)`)
	maxThreadsDirective = regexp.MustCompile(`\.maxntid\s+(\d+)`)
	// toUnsigned turns the signed and the untyped integers, such as s32 and b32, into u32.
	toUnsigned = strings.NewReplacer("s", "u", "b", "u")
)

// Parse reads the version and the kernels' signatures.
func Parse(text string) (Module, error) {
	version := versionDirective.FindStringSubmatch(text)
	if version == nil {
		return Module{}, errors.New("read PTX: it has no .version line")
	}
	m := Module{Version: version[1], Entries: map[string]Entry{}}
	for _, kernel := range strings.Split(text, ".entry ")[1:] {
		header, _, _ := strings.Cut(kernel, "{")
		name, _, _ := strings.Cut(header, "(")
		m.Entries[strings.TrimSpace(name)] = parseEntry(header)
	}
	return m, nil
}

// parseEntry reads the text between ".entry" and a kernel's body.
func parseEntry(header string) Entry {
	e := Entry{MaxThreads: 1024} // CUDA's limit, for a kernel that sets none
	for _, param := range paramDirective.FindAllStringSubmatch(header, -1) {
		kind := toUnsigned.Replace(param[2])
		hasAlignment := param[1] != ""
		if hasAlignment {
			kind = "struct"
		}
		e.Params = append(e.Params, kind)
	}
	if limit := maxThreadsDirective.FindStringSubmatch(header); limit != nil {
		e.MaxThreads, _ = strconv.Atoi(limit[1]) // too many digits give the largest int
	}
	return e
}
