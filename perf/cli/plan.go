package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/formats"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/workload"
	"github.com/kernelgate/kernelgate/perf/internal/tools/plan"
	"github.com/kernelgate/kernelgate/perf/internal/tools/plan/view"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

func (a *app) plan() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan",
		Short: "Predict a training step on every layout, and list them best first",
		Long: `Simulate a training step on every layout of up to so many devices, and list them best first.
The costs come from measured GEMM, Bandwidth and Collective results, or from DistIR's model.`,
		Example: "  kernelgate plan --devices 16 --profile distir\n  kernelgate plan --devices 64 --profile full.txt --profile all_reduce.log --format html > plan.html\n" +
			"  kernelgate plan --devices 2 --model layers=8/width=256/batch=256 --cases",
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	readQuestion, readOptions := questionFlags(cmd), importFlags(cmd, "collective", "world")
	paths := flags.StringArray("profile", nil, "`path` of results or of a class's baseline, which may be repeated; or distir, or distir-corrected")
	var o workload.Options
	flags.StringVar(&o.Impl, "impl", "", "`name` of the GEMMs' implementation; default cublas if the profile has it, else native")
	flags.StringVar(&o.Dtype, "dtype", "", "`name` of the elements' type; default float32")
	flags.Int64Var(&o.PerNode, "per-node", 0, "`number` of devices on a node; default as in the profile's results across nodes")
	flags.Float64Var(&o.Memory, "memory", 0, "`GiB` that a device has; default that of the profile's class")
	flags.StringVar(&o.Optimizer, "optimizer", workload.Optimizers[0], "`name` of the optimizer whose state takes memory: "+strings.Join(workload.Optimizers, ", "))
	completeFrom(cmd, "optimizer", workload.Optimizers)
	format := flags.String("format", view.Formats[0], "`name` of the format: "+strings.Join(view.Formats, ", "))
	completeFrom(cmd, "format", view.Formats)
	top := flags.Int("top", 0, "`number` of layouts to show; default all")
	cases := flags.Bool("cases", false, "print the cases that would make a profile exact, for run --case")
	cmd.MarkFlagsMutuallyExclusive("cases", "format")
	cmd.MarkFlagsMutuallyExclusive("cases", "top")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		question, err := readQuestion()
		options, optionsErr := readOptions()
		switch err := errors.Join(err, optionsErr, o.Check()); {
		case err != nil:
			return err
		case !slices.Contains(view.Formats, *format):
			return fmt.Errorf("--format is %q: expected one of %s", *format, strings.Join(view.Formats, ", "))
		case flags.Changed("memory") && (!(o.Memory > 0) || math.IsInf(o.Memory, 0)):
			return fmt.Errorf("--memory is %g: expected a positive number of GiB", o.Memory)
		case flags.Changed("per-node") && o.PerNode < 1:
			return fmt.Errorf("--per-node is %d: expected a number of devices", o.PerNode)
		case *top < 0:
			return fmt.Errorf("--top is %d: expected a number of layouts", *top)
		case len(*paths) == 0 && !*cases:
			return errors.New("name the costs with --profile: results, a class's baseline, or distir")
		}
		profile, err := a.readProfile(*paths, o, options)
		if err != nil {
			return err
		}
		if *cases {
			return a.listCases(profile, question)
		}
		answer, err := profile.Search(question)
		if err != nil {
			return err
		}
		warnings, err := view.Write(a.stdout, answer, *format, *top)
		a.warn(warnings)
		return err
	}
	return cmd
}

func questionFlags(cmd *cobra.Command) func() (plan.Question, error) {
	const mostDevices = 1 << 20
	flags := cmd.Flags()
	devices := flags.Int64("devices", 0, "`number` of devices; layouts of fewer are listed too")
	model := flags.String("model", "layers=64/width=8192/batch=8192", "`size` of the model")
	layout := flags.String("layout", "", "one `layout` to simulate, as in dp=2/hp=4/pp=2/microbatches=8")
	return func() (q plan.Question, err error) {
		if q.Model, err = mlp.ParseModel(*model); err != nil {
			return q, fmt.Errorf("--model is %q: %w", *model, err)
		}
		if flags.Changed("layout") {
			step, err := mlp.Parse(fmt.Sprintf("%s/%s", *layout, q.Model))
			if err != nil {
				return q, fmt.Errorf("--layout is %q: %s", *layout, strings.TrimSuffix(err.Error(), "/layers=N/width=N/batch=N"))
			}
			q.Layout = step.Layout
		}
		if flags.Changed("devices") && (*devices < 1 || *devices > mostDevices) {
			return q, fmt.Errorf("--devices is %d: expected 1 to %d", *devices, mostDevices)
		}
		if q.Devices = cmp.Or(*devices, q.Layout.Ranks()); q.Devices == 0 {
			return q, errors.New("say how many devices there are with --devices, or name one --layout")
		}
		return q, nil
	}
}

func (a *app) readProfile(paths []string, o workload.Options, options formats.Options) (*plan.Profile, error) {
	for _, path := range paths {
		if builtin := plan.Builtin(path, o.Memory); builtin != nil {
			if len(paths) > 1 || o != (workload.Options{Memory: o.Memory, Optimizer: o.Optimizer}) {
				return nil, fmt.Errorf("--profile %s has costs of its own, and takes no other --profile, --impl, --dtype or --per-node", path)
			}
			builtin.Optimizer = o.Optimizer
			return builtin, nil
		}
	}
	cases, err := a.readCosts(paths, options)
	if err != nil {
		return nil, err
	}
	return plan.Measured(strings.Join(paths, " + "), cases, o)
}

func (a *app) readCosts(paths []string, options formats.Options) (cases []*result.Case, err error) {
	for _, path := range paths {
		if path == "" {
			return nil, errors.New("--profile is empty")
		}
		if classes := baseline.Classes(path); len(classes) > 0 {
			if path, err = chooseClass(path, classes, "", nil); err != nil {
				return nil, err
			}
		}
		set, err := a.read(path, options)
		if err != nil {
			return nil, err
		}
		cases = append(cases, set.Cases...)
	}
	return cases, nil
}

func (a *app) listCases(profile *plan.Profile, q plan.Question) error {
	if profile.Impl == "" {
		return fmt.Errorf("--profile %s is not measured, so it has no --cases", profile.Name)
	}
	names, err := profile.Cases(q)
	if err == nil {
		_, err = fmt.Fprintln(a.stdout, strings.Join(names, "\n"))
	}
	return err
}
