package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/sys/git"
)

// withScratch calls do with a folder that is removed afterwards.
func withScratch(do func(folder string) error) (err error) {
	folder, err := job.Scratch()
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(folder)) }()
	return do(folder)
}

// withRules calls do with settings that have their policy. If a revision is named,
// that and the baselines are the revision's, and annotate adds to a report what the
// working tree changes in them.
func withRules(ctx context.Context, s job.Settings, name string, do func(s job.Settings, annotate func(*gate.Report)) error) error {
	named := s.NamedBaselines
	s.NamedBaselines = named && name == "" // a change may have removed the folder
	// A change must not break the files for those that come after it.
	if err := s.LoadPolicy(); err != nil {
		return err
	}
	if name == "" {
		return do(s, func(*gate.Report) {})
	}
	revision, err := git.Find(ctx, filepath.Dir(filepath.Clean(s.Baselines)), name)
	if err != nil {
		return err
	}
	below, err := revision.Within(s.Baselines)
	if err != nil {
		return err
	}
	return withScratch(func(scratch string) error {
		base, root := s, filepath.Join(scratch, "base")
		base.Baselines, base.Origin = filepath.Join(root, below), name+":"+below
		base.Base = &revision
		_, absent := os.Stat(s.Baselines)
		base.NamedBaselines = named && (absent != nil || baseline.IsClass(s.Baselines)) // or it may have added it
		// The scratch folder will be gone when someone reads an error.
		rename := func(err error) error {
			if err != nil && strings.Contains(err.Error(), base.Baselines) {
				return renamed{err, strings.ReplaceAll(err.Error(), base.Baselines, base.Origin)}
			}
			return err
		}
		if _, err := revision.Export(ctx, below, root); err != nil {
			return err
		}
		if err := base.LoadPolicy(); err != nil {
			return err
		}
		edits, err := editsTo(ctx, revision, base, s)
		if err == nil {
			fork := revision.Fork(ctx)
			err = do(base, func(r *gate.Report) {
				if r.Edits = edits; fork != "" {
					r.Notes = append(r.Notes, fmt.Sprintf("%s has commits that HEAD lacks, so their gains show as losses and edits here; merge it, or use --base %s", name, fork))
				}
			})
		}
		return rename(err)
	})
}

type renamed struct {
	error
	text string
}

func (r renamed) Error() string { return r.text }
func (r renamed) Unwrap() error { return r.error }

func editsTo(ctx context.Context, revision git.Revision, base, here job.Settings) (*gate.Edits, error) {
	classes := slices.DeleteFunc(baseline.Classes(here.Baselines), func(class string) bool {
		folder, _ := filepath.Abs(filepath.Join(here.Baselines, class))
		return revision.Ignores(ctx, folder)
	})
	classes = slices.Compact(slices.Sorted(slices.Values(append(classes, baseline.Classes(base.Baselines)...))))
	rows, unread, err := policy.RowEdits(base.Baselines, here.Baselines, classes, base.Policy)
	edits := &gate.Edits{Base: revision.String(), Cases: rows, Others: policy.RuleEdits(base.Policy.Rules, here.Policy.Rules)}
	for _, class := range unread {
		edits.Others = append(edits.Others, "replaces the baseline of "+class+", which could not be read")
	}
	if len(edits.Cases)+len(edits.Others) == 0 {
		return nil, err
	}
	return edits, err
}
