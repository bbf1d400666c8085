// Package machine reads facts about a Linux host.
package machine

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// Name is the host name, unless KERNELGATE_HOST gives another. A container has a host name of
// its own, so there only the variable can name the node.
func Name() string {
	name, _ := os.Hostname()
	return cmp.Or(strings.TrimSpace(os.Getenv("KERNELGATE_HOST")), name, "unknown")
}

// Kernel is Linux's release, or empty if unknown.
func Kernel() string { return content("/proc/sys/kernel", "osrelease") }

// content is the text of a small file, or empty if it cannot be read.
func content(folder, name string) string {
	data, _ := os.ReadFile(filepath.Join(folder, name))
	return strings.TrimSpace(string(data))
}

// field finds a value in a file whose lines are "key: value".
func field(path, key string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(data)) {
		if k, v, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(k) == key {
			return strings.TrimSpace(v), nil
		}
	}
	return "", errors.New(path + " has no " + key)
}

// kibField is field for a size in kB. It returns bytes.
func kibField(path, key string) (int64, error) {
	text, err := field(path, key)
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseInt(strings.TrimSuffix(text, " kB"), 10, 64)
	return kib << 10, err
}
