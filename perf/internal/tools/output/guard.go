// Package output writes a command's files, and keeps any of them from destroying an input.
package output

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/run/sources"
	"github.com/kernelgate/kernelgate/perf/internal/sys/storage"
)

// A Guard refuses an output that would replace one of the command's other files. It has to be
// told of all inputs before the first output. The zero value is ready to use.
type Guard struct {
	inputs  []os.FileInfo
	folders []folder
	outputs []string
}

// A folder is one in which the command reads files.
type folder struct {
	info  os.FileInfo
	reads func(path string) bool // which files
}

// Reads adds files to the inputs. A path that is no file is passed over.
func (g *Guard) Reads(paths ...string) {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() {
			g.inputs = append(g.inputs, info)
		}
	}
}

// ReadsOpen adds a file that is open already, such as standard input.
func (g *Guard) ReadsOpen(f *os.File) {
	if info, err := f.Stat(); err == nil {
		g.inputs = append(g.inputs, info)
	}
}

// ReadsBelow adds the files in and below a folder that reads accepts, whether or not they
// exist yet. A path that is no folder is passed over.
func (g *Guard) ReadsBelow(path string, reads func(path string) bool) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		g.folders = append(g.folders, folder{info, reads})
	}
}

// ReadsBaselines adds the policy and the classes' files in a folder of baselines. Add refuses
// those by their names anyway, but any of them may be a link to a file elsewhere.
func (g *Guard) ReadsBaselines(root string) {
	g.Reads(filepath.Join(root, policy.File))
	for _, class := range baseline.Classes(root) {
		entries, _ := os.ReadDir(filepath.Join(root, class)) // the command reports an error
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 {
				g.Reads(filepath.Join(root, class, entry.Name()))
			}
		}
	}
}

// Add adds an output. It returns an error unless the command may write that file, and can. So a
// mistyped path, or a read-only or full folder, is found before the measuring. An empty path is no file.
func (g *Guard) Add(path string) error {
	if path == "" {
		return nil
	}
	if parent, err := os.Stat(filepath.Dir(path)); err != nil || !parent.IsDir() {
		return fmt.Errorf("write %s: there is no folder %s", path, filepath.Dir(path))
	}
	for _, name := range []string{absolute(path), withoutLinks(path)} {
		if err := g.refusal(name); err != nil {
			return fmt.Errorf("write %s: %w; name another", path, err)
		}
	}
	g.outputs = append(g.outputs, withoutLinks(path))
	return CheckRoom(path)
}

func (g *Guard) refusal(path string) error {
	info, _ := os.Stat(path) // nil if there is no such file yet
	isSame := func(other os.FileInfo) bool { return os.SameFile(info, other) }
	switch {
	case slices.ContainsFunc(g.inputs, isSame), slices.Contains(g.outputs, path):
		return errors.New("the command already uses that file")
	case baseline.IsFamily(path):
		return errors.New("the CSV files in that folder are a baseline")
	case strings.EqualFold(filepath.Base(path), policy.File):
		return errors.New("that is a policy's file")
	case info != nil && sources.IsSource(path):
		return errors.New("that is a source file")
	case slices.ContainsFunc(g.folders, func(f folder) bool { return f.holds(path) && f.reads(path) }):
		return errors.New("the command reads such files in that folder")
	}
	return nil
}

// holds reports whether a path lies below the folder, and is not hidden there.
func (f folder) holds(path string) bool {
	for path != filepath.Dir(path) {
		if strings.HasPrefix(filepath.Base(path), ".") { // no command reads what is hidden
			return false
		}
		path = filepath.Dir(path)
		if info, err := os.Stat(path); err == nil && os.SameFile(info, f.info) {
			return true
		}
	}
	return false
}

func absolute(path string) string {
	whole, _ := filepath.Abs(path) // the working directory exists
	return whole
}

// withoutLinks returns the absolute path with all links resolved. The file need not exist.
func withoutLinks(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return absolute(resolved)
	}
	parent, _ := filepath.EvalSymlinks(filepath.Dir(absolute(path))) // Add has found it
	return filepath.Join(parent, filepath.Base(path))
}

// CheckRoom returns an error unless a file can be written, once its folder has been made.
func CheckRoom(path string) error {
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("write %s: it is not a plain file", path)
	}
	const least = 16 << 10
	if err := storage.Probe(filepath.Dir(path), least); err != nil {
		return fmt.Errorf("write %s: %w", path, err)
	}
	return nil
}
