package cli

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// readFile takes - for standard input.
func readFile[T any](a *app, path string, read func(r io.Reader, name string) (T, error)) (content T, err error) {
	if path == "-" {
		return read(a.stdin, "standard input")
	}
	f, err := os.Open(path)
	if err != nil {
		return content, err
	}
	defer f.Close()
	return read(f, path)
}

// checkDestination finds a mistyped path before the measuring, not after it.
func checkDestination(path string) error {
	if path == "" {
		return nil
	}
	if folder, err := os.Stat(filepath.Dir(path)); err != nil || !folder.IsDir() {
		return fmt.Errorf("write %s: there is no folder %s", path, filepath.Dir(path))
	}
	if old, err := os.Stat(path); err == nil && !old.Mode().IsRegular() {
		return fmt.Errorf("write %s: it is not a plain file", path)
	}
	return nil
}

func writeFile(path string, text io.Reader) error {
	_, absent := os.Stat(path)
	err := atomic.WriteFile(path, text)
	if err == nil && absent != nil {
		err = os.Chmod(path, 0o644) // a temporary file is private
	}
	return err
}
