package sources

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var (
	// directive matches #define too, because a file's name may reach an #include through a macro.
	directive  = regexp.MustCompile(`(?m)(?:#\s*(?:include|include_next|define|embed)|\.incbin)\b.*`)
	fileName   = regexp.MustCompile(`["<]([^"<>\n]+)[">]`)
	searchFlag = regexp.MustCompile(`^-(?:I|iquote|isystem|idirafter|include|imacros)(.*)`)
)

// HeaderDigest is a hash of the files that a package's C code includes and that Go's build cache
// does not watch. The cache knows only the C sources in the package's own folder. The digest is
// empty if there are no other files. #if is not evaluated, so the digest may cover more files
// than the compiler reads.
func (p Package) HeaderDigest() string {
	if len(p.CgoFiles) == 0 {
		return ""
	}
	var watched []string
	for _, name := range slices.Concat(p.CgoFiles, p.CFiles, p.CXXFiles, p.HFiles, p.SFiles) {
		watched = append(watched, filepath.Join(p.Dir, name))
	}
	// A path in the flags may be a file or a folder, so each is tried as both.
	inFlags := p.pathsInFlags()
	files := slices.Concat(watched, inFlags)
	folders := slices.Concat(inFlags, []string{p.Dir})
	contents := readIncluded(files, folders)
	var digests []string
	for _, path := range slices.Sorted(maps.Keys(contents)) {
		if !slices.Contains(watched, path) {
			digests = append(digests, fmt.Sprintf("%s %x", filepath.Base(path), sha256.Sum256(contents[path])))
		}
	}
	if digests == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256([]byte(strings.Join(digests, "\n"))))
}

// pathsInFlags lists the folders that the compiler searches, and the files that it is
// told to include.
func (p Package) pathsInFlags() []string {
	flags := slices.Concat(p.CgoCPPFLAGS, p.CgoCFLAGS, p.CgoCXXFLAGS)
	for _, variable := range []string{"CGO_CPPFLAGS", "CGO_CFLAGS", "CGO_CXXFLAGS"} {
		flags = append(flags, strings.Fields(os.Getenv(variable))...)
	}
	var paths []string
	for _, variable := range []string{"CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"} {
		paths = append(paths, filepath.SplitList(os.Getenv(variable))...)
	}
	for i, flag := range flags {
		match := searchFlag.FindStringSubmatch(flag)
		if match == nil {
			continue
		}
		if attached := match[1]; attached != "" { // as in -Ifolder
			paths = append(paths, attached)
		} else if i+1 < len(flags) { // as in -I folder
			paths = append(paths, flags[i+1])
		}
	}
	for i, path := range paths {
		paths[i] = resolve(p.Dir, path)
	}
	return paths
}

// WithIncluded returns, by path, the contents of a file and of all that it includes from its
// own folder or by a relative path.
func WithIncluded(path string) map[string][]byte { return readIncluded([]string{path}, nil) }

// readIncluded returns, by path, the contents of the files and of all that they include. It
// searches for an included file beside the one that includes it, and in folders.
func readIncluded(files, folders []string) map[string][]byte {
	contents := map[string][]byte{}
	tried := map[string]bool{}
	for len(files) > 0 {
		path := files[0]
		files = files[1:]
		if tried[path] {
			continue
		}
		tried[path] = true
		// A macro's string may name anything, such as a device.
		if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		text, err := os.ReadFile(path)
		if err != nil {
			continue // the compiler cannot read it either
		}
		contents[path] = text
		for _, name := range includedBy(text) {
			files = append(files, resolve(filepath.Dir(path), name))
			for _, folder := range folders {
				files = append(files, resolve(folder, name))
			}
		}
	}
	return contents
}

// includedBy lists the names of the files that C source may include.
func includedBy(text []byte) []string {
	var names []string
	for _, line := range directive.FindAll(text, -1) {
		for _, match := range fileName.FindAllSubmatch(line, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}

func resolve(folder, path string) string {
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(folder, path)
}
