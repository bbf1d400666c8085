package baseline

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/natefinch/atomic"
)

// rename is a variable so that a test can crash between any two.
var rename = atomic.ReplaceFile

// replace turns the baseline from committed to next, wholly or not at all. A file that is
// empty in next is deleted.
func replace(folder string, onDisk, committed, next files) error {
	journal := journalFor(onDisk, committed, next)
	var journalText bytes.Buffer
	if err := json.NewEncoder(&journalText).Encode(journal); err != nil {
		return err
	}
	staged := files{journalFile: journalText.String()}
	for name := range journal {
		staged[name] = next[name]
	}
	staging := filepath.Join(folder, stagingFolder)
	defer os.RemoveAll(staging)
	if err := stage(folder, staged); err != nil {
		return err
	}

	if err := rename(filepath.Join(staging, journalFile), filepath.Join(folder, journalFile)); err != nil {
		return err
	}
	syncFolder(folder)

	for _, name := range slices.Sorted(maps.Keys(journal)) {
		var err error
		if next[name] == "" {
			err = os.RemoveAll(filepath.Join(folder, name))
		} else {
			err = rename(filepath.Join(staging, name), filepath.Join(folder, name))
		}
		if err != nil {
			return err
		}
	}
	syncFolder(folder)

	// Taking the journal away commits the update.
	err := rename(filepath.Join(folder, journalFile), filepath.Join(staging, journalFile))
	syncFolder(folder)
	return err
}

// journalFor has an entry for each file that has to be written or deleted.
func journalFor(onDisk, committed, next files) map[string]undo {
	journal := map[string]undo{}
	names := slices.Concat(slices.Collect(maps.Keys(onDisk)), slices.Collect(maps.Keys(next)))
	for _, name := range names {
		if next[name] != onDisk[name] || next[name] != committed[name] {
			journal[name] = undo{
				Old:     []byte(committed[name]),
				Digests: []string{digestOf(onDisk[name]), digestOf(next[name])},
			}
		}
	}
	return journal
}

// syncFolder puts the renames so far on the disk, so that a power cut cannot reorder them.
func syncFolder(folder string) {
	f, err := os.Open(folder)
	if err != nil {
		return
	}
	defer f.Close()
	_ = f.Sync() // not every system can sync a folder
}

// stage writes files into an empty staging folder, and waits until they are on the disk.
func stage(folder string, texts files) error {
	staging := filepath.Join(folder, stagingFolder)
	if err := os.RemoveAll(staging); err != nil {
		return err
	}
	if err := os.Mkdir(staging, 0o777); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if err := writeSynced(filepath.Join(staging, name), texts[name], filepath.Join(folder, name)); err != nil {
			return err
		}
	}
	return nil
}

// writeSynced creates a file, with the permissions of the one that it will replace, if any.
func writeSynced(path, text, replaces string) error {
	out, err := os.Create(path)
	if err != nil {
		return err
	}
	_, writeErr := out.WriteString(text)
	if old, err := os.Stat(replaces); err == nil && writeErr == nil {
		writeErr = out.Chmod(old.Mode())
	}
	syncErr := out.Sync()
	closeErr := out.Close()
	return errors.Join(writeErr, syncErr, closeErr)
}
