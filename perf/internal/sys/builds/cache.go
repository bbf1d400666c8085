package builds

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/natefinch/atomic"
)

const (
	folderVariable = "KERNELGATE_CACHE"
	// mostBytes holds about twenty builds of the command.
	mostBytes     = 512 << 20
	rebuiltPrefix = "rebuilt-"
)

// ErrAbsent means that the cache does not have a build.
var ErrAbsent = errors.New("it is not in the cache")

// A Cache is a folder of programs that only its owner can write. When it grows too
// large, the programs that were used least recently are removed.
type Cache struct {
	folder    string
	mostBytes int64
}

// OpenCache makes the user's cache if there is none.
func OpenCache() (Cache, error) {
	root, err := CacheRoot()
	if err != nil {
		return Cache{}, err
	}
	folder := filepath.Join(root, "builds")
	return Cache{folder: folder, mostBytes: mostBytes}, MakePrivate(folder)
}

// CacheRoot is the folder under which the user's builds are kept. It may not exist yet.
func CacheRoot() (string, error) {
	root := os.Getenv(folderVariable)
	if root == "" {
		user, err := os.UserCacheDir()
		if err != nil {
			return "", fmt.Errorf("%w; set %s to a folder for it", err, folderVariable)
		}
		root = filepath.Join(user, "kernelgate")
	}
	return filepath.Abs(root) // workers run in other folders
}

// MakePrivate makes a folder for code, unless it exists. It fails if another user can write there.
func MakePrivate(folder string) error {
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return fmt.Errorf("%w; set %s to a folder that you can write", err, folderVariable)
	}
	return checkPrivate(folder)
}

// Keep copies a program into the cache, so that Find can return it by its digest.
func (c Cache) Keep(path string) error {
	digest, err := Digest(path)
	if err != nil {
		return err
	}
	if _, err := c.Find(digest); err == nil {
		return nil
	}
	_, err = c.add(digest, path)
	return err
}

// Find returns the path of the program that has a digest.
func (c Cache) Find(digest string) (string, error) {
	if !IsDigest(digest) {
		return "", ErrAbsent
	}
	path, err := c.use(digest)
	if err != nil {
		return "", err
	}
	if actual, err := Digest(path); err != nil || actual != digest {
		return "", errors.New("its copy in the cache is damaged")
	}
	return path, nil
}

// A Recipe is everything that determines the program which a commit builds into.
type Recipe struct {
	Commit    string // in full
	Program   string
	Toolchain string
	Flags     string
}

func (r Recipe) fileName() string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%q", r))
	return fmt.Sprintf("%s%.8x", rebuiltPrefix, digest)
}

// KeepRebuilt copies in a program that was built from a commit, and returns the copy's path.
func (c Cache) KeepRebuilt(r Recipe, path string) (string, error) { return c.add(r.fileName(), path) }

// FindRebuilt returns the path of a program that KeepRebuilt has kept.
func (c Cache) FindRebuilt(r Recipe) (string, error) { return c.use(r.fileName()) }

// use returns the path of a file in the cache, and marks the file as recently used.
func (c Cache) use(name string) (string, error) {
	path := filepath.Join(c.folder, name)
	err := checkPrivate(path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", ErrAbsent
	}
	if err != nil {
		return "", err
	}
	_ = os.Chtimes(path, time.Time{}, time.Now()) // a cache that is read-only still serves
	return path, nil
}

func (c Cache) add(name, source string) (string, error) {
	f, err := os.Open(source)
	if err != nil {
		return "", err
	}
	defer f.Close()
	path := filepath.Join(c.folder, name)
	if err := atomic.WriteFile(path, f); err != nil {
		return "", err
	}
	if err := os.Chmod(path, 0o700); err != nil {
		return "", err
	}
	return path, c.trim(name)
}

// ownFile matches a build, or the temporary copy of one that a killed run has left.
var ownFile = regexp.MustCompile(`^[0-9a-f]{16}\d*$`)

// trim removes the least recently used files, but never the newest, until the rest fit.
func (c Cache) trim(newest string) error {
	entries, err := os.ReadDir(c.folder)
	if err != nil {
		return err
	}
	var files []fs.FileInfo
	var total int64
	for _, entry := range entries {
		info, err := entry.Info()
		if err == nil && ownFile.MatchString(strings.TrimPrefix(entry.Name(), rebuiltPrefix)) {
			files = append(files, info)
			total += info.Size()
		}
	}
	slices.SortFunc(files, func(a, b fs.FileInfo) int { return a.ModTime().Compare(b.ModTime()) })
	for _, file := range files {
		if total <= c.mostBytes || file.Name() == newest {
			continue
		}
		err := os.Remove(filepath.Join(c.folder, file.Name()))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		total -= file.Size()
	}
	return nil
}
