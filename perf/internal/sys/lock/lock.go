// Package lock keeps the runs on one machine out of each other's way.
package lock

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/gofrs/flock"
)

const folderVariable = "KERNELGATE_LOCK_DIR"

// Folder holds the lock files. TMPDIR does not move it, because CI runners give
// each job its own.
func Folder() string {
	if folder := os.Getenv(folderVariable); folder != "" {
		return folder
	}
	if runtime.GOOS == "windows" {
		return os.TempDir()
	}
	return "/tmp"
}

const heldVariable = "KERNELGATE_HELD_LOCKS"

// Inherit returns the variable that lets a child process use locks that its parent holds.
// Without it, a command that uses kernelgate itself would wait for its parent for ever.
func Inherit(names []string) string {
	return heldVariable + "=" + strings.Join(append(inherited(), names...), " ")
}

func inherited() []string { return strings.Fields(os.Getenv(heldVariable)) }

// Acquire takes the lock of that name, which ends with the process at the
// latest. If another run holds it, Acquire calls waiting once and waits.
func Acquire(ctx context.Context, name string, waiting func(path string)) (release func(), err error) {
	if slices.Contains(inherited(), name) {
		return func() {}, nil
	}
	path := filepath.Join(Folder(), "kernelgate-"+url.QueryEscape(name)+".lock")
	l := flock.New(path, flock.SetFlag(os.O_RDONLY))
	err = take(ctx, l, waiting)
	if ctx.Err() != nil {
		closeErr := l.Close()
		return nil, errors.Join(ctx.Err(), closeErr)
	}
	if err != nil {
		return nil, fmt.Errorf("lock %s: %w; set %s to a folder that every run can write", name, err, folderVariable)
	}
	return func() { _ = l.Close() }, nil // nothing was written
}

// tryLock is a variable so that a test can imitate a file system without locks.
var tryLock = (*flock.Flock).TryLock

// take locks a file, which it creates if need be. It calls waiting before it waits for another holder.
func take(ctx context.Context, l *flock.Flock, waiting func(path string)) error {
	if err := create(l.Path()); err != nil {
		return err
	}
	locked, err := tryLock(l)
	if err == nil && !locked {
		waiting(l.Path())
		_, err = l.TryLockContext(ctx, 200*time.Millisecond)
	}
	return err
}

// create makes a file that every user can lock. Linux refuses a plain O_CREAT
// on another user's file in /tmp, so an existing one is left alone.
func create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	_ = f.Chmod(0o666) // not every file system has modes
	return f.Close()
}
