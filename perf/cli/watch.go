package cli

import (
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/tools/watch"
)

func (a *app) watch() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch -- COMMAND [ARGUMENTS]",
		Short: "Sample every GPU around a command",
		Long: "Sample every GPU around a command, pass on its signals and its exit code, and write a summary as CSV.\n" +
			"With --merge, combine such summaries instead.",
		Example: "  kernelgate watch --output $(hostname).csv -- python train.py\n  kernelgate watch --merge head.csv worker.csv",
		Args:    cobra.MinimumNArgs(1),
	}
	w := &watch.Watcher{Stdout: a.stdout, Log: a.log}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVarP(&w.Output, "output", "o", "",
		"`file` for the summary, which is brought up to date each minute; default standard output, at the end")
	flags.StringVar(&w.Samples, "samples", "", "`file` for every sample, as CSV")
	flags.DurationVar(&w.Interval, "interval", time.Second, "`duration` between samples")
	merge := flags.Bool("merge", false, "combine the summaries in the named files or folders")
	cmd.MarkFlagsMutuallyExclusive("merge", "samples")

	cmd.RunE = func(_ *cobra.Command, args []string) error {
		outputErr := a.outputs.Add(w.Output)
		var samplesErr error
		if info, err := os.Stat(w.Samples); err != nil || info.Mode().IsRegular() { // the samples may also go to a pipe
			samplesErr = a.outputs.Add(w.Samples)
		}
		if err := errors.Join(outputErr, samplesErr); err != nil {
			return err
		}
		if w.Interval < time.Millisecond {
			return fmt.Errorf("--interval is %v: expected 1ms or more", w.Interval)
		}
		if *merge {
			return w.Merge(a.input(), args)
		}
		outcome, err := w.Around(args)
		a.code = outcome.Code
		if outcome.Code == 0 && outcome.WriteFailed {
			a.code = exitUsage
		}
		return err
	}
	return cmd
}
