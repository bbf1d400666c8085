package baseline

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/natefinch/atomic"
)

// A file is a path and its next content. An empty one is deleted.
type file struct{ path, text string }

// replace writes all of the files in full beside their places, and only then
// renames them, in order. So a full disk changes nothing.
func replace(folder string, files []file) error {
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return fmt.Errorf("write the baseline: %w", err)
	}
	staging := filepath.Join(folder, ".staging")
	if err := errors.Join(os.RemoveAll(staging), os.Mkdir(staging, 0o777)); err != nil { // a crash leaves one behind
		return fmt.Errorf("write the baseline: %w", err)
	}
	defer os.RemoveAll(staging)
	staged := func(i int) string { return filepath.Join(staging, fmt.Sprint(i)) }
	for i, f := range files {
		if err := stage(staged(i), f); err != nil {
			return fmt.Errorf("write %s: %w; the baseline is unchanged", f.path, err)
		}
	}
	for i, f := range files {
		var err error
		if f.text == "" {
			err = os.Remove(f.path)
		} else {
			err = atomic.ReplaceFile(staged(i), f.path)
		}
		if err != nil {
			return fmt.Errorf("replace %s: %w", f.path, err)
		}
	}
	return nil
}

func stage(path string, f file) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = out.WriteString(f.text)
	if old, absent := os.Stat(f.path); err == nil && absent == nil {
		err = out.Chmod(old.Mode())
	}
	return errors.Join(err, out.Sync(), out.Close())
}
