// Package storage keeps a full or read-only disk from costing a measurement: it finds
// one beforehand, and puts results elsewhere if it is too late for that.
package storage

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Probe returns an error unless a folder, which need not exist yet, takes a new file
// of that size. It leaves nothing behind.
func Probe(folder string, size int64) error {
	f, err := os.CreateTemp(nearestExisting(folder), ".kernelgate")
	if err != nil {
		return Advise(err)
	}
	// Remove the file at once, in case the process is killed. Windows allows that only later.
	if err := os.Remove(f.Name()); err != nil {
		defer os.RemoveAll(f.Name())
	}
	_, writeErr := io.CopyN(f, rand.Reader, size) // a file system may compress zeros away
	closeErr := syncAndClose(f)
	return Advise(cmp.Or(writeErr, closeErr))
}

// nearestExisting returns a folder, or the nearest of its parents that exists.
func nearestExisting(folder string) string {
	for folder != filepath.Dir(folder) {
		if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		folder = filepath.Dir(folder)
	}
	return folder
}

// syncAndClose closes a file in any case. Some file systems report a full disk only now.
func syncAndClose(f *os.File) error {
	syncErr := f.Sync()
	closeErr := f.Close()
	return cmp.Or(syncErr, closeErr)
}

// Advise adds the remedy to an error in writing. It drops the file's name, which is
// a temporary one's, so the caller names the destination.
func Advise(err error) error {
	var cause syscall.Errno
	if !errors.As(err, &cause) {
		return err
	}
	switch {
	case cause == syscall.ENOSPC || cause == syscall.EDQUOT || cause == syscall.EFBIG:
		return fmt.Errorf("%w; make room there, or choose another folder", cause)
	case cause == syscall.EROFS || errors.Is(cause, fs.ErrPermission):
		return fmt.Errorf("%w; make the folder writable, or choose another", cause)
	case cause == syscall.ENOTDIR:
		return fmt.Errorf("%w; a file is in the way, so choose another folder", cause)
	}
	return err
}

// Rescue keeps results that cannot go where they belong, and says where they are: in
// a new file among the temporary ones, else in the working directory, else in the log.
func Rescue(text []byte, log func(format string, args ...any)) (where string) {
	for _, folder := range []string{os.TempDir(), "."} {
		f, err := os.CreateTemp(folder, "kernelgate-unsaved-*.txt")
		if err != nil {
			continue
		}
		_, writeErr := f.Write(text)
		closeErr := syncAndClose(f)
		if writeErr == nil && closeErr == nil {
			return f.Name()
		}
		_ = os.Remove(f.Name()) // a part would pass for the whole
	}
	log("%s", text)
	return "the lines above, as no folder took them"
}
