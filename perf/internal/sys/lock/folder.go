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
	made := missingFolders(folder)
	removeMade := func() {
		for _, f := range made {
			_ = os.Remove(f) // fails if the folder holds something
		}
	}
	told := false
	waitingOnce := func(path string) {
		if !told {
			waiting(path)
		}
		told = true
	}
	unlock, err := keepTrying(ctx, filepath.Join(folder, fileInFolder), waitingOnce)
	if err != nil {
		removeMade()
		return nil, err
	}
	release = func() {
		unlock()
		removeMade()
	}
	return release, nil
}

// missingFolders lists a folder and its parents as far as they do not exist, the deepest first.
func missingFolders(folder string) []string {
	var missing []string
	for f := filepath.Clean(folder); f != filepath.Dir(f); f = filepath.Dir(f) {
		if _, err := os.Lstat(f); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		missing = append(missing, f)
	}
	return missing
}

var errReplaced = errors.New("keeps being replaced; try again")

// keepTrying starts again if the last holder has removed the file, or its folder, meanwhile.
func keepTrying(ctx context.Context, path string, waiting func(path string)) (release func(), err error) {
	const mostTries = 1000
	for range mostTries {
		release, err = takeFile(ctx, path, waiting)
		// Some clusters' file systems have no locks.
		if errors.Is(err, errors.ErrUnsupported) || errors.Is(err, syscall.ENOLCK) {
			release, err = takeOnThisMachine(ctx, path, waiting)
		}
		lostRace := errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrExist) || errors.Is(err, errReplaced)
		if !lostRace {
			break
		}
	}
	return release, err
}

// takeFile locks the file at path. release removes the file.
func takeFile(ctx context.Context, path string, waiting func(path string)) (release func(), err error) {
	if info, err := os.Lstat(path); err == nil && !info.Mode().IsRegular() {
		return nil, fmt.Errorf("%s is not a plain file; delete it", path)
	}
	l := flock.New(path, flock.SetFlag(os.O_RDWR)) // NFS locks only what is open for writing
	if err := take(ctx, l, waiting); err != nil {
		return nil, err
	}
	// A lock on a file that the last holder has removed would keep nobody out.
	held, _ := l.Stat()
	current, _ := os.Lstat(path)
	if !os.SameFile(held, current) {
		closeErr := l.Close()
		return nil, errors.Join(fmt.Errorf("%s %w", path, errReplaced), closeErr)
	}
	release = func() {
		err := os.Remove(path)
		_ = l.Close()
		if err != nil { // Windows removes only what nobody has open
			_ = os.Remove(path)
		}
	}
	return release, nil
}

// takeOnThisMachine takes a lock in Folder that is named after path's folder, and so holds only
// on this machine. The file at path then only keeps the last holder from removing its folder as empty.
func takeOnThisMachine(ctx context.Context, path string, waiting func(path string)) (release func(), err error) {
	folder, err := filepath.Abs(filepath.Dir(path))
	if err != nil {
		return nil, err
	}
	folder, err = filepath.EvalSymlinks(folder)
	if err != nil {
		return nil, err
	}
	name := fmt.Sprintf("folder-%.8x", sha256.Sum256([]byte(folder)))
	unlock, err := Acquire(ctx, name, waiting)
	if err != nil {
		_ = os.Remove(path) // takeFile made it
		return nil, err
	}
	if err := create(path); err != nil {
		unlock()
		return nil, err
	}
	release = func() {
		_ = os.Remove(path)
		unlock()
	}
	return release, nil
}
