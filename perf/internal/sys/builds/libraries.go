package builds

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

var (
	sharedObject = regexp.MustCompile(`(?m) (/.*\.so(\.[\d.]+)?)$`)
	systemFolder = regexp.MustCompile(`^(/usr)?/lib(64)?/`)
	notInKey     = regexp.MustCompile(`[^a-z0-9._-]`)
)

// SharedObjects returns a configuration line for each shared library that this process
// has loaded from outside the system's folders. A team's own kernels may be in one, and
// can then change while the program's digest does not.
// Each key is prefix followed by the library's name, and each value is a digest.
func SharedObjects(prefix string) map[string]string {
	mappings, _ := os.ReadFile("/proc/self/maps") // without it there is nothing to tell
	lines := map[string]string{}
	for _, match := range sharedObject.FindAllSubmatch(mappings, -1) {
		path := string(match[1])
		name, _, _ := strings.Cut(filepath.Base(path), ".so")
		key := prefix + notInKey.ReplaceAllString(strings.ToLower(name), "-")
		if systemFolder.MatchString(path) || lines[key] != "" {
			continue
		}
		if digest, err := Digest(path); err == nil {
			lines[key] = digest
		}
	}
	return lines
}
