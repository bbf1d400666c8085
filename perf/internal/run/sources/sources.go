// Package sources finds where a build may differ from the files that it was made from:
// PTX that is older than its source, and headers that Go's build cache does not watch.
package sources

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/backend/ptx"
)

// ListArguments, followed by patterns, have the go command print what Parse reads.
var ListArguments = []string{
	"list", "-e", "-deps", "-test",
	"-json=Name,Dir,Module,EmbedFiles,CgoFiles,CFiles,CXXFiles,HFiles,SFiles,CgoCFLAGS,CgoCPPFLAGS,CgoCXXFLAGS",
}

// A Package is what go list says of a package.
type Package struct {
	Name, Dir string
	Module    *struct {
		Path    string
		Main    bool
		Replace *struct{ Version string }
	}
	EmbedFiles                                 []string
	CgoFiles, CFiles, CXXFiles, HFiles, SFiles []string
	CgoCFLAGS, CgoCPPFLAGS, CgoCXXFLAGS        []string
}

// isEditable reports whether the user can edit the package's files: whether it is in a main
// module, or in a module that a folder replaces.
func (p Package) isEditable() bool {
	if p.Module == nil {
		return false
	}
	replacedByFolder := p.Module.Replace != nil && p.Module.Replace.Version == ""
	return p.Module.Main || replacedByFolder
}

// Parse returns the packages whose files the user can edit. A package that has tests comes
// twice, with and without the tests' files.
func Parse(output []byte) ([]Package, error) {
	var packages []Package
	decoder := json.NewDecoder(bytes.NewReader(output))
	for decoder.More() {
		var p Package
		if err := decoder.Decode(&p); err != nil {
			return nil, fmt.Errorf("read the output of go list: %w", err)
		}
		if p.isEditable() {
			packages = append(packages, p)
		}
	}
	return packages, nil
}

// CheckPTX returns an error for each stale PTX file that the packages embed.
func CheckPTX(packages []Package) error {
	var paths []string
	for _, p := range packages {
		for _, name := range p.EmbedFiles {
			if filepath.Ext(name) == ".ptx" {
				paths = append(paths, filepath.Join(p.Dir, name))
			}
		}
	}
	slices.Sort(paths)
	var stale error
	for _, path := range slices.Compact(paths) {
		stale = errors.Join(stale, ptx.CheckStamp(path))
	}
	return stale
}

// Extensions are those of the files that a build reads.
var Extensions = []string{".go", ".c", ".cc", ".cpp", ".h", ".hpp", ".s", ".S", ".cu", ".cuh", ".ptx", ".cubin", ".fatbin"}

// IsSource reports whether a build may read a file of that name.
func IsSource(path string) bool {
	moduleFiles := []string{"go.mod", "go.sum", "go.work"}
	return slices.Contains(Extensions, filepath.Ext(path)) || slices.Contains(moduleFiles, filepath.Base(path))
}
