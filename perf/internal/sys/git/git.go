// Package git reads other revisions of a checkout. It changes nothing in it.
package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// A Revision is a commit of a checkout.
type Revision struct {
	Name   string // as the user gave it
	Commit string
	Root   string // of the checkout
}

func (r Revision) String() string {
	if strings.HasPrefix(r.Commit, r.Name) {
		return r.Commit[:12]
	}
	return r.Name + " (" + r.Commit[:12] + ")"
}

// Find resolves a name in the checkout that holds path, which need not exist.
func Find(ctx context.Context, path, name string) (Revision, error) {
	folder, _ := splitExisting(path)
	root, err := run(ctx, folder, "rev-parse", "--show-toplevel")
	if err != nil {
		return Revision{}, fmt.Errorf("--base needs a git checkout around %s: %w", path, err)
	}
	commit, err := run(ctx, root, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err != nil || strings.HasPrefix(commit, "^") {
		return Revision{}, fmt.Errorf("--base %q: %s has no such commit; a shallow clone has to fetch it first", name, root)
	}
	return Revision{Name: name, Commit: commit, Root: filepath.FromSlash(root)}, nil
}

// splitExisting splits a path into the nearest folder that exists, and the rest.
func splitExisting(path string) (folder, rest string) {
	folder, _ = filepath.Abs(path) // without a working directory, git says so
	for !isFolder(folder) && folder != filepath.Dir(folder) {
		rest = filepath.Join(filepath.Base(folder), rest)
		folder = filepath.Dir(folder)
	}
	return folder, rest
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Within makes a path relative to the checkout's root. Links inside the checkout
// are not followed: a change could point them anywhere.
func (r Revision) Within(path string) (string, error) {
	root, err := os.Stat(r.Root)
	if err != nil {
		return "", err
	}
	whole, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	// Find the outermost folder on the path that is the root.
	var found string
	for folder := whole; ; folder = filepath.Dir(folder) {
		if info, err := os.Stat(folder); err == nil && os.SameFile(info, root) {
			found = folder
		}
		if folder == filepath.Dir(folder) {
			break
		}
	}
	if found != "" {
		return filepath.Rel(found, whole)
	}
	// The way into the checkout is itself a link.
	folder, rest := splitExisting(path)
	if resolved, err := filepath.EvalSymlinks(folder); err == nil && resolved != folder {
		return r.Within(filepath.Join(resolved, rest))
	}
	return "", fmt.Errorf("%s is outside the checkout %s", path, r.Root)
}

// Fork returns the commit at which HEAD branched off from the revision's history. It is empty
// if HEAD contains the revision, or if a shallow clone cannot tell.
func (r Revision) Fork(ctx context.Context) string {
	common, err := run(ctx, r.Root, "merge-base", r.Commit, "HEAD")
	if err != nil || common == r.Commit {
		return ""
	}
	return common[:12]
}

// Ignores reports whether git leaves a path out of every commit.
func (r Revision) Ignores(ctx context.Context, path string) bool {
	_, err := run(ctx, r.Root, "check-ignore", "--quiet", "--", path)
	return err == nil
}

// Changed lists the files, from the checkout's root, in which the working tree differs
// from the revision.
func (r Revision) Changed(ctx context.Context) ([]string, error) {
	// --name-only would rewrite the index, or else list the files that were only touched.
	counts, err := run(ctx, r.Root, "-c", "diff.autoRefreshIndex=false", "diff", "--numstat", "--no-renames", "-z", r.Commit, "--")
	if err != nil {
		return nil, err
	}
	added, err := run(ctx, r.Root, "ls-files", "--others", "--exclude-standard", "-z")
	edited := lineCounts.ReplaceAllString("\x00"+counts, "\x00")
	return strings.FieldsFunc(edited+added, func(r rune) bool { return r == 0 }), err
}

// lineCounts matches the two numbers that --numstat puts before a file's name.
var lineCounts = regexp.MustCompile(`\x00[\d-]+\t[\d-]+\t`)

// Tracks reports whether a folder is in a checkout that has any of its files.
func Tracks(ctx context.Context, folder string) bool {
	files, err := run(ctx, folder, "ls-files")
	return err == nil && files != ""
}

// run runs git in a folder, and returns its output.
func run(ctx context.Context, folder string, args ...string) (string, error) {
	return outputOf(command(ctx, folder, args...))
}

func command(ctx context.Context, folder string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = folder
	// Inside a git hook these variables are set, and would point git at the wrong files.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	return cmd
}

// outputOf returns what a command prints, without the last newline. An error has git's own message.
func outputOf(cmd *exec.Cmd) (string, error) {
	output, err := cmd.Output()
	var exit *exec.ExitError
	if errors.As(err, &exit) && len(exit.Stderr) > 0 {
		err = fmt.Errorf("git: %s", bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}
