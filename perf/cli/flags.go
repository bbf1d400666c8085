package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/pattern"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/tools/input"
	"github.com/kernelgate/kernelgate/perf/internal/tools/plan"
)

// Groups of job.AllSettings.
var (
	deviceFlags  = []string{"backend", "device", "threads", "isa", "baselines", "class"}
	measureFlags = with(deviceFlags, "ranks", "memory", "suite", "case", "model", "timeout", "pause", "no-telemetry")
	policyFlags  = []string{"margin", "bound", "strict", "any-hardware"}
	checkFlags   = slices.Concat(measureFlags, policyFlags, []string{"budget"})
)

func with(names []string, more ...string) []string { return slices.Concat(names, more) }

func without(names []string, unwanted ...string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return slices.Contains(unwanted, name) })
}

// settingFlags are --bench, and those of job.AllSettings that a command has.
type settingFlags struct {
	flags *pflag.FlagSet
	names []string
	bench *string
}

func addSettingFlags(cmd *cobra.Command, names []string) settingFlags {
	flags := cmd.Flags()
	for _, s := range job.AllSettings {
		if !slices.Contains(names, s.Flag) {
			continue
		}
		usage := s.Usage + " [$" + s.Variable() + "]"
		switch {
		case s.IsSwitch():
			flags.Bool(s.Flag, false, usage)
		case s.Flag == "case":
			flags.StringSlice(s.Flag, nil, usage)
		default:
			flags.String(s.Flag, s.Default, usage)
		}
		if choices := job.Choices[s.Flag]; choices != nil {
			completeFrom(cmd, s.Flag, choices)
		}
	}
	bench := flags.String("bench", "", "`pattern` that selects cases, as go test reads it")
	return settingFlags{flags: flags, names: names, bench: bench}
}

func (f settingFlags) read() (job.Settings, error) {
	given := map[string]string{}
	for _, name := range f.names {
		if f.flags.Changed(name) {
			given[name] = strings.Join(valuesOf(f.flags.Lookup(name)), ",")
		}
	}
	settings, err := job.ReadSettings(given, f.names...)
	if err != nil {
		return settings, err
	}
	settings.Bench, err = pattern.Parse(*f.bench)
	return settings, err
}

// importFlags give what other tools' files may not say.
type importFlags struct {
	options formats.Options
	world   string
}

func addImportFlags(cmd *cobra.Command, names ...string) *importFlags {
	f := &importFlags{}
	flags := cmd.Flags()
	for _, name := range names {
		switch name {
		case "collective":
			flags.StringSliceVar(&f.options.Collectives, name, nil,
				"`name` of the collective in an nccl-tests log that has none, or one for each of its tests")
		case "world":
			flags.StringVar(&f.world, name, "", "`ranks=R/nodes=N` of a table that does not say")
		case "node":
			flags.StringVar(&f.options.Node, name, "", "`name` of the node that an nvidia-smi log is from")
		case "gpus":
			flags.IntVar(&f.options.GPUs, name, 0, "`number` of GPUs in an nvidia-smi log that has no index")
		}
	}
	return f
}

// read returns a reader that applies the flags.
func (f *importFlags) read(a *app) (input.Reader, error) {
	in := a.input()
	o := f.options
	for i, name := range o.Collectives {
		collective, err := formats.ParseCollective(name)
		if err != nil {
			return in, fmt.Errorf("--collective: %w", err)
		}
		o.Collectives[i] = collective
	}
	o.World = comm.WorldOf(f.world)
	if f.world != "" && (o.World.Ranks == 0 || o.World.String() != f.world) {
		return in, fmt.Errorf("--world is %q: expected such as ranks=16/nodes=2, with at least 2 ranks", f.world)
	}
	if o.GPUs < 0 {
		return in, fmt.Errorf("--gpus is %d: expected a number of GPUs", o.GPUs)
	}
	in.Options = o
	return in, nil
}

func addImpactFlags(cmd *cobra.Command) *plan.Predictor {
	p := &plan.Predictor{}
	cmd.Flags().StringVar(&p.Step, "step", "",
		"training `step` whose change in time to predict, as dp=N/hp=N/pp=N/microbatches=N/layers=N/width=N/batch=N; default the policy's")
	cmd.Flags().StringArrayVar(&p.Profiles, "profile", nil, "`path` of results with further costs for that prediction; may be repeated")
	return p
}

// checkNotEmpty refuses an empty value, such as a script's unset variable, where that
// would quietly mean something else.
func checkNotEmpty(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if f := cmd.Flags().Lookup(name); f.Changed && f.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
	}
	return nil
}

func checkChoice(flag, value string, choices []string) error {
	if !slices.Contains(choices, value) {
		return fmt.Errorf("--%s is %q: expected one of %s", flag, value, strings.Join(choices, ", "))
	}
	return nil
}

func checkRounds(rounds int) error {
	const most = 1_000_000
	if rounds < 1 || rounds > most {
		return fmt.Errorf("--rounds is %d: expected 1 to %d", rounds, most)
	}
	return nil
}

func checkNoLauncher(cmd *cobra.Command) error {
	if launcher.Present() {
		return fmt.Errorf("%s cannot run under a launcher, whose ranks hold one program each; without one it uses every GPU of the node", cmd.Name())
	}
	return nil
}

// valuesOf lists a flag's values, or its only one. It is empty for a nil flag.
func valuesOf(f *pflag.Flag) []string {
	if f == nil {
		return nil
	}
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{f.Value.String()}
}
