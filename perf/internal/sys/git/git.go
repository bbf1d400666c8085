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
	folder, _ := existing(path)
	root, err := run(ctx, folder, nil, "rev-parse", "--show-toplevel")
	if err != nil {
		return Revision{}, fmt.Errorf("--base needs a git checkout around %s: %w", path, err)
	}
	commit, err := run(ctx, root, nil, "rev-parse", "--verify", "--quiet", "--end-of-options", name+"^{commit}")
	if err != nil || strings.HasPrefix(commit, "^") {
		return Revision{}, fmt.Errorf("--base %q: %s has no such commit; a shallow clone has to fetch it first", name, root)
	}
	return Revision{name, commit, filepath.FromSlash(root)}, nil
}

// existing splits a path into the nearest folder that exists, and the rest.
func existing(path string) (folder, rest string) {
	folder, _ = filepath.Abs(path) // without a working directory, git says so
	for {
		if info, err := os.Stat(folder); err == nil && info.IsDir() || folder == filepath.Dir(folder) {
			return folder, rest
		}
		folder, rest = filepath.Dir(folder), filepath.Join(filepath.Base(folder), rest)
	}
}

// Within returns a path as the checkout's root sees it. Links inside the checkout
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
	folder, rest := existing(path)
	if resolved, err := filepath.EvalSymlinks(folder); err == nil && resolved != folder {
		return r.Within(filepath.Join(resolved, rest))
	}
	return "", fmt.Errorf("%s is outside the checkout %s", path, r.Root)
}

// Export writes into a new folder the revision's files below a path of the
// checkout, with those of the submodules that the working tree has. It lists the others.
func (r Revision) Export(ctx context.Context, below, to string) (absent []string, err error) {
	if to, err = filepath.Abs(to); err == nil {
		err = os.MkdirAll(to, 0o777)
	}
	if err != nil {
		return nil, err
	}
	// An index of its own. git archive would leave out what is marked export-ignore.
	index := to + ".index"
	defer os.RemoveAll(index)
	git := func(input string, args ...string) (string, error) {
		return run(ctx, r.Root, func(cmd *exec.Cmd) {
			cmd.Env, cmd.Stdin = append(cmd.Env, "GIT_INDEX_FILE="+index), strings.NewReader(input)
		}, append([]string{"-c", "core.splitIndex=false", "-c", "core.sparseCheckout=false", "-c", "core.fsmonitor=false", "--literal-pathspecs"}, args...)...)
	}
	entries, err := git("", "ls-tree", "-r", "-z", r.Commit, "--", filepath.ToSlash(below))
	if err == nil {
		_, err = git(entries, "update-index", "-z", "--index-info")
	}
	if err == nil {
		_, err = git("", "checkout-index", "--all", "--prefix="+filepath.ToSlash(to)+"/")
	}
	for entry := range strings.SplitSeq(entries, "\x00") {
		if link, ok := strings.CutPrefix(entry, "160000 commit "); ok && err == nil {
			commit, path, _ := strings.Cut(link, "\t")
			var further []string
			if _, unfetched := os.Stat(filepath.Join(r.Root, path, ".git")); unfetched == nil {
				further, err = Revision{path, commit, filepath.Join(r.Root, path)}.Export(ctx, ".", filepath.Join(to, path))
			} else {
				further = []string{path}
			}
			absent = append(absent, further...)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("read the files of %s: %w", r, err)
	}
	return absent, nil
}

// Fork returns the commit at which HEAD left the revision's history, if that has gone
// on since. A shallow clone may not tell.
func (r Revision) Fork(ctx context.Context) string {
	common, err := run(ctx, r.Root, nil, "merge-base", r.Commit, "HEAD")
	if err != nil || common == r.Commit {
		return ""
	}
	return common[:12]
}

// Ignores reports whether git leaves a path out of every commit.
func (r Revision) Ignores(ctx context.Context, path string) bool {
	_, err := run(ctx, r.Root, nil, "check-ignore", "--quiet", "--", path)
	return err == nil
}

// Changed lists the files, from the checkout's root, in which the working tree differs
// from the revision.
func (r Revision) Changed(ctx context.Context) ([]string, error) {
	// --name-only would rewrite the index, or else list the files that were only touched.
	counts, err := run(ctx, r.Root, nil, "-c", "diff.autoRefreshIndex=false", "diff", "--numstat", "--no-renames", "-z", r.Commit, "--")
	if err != nil {
		return nil, err
	}
	added, err := run(ctx, r.Root, nil, "ls-files", "--others", "--exclude-standard", "-z")
	edited := lineCounts.ReplaceAllString("\x00"+counts, "\x00")
	return strings.FieldsFunc(edited+added, func(r rune) bool { return r == 0 }), err
}

var lineCounts = regexp.MustCompile(`\x00[\d-]+\t[\d-]+\t`)

// Tracks reports whether a folder is in a checkout that has any of its files.
func Tracks(ctx context.Context, folder string) bool {
	files, err := run(ctx, folder, nil, "ls-files")
	return err == nil && files != ""
}

func run(ctx context.Context, folder string, prepare func(*exec.Cmd), args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", args...)
	cmd.Dir = folder
	// A hook sets these, for another folder and the real index.
	cmd.Env = slices.DeleteFunc(cmd.Environ(), func(v string) bool {
		name, _, _ := strings.Cut(v, "=")
		return name == "GIT_DIR" || name == "GIT_WORK_TREE" || name == "GIT_INDEX_FILE"
	})
	if prepare != nil {
		prepare(cmd)
	}
	output, err := cmd.Output()
	if exit := new(exec.ExitError); errors.As(err, &exit) && len(exit.Stderr) > 0 {
		err = fmt.Errorf("git: %s", bytes.TrimSpace(exit.Stderr))
	}
	return strings.TrimSuffix(string(output), "\n"), err
}
