package baseline

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kernelgate/kernelgate/perf/internal/sys/storage"
)

// CheckFolder returns the error that Update would, if a class's folder cannot take a
// baseline of about that many rows and samples.
func CheckFolder(folder string, rows, samples int) error {
	if err := confined(folder); err != nil {
		return err
	}
	const perRow, perSample, copies = 256, 24, 2 // the journal holds the old files again
	return unwritten(folder, storage.Probe(folder, copies*(4096+perRow*int64(rows)+perSample*int64(samples))))
}

// confined refuses a class that is a link out of the baselines folder. A checkout may
// bring the link, and a file of results its name.
func confined(folder string) error {
	target, notLink := os.Readlink(folder)
	if notLink != nil {
		return nil
	}
	resolve := func(path string) string {
		path, _ = filepath.Abs(path)
		path, _ = filepath.EvalSymlinks(path) // empty if it leads nowhere
		return path
	}
	if below, err := filepath.Rel(resolve(filepath.Dir(folder)), resolve(folder)); err != nil || below == "." || !filepath.IsLocal(below) {
		return fmt.Errorf("%s is a link to %s, which is no folder among the baselines; to record there, name it with --baselines and --class", folder, target)
	}
	return nil
}

// unwritten names the table that could not be written, or else the folder.
func unwritten(path string, err error) error {
	if err == nil {
		return nil
	}
	if failed := new(fs.PathError); errors.As(err, &failed) && isTable(filepath.Base(failed.Path)) {
		path = filepath.Join(path, filepath.Base(failed.Path))
	}
	return fmt.Errorf("write %s: %w; the baseline is unchanged", path, storage.Advise(err))
}
