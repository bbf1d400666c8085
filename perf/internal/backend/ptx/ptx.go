// Package ptx reads the declarations of a PTX module.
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
	version    = regexp.MustCompile(`(?m)^\.version\s+(\S+)`)
	param      = regexp.MustCompile(`\.param\s+(\.align\s+\d+\s+)?\.(\w+)`)
	maxThreads = regexp.MustCompile(`\.maxntid\s+(\d+)`)
	unsigned   = strings.NewReplacer("s", "u", "b", "u")
)

// Parse reads the version and the kernels' signatures.
func Parse(text string) (Module, error) {
	v := version.FindStringSubmatch(text)
	if v == nil {
		return Module{}, errors.New("read PTX: it has no .version line")
	}
	m := Module{Version: v[1], Entries: map[string]Entry{}}
	for _, rest := range strings.Split(text, ".entry ")[1:] {
		header, _, _ := strings.Cut(rest, "{")
		name, _, _ := strings.Cut(header, "(")
		e := Entry{MaxThreads: 1024}
		for _, p := range param.FindAllStringSubmatch(header, -1) {
			kind := unsigned.Replace(p[2])
			if p[1] != "" {
				kind = "struct"
			}
			e.Params = append(e.Params, kind)
		}
		if bound := maxThreads.FindStringSubmatch(header); bound != nil {
			e.MaxThreads, _ = strconv.Atoi(bound[1]) // too many digits clamp
		}
		m.Entries[strings.TrimSpace(name)] = e
	}
	return m, nil
}
