package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/pattern"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
)

// Groups of job.AllSettings.
var (
	deviceFlags  = []string{"backend", "device", "threads", "isa", "baselines", "class"}
	measureFlags = slices.Concat(deviceFlags, []string{"ranks", "memory", "suite", "case", "model", "timeout", "pause", "no-telemetry"})
	policyFlags  = []string{"margin", "bound", "strict", "any-hardware"}
)

// settingFlags adds --bench and the named settings to a command, and returns a
// function that reads them.
func settingFlags(cmd *cobra.Command, names ...string) func() (job.Settings, error) {
	flags := cmd.Flags()
	bench := flags.String("bench", "", "`pattern` that selects cases, as go test reads it")
	var cases *[]string
	for _, s := range job.AllSettings {
		usage := s.Usage + " [$" + s.Variable() + "]"
		switch {
		case !slices.Contains(names, s.Flag):
		case s.IsSwitch():
			flags.Bool(s.Flag, false, usage)
		case s.Flag == "case":
			cases = flags.StringSlice(s.Flag, nil, usage)
		default:
			flags.String(s.Flag, s.Default, usage)
			if choices := job.Choices[s.Flag]; choices != nil {
				completeFrom(cmd, s.Flag, choices)
			}
		}
	}
	return func() (job.Settings, error) {
		given := map[string]string{}
		for _, name := range names {
			if flags.Changed(name) {
				given[name] = flags.Lookup(name).Value.String()
			}
		}
		if flags.Changed("case") {
			given["case"] = strings.Join(*cases, ",")
		}
		settings, err := job.ReadSettings(given, names...)
		if err == nil {
			settings.Bench, err = pattern.Parse(*bench)
		}
		return settings, err
	}
}

// checkGiven refuses an empty value, such as a script's unset variable, where that
// would quietly mean something else.
func checkGiven(cmd *cobra.Command, names ...string) error {
	for _, name := range names {
		if f := cmd.Flags().Lookup(name); f.Changed && f.Value.String() == "" {
			return fmt.Errorf("--%s is empty", name)
		}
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

// importFlags adds the named flags, which give what other tools' files may not say,
// and returns a function that reads them.
func importFlags(cmd *cobra.Command, names ...string) func() (formats.Options, error) {
	var o formats.Options
	var world string
	for _, name := range names {
		switch flags := cmd.Flags(); name {
		case "collective":
			flags.StringSliceVar(&o.Collectives, name, nil, "`name` of the collective in an nccl-tests log that has none, or one for each of its tests")
		case "world":
			flags.StringVar(&world, name, "", "`ranks=R/nodes=N` of a table that does not say")
		case "node":
			flags.StringVar(&o.Node, name, "", "`name` of the node that an nvidia-smi log is from")
		case "gpus":
			flags.IntVar(&o.GPUs, name, 0, "`number` of GPUs in an nvidia-smi log that has no index")
		}
	}
	return func() (_ formats.Options, err error) {
		for i, name := range o.Collectives {
			if o.Collectives[i], err = formats.ParseCollective(name); err != nil {
				return o, fmt.Errorf("--collective: %w", err)
			}
		}
		if o.World = comm.WorldOf(world); world != "" && (o.World.Ranks == 0 || o.World.String() != world) {
			return o, fmt.Errorf("--world is %q: expected such as ranks=16/nodes=2, with at least 2 ranks", world)
		}
		if o.GPUs < 0 {
			return o, fmt.Errorf("--gpus is %d: expected a number of GPUs", o.GPUs)
		}
		return o, nil
	}
}
