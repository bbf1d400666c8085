package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
	"github.com/kernelgate/kernelgate/perf/internal/tools/input"
	"github.com/kernelgate/kernelgate/perf/internal/tools/tuner"
)

// sweepSettings are the settings that only tune --measure has a use for.
var sweepSettings = []string{"device", "isa", "ranks", "memory", "timeout", "pause"}

func (a *app) tune() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune FILE",
		Short: "Sweep collectives' configurations, and turn the results into NCCL tuner rules",
		Long: `Print an nccl_tuner.conf from a CSV of measurements, or from other results that name their algorithms; FILE may be -, for standard input.
With --conf, say which rules of an existing one are no longer the best.
With --measure, sweep algorithms, protocols and channels, and write that CSV to a new FILE or standard output.
With --plugin, print the C source of the NCCL plugin that applies a conf.`,
		Example: "  kernelgate tune --measure > sweep.csv\n  kernelgate tune sweep.csv > nccl_tuner.conf\n" +
			"  kernelgate tune sweep.csv --conf nccl_tuner.conf",
		Args: cobra.MaximumNArgs(1),
	}
	settingFlags := addSettingFlags(cmd, with(sweepSettings, "backend", "margin"))
	importFlags := addImportFlags(cmd, "collective")
	flags := cmd.Flags()
	ranking := tuner.Options{Margin: 0.02}
	flags.StringVar(&ranking.Metric, "by", tuner.Metrics[0], "`metric` that chooses the winners: "+strings.Join(tuner.Metrics, ", "))
	conf := flags.String("conf", "", "`file` of existing rules to judge")
	measure := flags.Bool("measure", false, "sweep, and write the CSV")
	plugin := flags.Bool("plugin", false, "print the C source of the plugin")
	var sweep tuner.Sweep
	flags.IntVar(&sweep.Rounds, "rounds", 5, "`number` of samples of each configuration")
	flags.Int64SliceVar(&sweep.Sizes, "sizes", nil, "`bytes` to sweep; default 1 KiB to 1 GiB in steps of 4, and on the CPU to 16 MiB")
	flags.IntSliceVar(&sweep.Channels, "channels", nil,
		"`numbers` of channels to sweep; default 0 (NCCL's choice),2,4,8,16,32, and on the CPU 1,2,4,8")
	flags.BoolVar(&sweep.ForceLL128, "force-ll128", false,
		"also sweep ll128, even where NCCL would not allow it; it can corrupt data between GPUs without NVLink")

	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *plugin {
			return a.printPlugin(flags.NFlag() + len(paths))
		}
		settings, err := settingFlags.read()
		if err != nil {
			return err
		}
		if err := checkTuneMode(flags, *measure); err != nil {
			return err
		}
		path := cmp.Or(paths...) // there is one at most
		if *measure {
			return a.sweep(cmd.Context(), sweep, settings, path)
		}

		if path == "" {
			return errors.New("name a CSV of measurements, or make one with --measure")
		}
		if err := checkChoice("by", ranking.Metric, tuner.Metrics); err != nil {
			return err
		}
		if settings.Policy.Margin != nil {
			ranking.Margin = *settings.Policy.Margin
		}
		in, err := importFlags.read(a)
		if err != nil {
			return err
		}
		rows, outcome, err := in.Sweep(path)
		if err != nil {
			a.code = exitCodeOf(outcome)
			return err
		}
		if ncclsweep.FromCPU(rows) && !backend.Named(settings.Target.Backend).OnHost {
			return fmt.Errorf("%s was measured on a CPU, and says nothing of NCCL; "+
				"sweep on the GPUs, or add --backend cpu to try the command out", path)
		}
		if flags.Changed("conf") {
			return a.printReview(*conf, path, rows, ranking)
		}
		return a.printRules(path, rows, ranking)
	}
	return cmd
}

// checkTuneMode refuses a flag for measuring when a file is judged, and the other way round.
func checkTuneMode(flags *pflag.FlagSet, measure bool) error {
	misplaced := with(sweepSettings, "bench", "rounds", "sizes", "channels", "force-ll128")
	complaint := "needs --measure"
	if measure {
		misplaced = []string{"by", "conf", "margin", "collective"}
		complaint = "judges a file, and does not go with --measure"
	}
	if i := slices.IndexFunc(misplaced, flags.Changed); i >= 0 {
		return fmt.Errorf("--%s %s", misplaced[i], complaint)
	}
	return nil
}

func (a *app) printPlugin(arguments int) error {
	if arguments > 1 {
		return errors.New("--plugin takes no file and no other flag; the plugin reads the conf when NCCL starts")
	}
	_, err := io.WriteString(a.stdout, tuner.Plugin)
	return err
}

func (a *app) sweep(ctx context.Context, sweep tuner.Sweep, settings job.Settings, path string) error {
	if path == "-" {
		path = ""
	}
	// Without --measure the same argument is read, so a slip must not replace it.
	if _, err := os.Stat(path); err == nil {
		return fmt.Errorf("%s exists; name a new file for the sweep", path)
	}
	if err := errors.Join(checkRounds(sweep.Rounds), a.outputs.Add(path)); err != nil {
		return err
	}
	outcome, err := sweep.Run(ctx, a.jobOptions(settings), path, a.stdout)
	a.code = exitCodeOf(outcome)
	return err
}

func (a *app) printRules(path string, rows []ncclsweep.Measurement, o tuner.Options) error {
	conf, warnings, err := tuner.Generate(rows, o)
	for _, warning := range warnings {
		a.log.Printf("warning: %s: %s", path, warning)
	}
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	_, err = io.WriteString(a.stdout, conf)
	return err
}

func (a *app) printReview(confPath, path string, rows []ncclsweep.Measurement, o tuner.Options) error {
	conf, err := input.Parse(a.input(), confPath, tuner.ReadConf)
	if err != nil {
		return err
	}
	r, err := conf.Review(rows, o)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if r.Stale > 0 {
		a.code = exitFailed
	} else if r.Current == 0 {
		a.code = exitNoVerdict
	}
	headline := fmt.Sprintf("rules of %s by %s: %d stale, %d still the best, %d not judged", confPath, o.Metric, r.Stale, r.Current, r.Unjudged)
	lines := append([]string{headline}, r.Findings...)
	_, err = fmt.Fprintln(a.stdout, escape.Log(strings.Join(lines, "\n")))
	return err
}
