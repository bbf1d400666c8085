package cli

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/backend/connect"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/sys/lock"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

func (a *app) doctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Say what this machine has, and what to do about the rest",
		Example: "  kernelgate doctor\n  kernelgate doctor --backend cuda --device 1",
		Args:    cobra.NoArgs,
	}
	readSettings := settingFlags(cmd, deviceFlags...)
	_ = cmd.Flags().MarkHidden("bench") // the flag exists
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := readSettings()
		if err != nil {
			return err
		}
		var out bytes.Buffer
		table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
		say := func(topic, format string, args ...any) {
			fmt.Fprintf(table, "%s\t%s\n", topic, fmt.Sprintf(format, args...))
		}
		say("kernelgate", "%s", version())
		if connect.CanMeasure {
			err = a.withPrograms(cmd.Context(), settings, nil, func(o job.Options) error { return examine(cmd.Context(), o, say) })
		} else {
			say("backend", "none: this build lists and compares; to measure, build on Linux with gcc and CGO_ENABLED=1")
		}
		_ = table.Flush() // into a buffer
		if _, failed := fmt.Fprint(a.stdout, escape.Log(out.String())); failed != nil {
			return failed
		}
		return err
	}
	return cmd
}

func examine(ctx context.Context, o job.Options, say func(topic, format string, args ...any)) error {
	j, err := job.New(ctx, o)
	if err != nil {
		return err
	}
	findings, err := j.Runner().Examine(ctx)
	for _, f := range findings {
		say(f.Topic, "%s", f.Text)
	}
	if err == nil {
		err = j.Runner().Identify(ctx)
	}
	if err != nil {
		return err
	}
	config := j.Runner().Config()
	for _, key := range slices.Sorted(maps.Keys(config)) {
		if !slices.Contains([]string{result.Sampling, result.CPU, result.Commit, "goos", "goarch"}, key) {
			say(key, "%s", config[key])
		}
	}
	say("locks", "%s; containers that share a device must share this folder", lock.Folder())
	if err := cmp.Or(j.CheckBaselines(), j.Reload(ctx)); err != nil {
		return err
	}
	if refusal := j.Refusal(); refusal != nil {
		say("baseline", "%s", strings.Join(refusal.Obstacles, "; "))
	} else {
		say("baseline", "%s, with %s of the quick suite", j.Folder(), plural.Count(len(j.Expected.Cases), "case"))
	}
	release, err := j.Lock(ctx)
	if err != nil {
		return err
	}
	defer release()
	c, err := j.Runner().Ceilings(ctx)
	if err != nil {
		return err
	}
	say("ceilings", "%.0f GB/s, %.0f GFLOP/s in float32, %.0f GFLOP/s in float64", c.Bandwidth/1e9, c.Float32/1e9, c.Float64/1e9)
	return nil
}
