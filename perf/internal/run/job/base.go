package job

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
)

// A base is the git revision that a change is reviewed against. Its baselines and its policy
// judge the run, so that the change cannot approve itself by editing them.
type base struct {
	revision git.Revision
	name     string      // as the user gave it, such as origin/main
	origin   string      // names its folder of baselines in messages, such as origin/main:baselines
	edits    *gate.Edits // the working tree's, to the baselines and the policy; or nil
	fork     string      // the commit that HEAD branched from, if the revision has moved on since
}

// LoadRules is LoadPolicy for a run that may have a base revision. If one is named, Baselines
// becomes a copy of that revision's folder, and the policy is the copy's.
func (o *Options) LoadRules(ctx context.Context, revisionName string) error {
	if revisionName == "" {
		return o.LoadPolicy()
	}
	// The working tree's policy has to be readable too, or it would break later changes.
	here := o.Settings
	here.NamedBaselines = false // the change may have removed the folder
	if err := here.LoadPolicy(); err != nil {
		return err
	}

	revision, err := git.Find(ctx, filepath.Dir(filepath.Clean(here.Baselines)), revisionName)
	if err != nil {
		return err
	}
	below, err := revision.Within(here.Baselines)
	if err != nil {
		return err
	}
	scratch, err := o.Scratch.NewFolder()
	if err != nil {
		return err
	}
	root := filepath.Join(scratch, "base")
	if _, err := revision.Export(ctx, below, root); err != nil {
		return err
	}

	o.base = &base{revision: revision, name: revisionName, origin: revisionName + ":" + below}
	o.Baselines = filepath.Join(root, below)
	if _, err := os.Stat(here.Baselines); err == nil && !baseline.IsClass(here.Baselines) {
		o.NamedBaselines = false // the change may have added the folder
	}
	if err := o.LoadPolicy(); err != nil {
		return err
	}
	o.base.edits, err = editsSince(ctx, revision, o.Settings, here)
	if err != nil {
		return o.NameBaseIn(err)
	}
	o.base.fork = revision.Fork(ctx)
	return nil
}

// editsSince compares the working tree's baselines and policy with a revision's. It returns
// nil if they are the same.
func editsSince(ctx context.Context, revision git.Revision, was, is Settings) (*gate.Edits, error) {
	classes := baseline.Classes(was.Baselines)
	for _, class := range baseline.Classes(is.Baselines) {
		// The class local has a .gitignore of its own, which ignores its files and not its folder.
		file, _ := filepath.Abs(filepath.Join(is.Baselines, class, "environment.csv")) // the working directory exists
		if !revision.Ignores(ctx, file) {
			classes = append(classes, class)
		}
	}
	slices.Sort(classes)
	classes = slices.Compact(classes)

	rows, unread, err := policy.RowEdits(was.Baselines, is.Baselines, classes, was.Policy)
	if err != nil {
		return nil, err
	}
	others := policy.RuleEdits(was.Policy.Rules, is.Policy.Rules)
	for _, class := range unread {
		others = append(others, "replaces the baseline of "+class+", which could not be read")
	}
	if len(rows)+len(others) == 0 {
		return nil, nil
	}
	return &gate.Edits{Base: revision.String(), Cases: rows, Others: others}, nil
}

// NoteEdits adds to a report what the working tree changes in the base revision's baselines
// and policy. Without a base revision it does nothing.
func (s *Settings) NoteEdits(r *gate.Report) {
	if s.base == nil {
		return
	}
	r.Edits = s.base.edits
	if s.base.fork != "" {
		const note = "%s has commits that HEAD lacks, so their gains show as losses and edits here; merge it, or use --base %s"
		r.Notes = append(r.Notes, fmt.Sprintf(note, s.base.name, s.base.fork))
	}
}

// NameBaseIn has an error name the base revision's baselines in place of their temporary
// copy, which will be gone when someone reads the message. The error may be nil.
func (s *Settings) NameBaseIn(err error) error {
	if err == nil || s.base == nil {
		return err
	}
	return rewordedError{cause: err, text: strings.ReplaceAll(err.Error(), s.Baselines, s.base.origin)}
}

type rewordedError struct {
	cause error
	text  string
}

func (e rewordedError) Error() string { return e.text }
func (e rewordedError) Unwrap() error { return e.cause }
