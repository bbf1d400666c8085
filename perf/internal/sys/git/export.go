package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Export writes the revision's files below a path of the checkout into the new folder to. It
// includes the submodules that the working tree has fetched, and returns the paths of the others.
func (r Revision) Export(ctx context.Context, below, to string) (absent []string, err error) {
	to, err = filepath.Abs(to)
	if err != nil {
		return nil, err
	}
	if err := os.MkdirAll(to, 0o777); err != nil {
		return nil, err
	}
	entries, err := r.exportFiles(ctx, below, to)
	if err == nil {
		absent, err = r.exportSubmodules(ctx, entries, to)
	}
	if err != nil {
		return nil, fmt.Errorf("read the files of %s: %w", r, err)
	}
	return absent, nil
}

// exportFiles checks files out through a temporary index, and returns their entries as
// git ls-tree -z prints them. git archive would leave out what is marked export-ignore.
func (r Revision) exportFiles(ctx context.Context, below, to string) (entries string, err error) {
	index := to + ".index"
	defer os.RemoveAll(index)
	entries, err = r.runWithIndex(ctx, index, "", "ls-tree", "-r", "-z", r.Commit, "--", filepath.ToSlash(below))
	if err != nil {
		return "", err
	}
	if _, err := r.runWithIndex(ctx, index, entries, "update-index", "-z", "--index-info"); err != nil {
		return "", err
	}
	_, err = r.runWithIndex(ctx, index, "", "checkout-index", "--all", "--prefix="+filepath.ToSlash(to)+"/")
	return entries, err
}

// exportSubmodules exports the submodules among entries, and lists those that have not been fetched.
func (r Revision) exportSubmodules(ctx context.Context, entries, to string) (absent []string, err error) {
	for entry := range strings.SplitSeq(entries, "\x00") {
		commitAndPath, isSubmodule := strings.CutPrefix(entry, "160000 commit ")
		if !isSubmodule {
			continue
		}
		commit, path, _ := strings.Cut(commitAndPath, "\t")
		submodule := Revision{Name: path, Commit: commit, Root: filepath.Join(r.Root, path)}
		if _, err := os.Stat(filepath.Join(submodule.Root, ".git")); err != nil {
			absent = append(absent, path)
			continue
		}
		nested, err := submodule.Export(ctx, ".", filepath.Join(to, path))
		if err != nil {
			return nil, err
		}
		absent = append(absent, nested...)
	}
	return absent, nil
}

// runWithIndex runs git on another index file than the checkout's, with input as its standard input.
func (r Revision) runWithIndex(ctx context.Context, index, input string, args ...string) (string, error) {
	options := []string{
		"-c", "core.splitIndex=false",
		"-c", "core.sparseCheckout=false",
		"-c", "core.fsmonitor=false",
		"--literal-pathspecs",
	}
	cmd := command(ctx, r.Root, append(options, args...)...)
	cmd.Env = append(cmd.Env, "GIT_INDEX_FILE="+index)
	cmd.Stdin = strings.NewReader(input)
	return outputOf(cmd)
}
