package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/text/escape"
	"github.com/kernelgate/kernelgate/perf/internal/tools/tuner"
)

func (a *app) tune() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "tune FILE",
		Short: "Sweep collectives' configurations, and turn the results into NCCL tuner rules",
		Long: `Print an nccl_tuner.conf from a CSV of measurements, or from other results that name their algorithms; FILE may be -, for standard input.
With --conf, say which rules of an existing one are no longer the best.
With --measure, sweep algorithms, protocols and channels, and write that CSV to a new FILE or standard output.
With --plugin, print the C source of the NCCL plugin that applies a conf.`,
		Example: "  kernelgate tune --measure > sweep.csv\n  kernelgate tune sweep.csv > nccl_tuner.conf\n  kernelgate tune sweep.csv --conf nccl_tuner.conf",
		Args:    cobra.MaximumNArgs(1),
	}
	sweepFlags := []string{"device", "isa", "ranks", "memory", "timeout", "pause"}
	readSettings := settingFlags(cmd, append(slices.Clone(sweepFlags), "backend", "margin")...)
	flags := cmd.Flags()
	by := flags.String("by", tuner.Metrics[0], "`metric` that chooses the winners: "+strings.Join(tuner.Metrics, ", "))
	conf := flags.String("conf", "", "`file` of existing rules to judge")
	measure := flags.Bool("measure", false, "sweep, and write the CSV")
	plugin := flags.Bool("plugin", false, "print the C source of the plugin")
	readOptions := importFlags(cmd, "collective")
	var s sweep
	flags.IntVar(&s.rounds, "rounds", 5, "`number` of samples of each configuration")
	flags.Int64SliceVar(&s.sizes, "sizes", nil, "`bytes` to sweep; default 1 KiB to 1 GiB in steps of 4, and on the CPU to 16 MiB")
	flags.IntSliceVar(&s.channels, "channels", nil, "`numbers` of channels to sweep; default 0 (NCCL's choice),2,4,8,16,32, and on the CPU 1,2,4,8")
	flags.BoolVar(&s.forceLL128, "force-ll128", false, "also sweep ll128, even where NCCL would not allow it; it can corrupt data between GPUs without NVLink")
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		if *plugin {
			return a.printPlugin(flags.NFlag() + len(paths))
		}
		settings, err := readSettings()
		if err != nil {
			return err
		}
		misplaced, mode := append(slices.Clone(sweepFlags), "bench", "rounds", "sizes", "channels", "force-ll128"), "needs"
		if *measure {
			misplaced, mode = []string{"by", "conf", "margin", "collective"}, "judges a file, and does not go with"
		}
		if i := slices.IndexFunc(misplaced, flags.Changed); i >= 0 {
			return fmt.Errorf("--%s %s --measure", misplaced[i], mode)
		}
		path := cmp.Or(paths...)
		switch {
		case *measure:
			return a.sweep(cmd.Context(), settings, s, path)
		case path == "":
			return errors.New("name a CSV of measurements, or make one with --measure")
		case !slices.Contains(tuner.Metrics, *by):
			return fmt.Errorf("--by is %q: expected one of %s", *by, strings.Join(tuner.Metrics, ", "))
		}
		o := tuner.Options{Metric: *by, Margin: 0.02}
		if settings.Policy.Margin != nil {
			o.Margin = *settings.Policy.Margin
		}
		options, err := readOptions()
		if err != nil {
			return err
		}
		rows, err := a.readSweep(path, options)
		if err != nil {
			return err
		}
		if ncclsweep.FromCPU(rows) && !backend.Named(settings.Target.Backend).OnHost {
			return fmt.Errorf("%s was measured on a CPU, and says nothing of NCCL; sweep on the GPUs, or add --backend cpu to try the command out", path)
		}
		if flags.Changed("conf") {
			return a.review(*conf, path, rows, o)
		}
		return a.generate(path, rows, o)
	}
	return cmd
}

func (a *app) printPlugin(arguments int) error {
	if arguments > 1 {
		return errors.New("--plugin takes no file and no other flag; the plugin reads the conf when NCCL starts")
	}
	_, err := io.WriteString(a.stdout, tuner.Plugin)
	return err
}

// readSweep refuses a run that went wrong: its rules might choose what is broken.
func (a *app) readSweep(path string, o formats.Options) ([]ncclsweep.Measurement, error) {
	file, err := a.open(path, o)
	if err != nil {
		return nil, err
	}
	if a.noteOutcome(file); a.code != 0 {
		return nil, fmt.Errorf("%s: no rules are made or judged by a run that failed or broke off", file.Name)
	}
	rows, warnings, err := file.Sweep()
	if a.warn(warnings); err != nil {
		return nil, fmt.Errorf("%s: %w", file.Name, err)
	}
	return rows, nil
}

func (a *app) generate(path string, rows []ncclsweep.Measurement, o tuner.Options) error {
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

func (a *app) review(confPath, path string, rows []ncclsweep.Measurement, o tuner.Options) error {
	conf, err := readFile(a, confPath, tuner.ReadConf)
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
	_, err = fmt.Fprintln(a.stdout, escape.Log(strings.Join(append([]string{headline}, r.Findings...), "\n")))
	return err
}
