package lock

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/gofrs/flock"
)

const fileInFolder = ".lock"

// Within is Acquire for a folder, which it makes. The lock is a file there, so it holds
// among all who share the folder, by any path and from any container or host. release
// removes the file, and the folders that were made for nothing else.
func Within(ctx context.Context, folder string, waiting func(path string)) (release func(), err error) {
	var made []string
	for f := filepath.Clean(folder); absent(f) && f != filepath.Dir(f); f = filepath.Dir(f) {
		made = append(made, f)
	}
	told := false
	unlock, err := keepTrying(ctx, filepath.Join(folder, fileInFolder), func(path string) {
		if !told {
			waiting(path)
		}
		told = true
	})
	tidy := func() {
		for _, f := range made {
			_ = os.Remove(f) // unless it holds something
		}
	}
	if err != nil {
		tidy()
		return nil, err
	}
	return func() { unlock(); tidy() }, nil
}

func absent(path string) bool {
	_, err := os.Lstat(path)
	return errors.Is(err, fs.ErrNotExist)
}

var errReplaced = errors.New("keeps being replaced; try again")

// keepTrying starts again if the last holder has removed the file, or its folder, meanwhile.
func keepTrying(ctx context.Context, path string, waiting func(path string)) (release func(), err error) {
	const mostTries = 1000
	for range mostTries {
		release, err = takeFile(ctx, path, waiting)
		if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK) { // as on some clusters' file systems
			release, err = onThisMachine(ctx, path, waiting)
		}
		if !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, fs.ErrExist) && !errors.Is(err, errReplaced) {
			break
		}
	}
	return release, err
}

func takeFile(ctx context.Context, path string, waiting func(path string)) (release func(), err error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file; delete it", path)
	}
	l := flock.New(path, flock.SetFlag(os.O_RDWR)) // NFS locks only what is open for writing
	if err := take(ctx, l, waiting); err != nil {
		return nil, err
	}
	held, _ := l.Stat()
	if there, _ := os.Lstat(path); !os.SameFile(held, there) {
		return nil, errors.Join(fmt.Errorf("%s %w", path, errReplaced), l.Close())
	}
	return func() {
		err := os.Remove(path)
		if _ = l.Close(); err != nil { // Windows removes only what nobody has open
			_ = os.Remove(path)
		}
	}, nil
}

// onThisMachine locks a folder by its name. The file then only keeps the last holder
// from removing the folder as empty.
func onThisMachine(ctx context.Context, path string, waiting func(path string)) (release func(), err error) {
	folder, err := filepath.Abs(filepath.Dir(path))
	if err == nil {
		folder, err = filepath.EvalSymlinks(folder)
	}
	if err != nil {
		return nil, err
	}
	unlock, err := Acquire(ctx, fmt.Sprintf("folder-%.8x", sha256.Sum256([]byte(folder))), waiting)
	if err != nil {
		_ = os.Remove(path) // takeFile made it
		return nil, err
	}
	if err := create(path); err != nil {
		unlock()
		return nil, err
	}
	return func() { _ = os.Remove(path); unlock() }, nil
}
