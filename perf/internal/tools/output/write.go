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
	_, absent := os.Stat(path)
	err := atomic.WriteFile(path, bytes.NewReader(text))
	if err == nil && absent != nil {
		err = os.Chmod(path, 0o644) // a temporary file is private
	}
	if err == nil {
		return nil
	}
	// atomic's errors keep only the words of their cause.
	if cause := storage.Probe(filepath.Dir(path), int64(len(text))); cause != nil {
		err = cause
	}
	return fmt.Errorf("write %s: %w", path, err)
}
