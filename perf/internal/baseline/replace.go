package baseline

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"
)

// A baseline is several files, and no rename replaces them all at once. So while
// they are being replaced a copy of the old ones stands in the folder previous,
// and that is the baseline for as long as it exists.
const previous, staging = ".previous", ".staging"

// current is the folder that has a class's baseline.
func current(folder string) string {
	if _, err := os.Stat(filepath.Join(folder, previous)); err == nil {
		return filepath.Join(folder, previous)
	}
	return folder
}

// rename is a variable so that a test can crash between any two.
var rename = atomic.ReplaceFile

// replace gives files their new texts, all or none. An empty one is deleted.
func replace(folder string, texts map[string]string) error {
	defer os.RemoveAll(filepath.Join(folder, staging))
	old, err := contents(folder)
	if err == nil {
		err = errors.Join(stage(folder, "new", texts), stage(folder, "old", old))
	}
	if err == nil {
		err = rename(filepath.Join(folder, staging, "old"), filepath.Join(folder, previous))
	}
	if err == nil {
		err = install(folder, texts)
	}
	if err != nil {
		return fmt.Errorf("write %s: %w; the baseline is unchanged", folder, err)
	}
	return nil
}

// restore undoes a replace that was cut short.
func restore(folder string) error {
	if current(folder) == folder {
		return nil
	}
	defer os.RemoveAll(filepath.Join(folder, staging))
	texts, err := contents(current(folder))
	names, listing := csvFiles(folder)
	if err = errors.Join(err, listing); err == nil {
		for _, name := range names {
			texts[name] += "" // a file that was new is deleted
		}
		err = stage(folder, "new", texts)
	}
	if err == nil {
		err = install(folder, texts)
	}
	if err != nil {
		return fmt.Errorf("restore %s after an interrupted recording: %w", folder, err)
	}
	return nil
}

// install moves the staged files in, and then retires the old copy.
func install(folder string, texts map[string]string) (err error) {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if texts[name] == "" {
			err = os.Remove(filepath.Join(folder, name))
		} else {
			err = rename(filepath.Join(folder, staging, "new", name), filepath.Join(folder, name))
		}
		if err != nil {
			return err
		}
	}
	return rename(filepath.Join(folder, previous), filepath.Join(folder, staging, "old"))
}

func contents(folder string) (map[string]string, error) {
	names, err := csvFiles(folder)
	texts := map[string]string{}
	for _, name := range names {
		text, failed := os.ReadFile(filepath.Join(folder, name))
		texts[name], err = string(text), errors.Join(err, failed)
	}
	return texts, err
}

// stage writes files to the disk, in an empty folder below staging.
func stage(folder, which string, texts map[string]string) error {
	to := filepath.Join(folder, staging, which)
	if err := errors.Join(os.RemoveAll(to), os.MkdirAll(to, 0o777)); err != nil {
		return err
	}
	for name, text := range texts {
		out, err := os.Create(filepath.Join(to, name))
		if err != nil {
			return err
		}
		_, err = out.WriteString(text)
		if old, absent := os.Stat(filepath.Join(folder, name)); err == nil && absent == nil {
			err = out.Chmod(old.Mode())
		}
		if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
			return err
		}
	}
	return nil
}
