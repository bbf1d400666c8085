package output

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"

	"github.com/kernelgate/kernelgate/perf/internal/sys/storage"
)

// Write replaces a file wholly or not at all.
func Write(path string, text []byte) error {
	_, statErr := os.Stat(path)
	isNew := statErr != nil
	err := atomic.WriteFile(path, bytes.NewReader(text))
	if err == nil && isNew {
		err = os.Chmod(path, 0o644) // it began as a temporary file, which is private
	}
	if err == nil {
		return nil
	}
	// Package atomic does not wrap its errors. A probe finds the cause again, and adds the remedy.
	if cause := storage.Probe(filepath.Dir(path), int64(len(text))); cause != nil {
		err = cause
	}
	return fmt.Errorf("write %s: %w", path, err)
}
