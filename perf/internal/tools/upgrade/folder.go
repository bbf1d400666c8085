package upgrade

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/sys/lock"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
	"github.com/kernelgate/kernelgate/perf/internal/sys/storage"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
)

// The stages. Each is the name of a subfolder, and a value of the configuration key Stage.
const (
	Before = "before"
	After  = "after"
)

// A Folder keeps results across the reboot. Each host has its own file for each stage, so
// that a cluster can share the folder. Nothing in it is ever deleted.
type Folder string

// Stages lists the folders of both stages.
func (f Folder) Stages() []string {
	return []string{filepath.Join(string(f), Before), filepath.Join(string(f), After)}
}

// File is the path of this host's results for a stage.
func (f Folder) File(stage string) string {
	return filepath.Join(string(f), stage, url.QueryEscape(machine.Name())+".txt")
}

// Begin saves this host's results from before an upgrade. It hides those of an earlier upgrade.
func (f Folder) Begin(text []byte) error {
	path := f.File(Before)
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return fmt.Errorf("write %s: %w", path, storage.Advise(err))
	}
	for _, stage := range []string{After, Before} {
		if err := hideFile(f.File(stage)); err != nil {
			return err
		}
	}
	return output.Write(path, text)
}

// hideFile gives a file, if it exists, an unused name that starts with a dot. No later verdict
// then reads it.
func hideFile(path string) error {
	for n := 1; ; n++ {
		hidden := filepath.Join(filepath.Dir(path), fmt.Sprintf(".earlier-%d-%s", n, filepath.Base(path)))
		if _, err := os.Lstat(hidden); err == nil {
			continue
		}
		err := os.Rename(path, hidden)
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		}
		return err
	}
}

// AddAttempt appends results from after the upgrade to those that this host already has.
func (f Folder) AddAttempt(ctx context.Context, text []byte) error {
	path := f.File(After)
	release, err := lock.Within(ctx, filepath.Dir(path), func(string) {})
	if err != nil {
		return fmt.Errorf("write %s: %w", path, storage.Advise(err))
	}
	defer release()
	earlier, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return output.Write(path, result.Append(earlier, text))
}
