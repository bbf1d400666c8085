// Package builds identifies programs, and keeps those that recorded a baseline so
// that a later check can measure beside them.
package builds

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
)

// Running is the file of the running program, even if a newer build has replaced it.
const Running = "/proc/self/exe"

// Digest identifies a file by its contents.
func Digest(path string) (string, error) {
	f, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer f.Close()
	digest := sha256.New()
	if _, err := io.Copy(digest, f); err != nil {
		return "", err
	}
	return fmt.Sprintf("%.8x", digest.Sum(nil)), nil
}

var digestPattern = regexp.MustCompile(`^[0-9a-f]{16}$`)

// IsDigest reports whether text, which may come from a user's file, has the form of a digest.
func IsDigest(text string) bool { return digestPattern.MatchString(text) }

// codeSettings are the build settings that change the code which a source compiles to.
var codeSettings = []string{
	"-gcflags", "-asmflags", "-tags", "-race", "-asan", "-msan", "-cover", "-pgo",
	"CGO_CFLAGS", "CGO_CPPFLAGS", "CGO_CXXFLAGS", "CGO_LDFLAGS", "GOAMD64", "GOARM64", "GOEXPERIMENT",
}

// Flags is a digest of the flags that the running program was built with. The flags
// themselves may hold paths or secrets.
func Flags() string { return DigestFlags(settings()) }

// DigestFlags is Flags for any program's build settings.
func DigestFlags(settings []debug.BuildSetting) string {
	digest := sha256.New()
	for _, s := range settings {
		if s.Value != "" && slices.Contains(codeSettings, s.Key) {
			digest.Write([]byte(s.Key + "=" + s.Value + "\n"))
		}
	}
	return fmt.Sprintf("%.4x", digest.Sum(nil))
}

// Revision is the commit that the running program was built from, or empty if unknown.
func Revision() string {
	for _, s := range settings() {
		if s.Key == "vcs.revision" {
			return s.Value
		}
	}
	return ""
}

// RevisionOf is the commit that the program in a file was built from, or empty if it does not say.
func RevisionOf(path string) string {
	info, err := buildinfo.ReadFile(path)
	if err != nil {
		return ""
	}
	var commit, edits string
	for _, s := range info.Settings {
		if s.Key == "vcs.revision" {
			commit = fmt.Sprintf("%.12s", s.Value)
		}
		if s.Key == "vcs.modified" && s.Value == "true" {
			edits = "-dirty"
		}
	}
	return commit + edits
}

func settings() []debug.BuildSetting {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Settings
	}
	return nil
}

// PackageOf is Package for the program in a file. It is empty if that is no Go program.
func PackageOf(file string) (path string, isTest bool) {
	info, err := buildinfo.ReadFile(file)
	if err != nil {
		return "", false
	}
	return strings.CutSuffix(info.Path, ".test")
}

// Package is the import path of the running program's main package, or of the one under test.
func Package() (path string, isTest bool) {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return "", false
	}
	return strings.CutSuffix(info.Path, ".test")
}
