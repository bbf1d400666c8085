package baseline

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/natefinch/atomic"
)

// A baseline is several files, and no rename replaces them all at once. So while
// they are being replaced a journal stands beside them, and undoes the change for
// whoever reads them. It leaves alone a file that something else has changed since.
const journalFile, staging = ".journal", ".staging"

// An undo is the journal's entry for one file.
type undo struct {
	Old     []byte   // empty if there was no file
	Digests []string // of the contents that stand for Old
}

// files are a folder's CSVs, by name.
type files map[string]string

// isTable reports whether a name is that of one of a folder's own CSVs.
func isTable(name string) bool {
	return name == filepath.Base(name) && strings.EqualFold(filepath.Ext(name), ".csv") && !strings.HasPrefix(name, ".")
}

func digestOf(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }

// snapshot returns what is on the disk, and the baseline that it stands for. It
// reads until nothing changes under it, as a recording may be going on.
func snapshot(folder string) (disk, whole files, err error) {
	for range 20 {
		previous := whole
		if disk, whole, err = look(folder); err == nil && previous != nil && maps.Equal(whole, previous) {
			break
		}
	}
	if err != nil {
		return nil, nil, fmt.Errorf("read the baseline: %w", err)
	}
	return disk, whole, nil
}

func look(folder string) (disk, whole files, err error) {
	disk = files{}
	entries, err := os.ReadDir(folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, err
	}
	for _, e := range entries {
		if name := e.Name(); isTable(name) {
			text, err := os.ReadFile(filepath.Join(folder, name))
			if err != nil {
				return nil, nil, err
			}
			disk[name] = string(text)
		}
	}
	var journal map[string]undo
	text, err := os.ReadFile(filepath.Join(folder, journalFile))
	if err == nil {
		err = json.Unmarshal(text, &journal)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, nil, fmt.Errorf("%s: %w", filepath.Join(folder, journalFile), err)
	}
	whole = maps.Clone(disk)
	for name, u := range journal {
		if isTable(name) && slices.Contains(u.Digests, digestOf(disk[name])) {
			if whole[name] = string(u.Old); len(u.Old) == 0 {
				delete(whole, name)
			}
		}
	}
	return disk, whole, nil
}

// rename is a variable so that a test can crash between any two.
var rename = atomic.ReplaceFile

// replace turns the baseline from old to next, wholly or not at all. An empty
// file is deleted.
func replace(folder string, disk, old, next files) (err error) {
	journal, staged := map[string]undo{}, files{}
	for _, name := range slices.Concat(slices.Collect(maps.Keys(disk)), slices.Collect(maps.Keys(next))) {
		if next[name] != disk[name] || next[name] != old[name] {
			journal[name] = undo{[]byte(old[name]), []string{digestOf(disk[name]), digestOf(next[name])}}
			staged[name] = next[name]
		}
	}
	var text bytes.Buffer
	if err := json.NewEncoder(&text).Encode(journal); err != nil {
		return err
	}
	names := slices.Sorted(maps.Keys(staged))
	staged[journalFile] = text.String()
	defer os.RemoveAll(filepath.Join(folder, staging))
	if err := stage(folder, staged); err != nil {
		return err
	}
	if err := rename(filepath.Join(folder, staging, journalFile), filepath.Join(folder, journalFile)); err != nil {
		return err
	}
	settle(folder)
	for _, name := range names {
		if staged[name] == "" {
			err = os.RemoveAll(filepath.Join(folder, name))
		} else {
			err = rename(filepath.Join(folder, staging, name), filepath.Join(folder, name))
		}
		if err != nil {
			return err
		}
	}
	settle(folder)
	defer settle(folder)
	return rename(filepath.Join(folder, journalFile), filepath.Join(folder, staging, journalFile))
}

// settle puts the renames so far on the disk, so that a power cut cannot reorder them.
func settle(folder string) {
	if f, err := os.Open(folder); err == nil {
		_, _ = f.Sync(), f.Close() // not every system can sync a folder
	}
}

// stage writes files to the disk in full, in an empty folder.
func stage(folder string, texts files) error {
	to := filepath.Join(folder, staging)
	if err := os.RemoveAll(to); err != nil {
		return err
	}
	if err := os.Mkdir(to, 0o777); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		out, err := os.Create(filepath.Join(to, name))
		if err != nil {
			return err
		}
		_, err = out.WriteString(texts[name])
		if old, absent := os.Stat(filepath.Join(folder, name)); err == nil && absent == nil {
			err = out.Chmod(old.Mode())
		}
		if err := errors.Join(err, out.Sync(), out.Close()); err != nil {
			return err
		}
	}
	return nil
}
