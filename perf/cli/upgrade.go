package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/tools/upgrade"
)

func (a *app) upgrade() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "upgrade",
		Short:   "Gate a driver upgrade: go, no-go or cannot tell",
		Example: "  kernelgate upgrade before --device all\n  # install the driver, and reboot\n  kernelgate upgrade after",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			return errors.New("say upgrade before, upgrade after or upgrade compare")
		},
	}
	cmd.AddCommand(a.upgradeBefore(), a.upgradeAfter(), a.upgradeCompare())
	return cmd
}

func (a *app) upgradeCompare() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "compare BEFORE AFTER",
		Short:   "Give the verdict from saved results, without a GPU",
		Long:    "Give the verdict from saved results. Each side is a file in any format that convert reads, a folder of such files, or a class's baseline.",
		Example: "  kernelgate upgrade compare kernelgate-upgrade/before kernelgate-upgrade/after",
		Args:    cobra.ExactArgs(2),

		Annotations: readsFolders,
	}
	readSettings, readVerdict := settingFlags(cmd, "margin", "bound", "baselines"), a.verdictFlags(cmd)
	readOptions := importFlags(cmd, "collective", "world")
	cmd.RunE = func(_ *cobra.Command, paths []string) error {
		settings, err := readSettings()
		conclude, verdictErr := readVerdict()
		options, optionsErr := readOptions()
		if err := errors.Join(err, verdictErr, optionsErr, settings.CheckBaselines()); err != nil {
			return err
		}
		before, err := a.readSide(paths[0], options)
		if err != nil {
			return err
		}
		after, err := a.readSide(paths[1], options)
		if err != nil {
			return err
		}
		return conclude(before, after, settings, options)
	}
	return cmd
}

// A conclusion judges two sides, reports, and sets the exit code.
type conclusion func(before, after []upgrade.Unit, settings job.Settings, o formats.Options) error

func (a *app) verdictFlags(cmd *cobra.Command) func() (conclusion, error) {
	readFormat, impact := reportFlags(a, cmd, report.OfUpgrade), a.impactFlags(cmd)
	accepted := cmd.Flags().StringSlice("accept", nil, "`keys` of confounders that are part of the change, such as kernel")
	setAside := cmd.Flags().StringSlice("set-aside", nil, "`attempts` that are not to count, as NUMBER or HOST:NUMBER; the page still shows them")
	return func() (conclusion, error) {
		format, err := readFormat()
		_, badName := upgrade.ParseAttemptNames(*setAside, nil)
		return func(before, after []upgrade.Unit, settings job.Settings, o formats.Options) error {
			names, err := upgrade.ParseAttemptNames(*setAside, after)
			if err != nil {
				return fmt.Errorf("--set-aside: %w", err)
			}
			r := upgrade.Compare(before, after, upgrade.Options{Policy: settings.Policy, Accepted: *accepted, SetAside: names, Keep: selection(settings)})
			noteImports(r, slices.Concat(before, after))
			if len(r.Cases) == 0 {
				return fmt.Errorf("--bench %q matches no case on either side", settings.Bench)
			}
			var old []*result.Case
			for _, u := range before {
				old = append(old, u.Cases...)
			}
			a.code, r.Impact = r.ExitCode(), impact.predictUnruled(&r.Report, old, settings, o)
			return format(a.stdout, r)
		}, errors.Join(err, badName, impact.check())
	}
}

func noteImports(r *upgrade.Report, units []upgrade.Unit) {
	var sets []*result.Set
	for _, u := range units {
		if len(u.Settings(result.ImportedFrom)) > 0 {
			sets = append(sets, u.Set)
		}
	}
	if sets != nil {
		r.Notes = slices.Concat(r.Notes, []string{gate.MarginAlone}, formats.Caveats(sets...))
		r.Suggest(func(gate.Case) string { return "" }) // another tool measured them
	}
}

// readUnits reads what upgrade itself has saved.
func (a *app) readUnits(path string) ([]upgrade.Unit, error) {
	return a.readSide(path, formats.Options{})
}

// readSide returns the results of each device and attempt, in order of first appearance.
func (a *app) readSide(path string, o formats.Options) (units []upgrade.Unit, err error) {
	if baseline.IsClass(path) {
		set, err := baseline.Load(path)
		if err != nil {
			return nil, err
		}
		config := maps.Clone(set.Cases[0].Samples[0].Config)
		return []upgrade.Unit{{Place: result.Place{Host: config[result.Host], DeviceID: config[result.DeviceID]}, Config: config, Set: set}}, nil
	}
	files, err := a.resultsIn([]string{path})
	if err != nil {
		return nil, err
	}
	numbers, sources := map[string]int{}, map[string]string{}
	for _, file := range files {
		parts, err := readFile(a, file, func(r io.Reader, name string) ([]formats.Part, error) { return a.readParts(r, name, o) })
		if err != nil {
			return nil, err
		}
		for _, part := range parts {
			u := upgrade.Unit{Place: part.Place, Config: part.Config, Set: &result.Set{}}
			// Another tool's logs may come one for each collective.
			claims := []string{u.Key()}
			if part.Config[result.ImportedFrom] != "" {
				claims = nil
				for _, c := range part.Cases {
					claims = append(claims, strings.TrimSpace(u.Key()+" "+c.Name))
				}
			}
			for _, claim := range claims {
				if sources[claim] = cmp.Or(sources[claim], file); sources[claim] != file && claim != "" {
					return nil, fmt.Errorf("%s and %s both have results of %s; keep one of them on this side", sources[claim], file, cmp.Or(u.String(), claim))
				}
			}
			key := fmt.Sprint(u.Attempt(), " ", u.Key())
			if _, seen := numbers[key]; !seen {
				numbers[key] = len(units)
				units = append(units, u)
			}
			units[numbers[key]].Absorb(part.Set)
		}
	}
	if len(units) == 0 {
		return nil, fmt.Errorf("%s has no results", path)
	}
	return units, nil
}

func (a *app) readParts(r io.Reader, name string, o formats.Options) (parts []formats.Part, err error) {
	kind, r, err := formats.Recognise(r, name)
	if err != nil {
		return nil, err
	}
	if kind != formats.Bench {
		file, err := formats.ReadAs(kind, r, name, o)
		if err != nil {
			return nil, err
		}
		a.warn(file.Warnings)
		return file.Parts()
	}
	err = result.Split(r, name, func(part result.Part) error {
		set, err := part.Read()
		parts = append(parts, formats.Part{Place: part.Place, Config: part.Config, Set: set})
		return err
	})
	return parts, err
}
