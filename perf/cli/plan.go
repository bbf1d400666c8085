package cli

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
		Example: "  kernelgate plan --devices 16 --profile distir\n" +
			"  kernelgate plan --devices 64 --profile full.txt --profile all_reduce.log --format html > plan.html\n" +
			"  kernelgate plan --devices 2 --model layers=8/width=256/batch=256 --cases",
		Args: cobra.NoArgs,
	}
	flags := cmd.Flags()
	questionFlags := addQuestionFlags(cmd)
	importFlags := addImportFlags(cmd, "collective", "world")
	paths := flags.StringArray("profile", nil, "`path` of results or of a class's baseline, which may be repeated; or distir, or distir-corrected")
	var o workload.Options
	flags.StringVar(&o.Impl, "impl", "", "`name` of the GEMMs' implementation; default cublas if the profile has it, else native")
	flags.StringVar(&o.Dtype, "dtype", "", "`name` of the elements' type; default float32")
	flags.Int64Var(&o.PerNode, "per-node", 0, "`number` of devices on a node; default as in the profile's results across nodes")
	flags.Float64Var(&o.Memory, "memory", 0, "`GiB` that a device has; default that of the profile's class")
	flags.StringVar(&o.Optimizer, "optimizer", workload.Optimizers[0],
		"`name` of the optimizer whose state takes memory: "+strings.Join(workload.Optimizers, ", "))
	completeFrom(cmd, "optimizer", workload.Optimizers)
	format := flags.String("format", view.Formats[0], "`name` of the format: "+strings.Join(view.Formats, ", "))
	completeFrom(cmd, "format", view.Formats)
	top := flags.Int("top", 0, "`number` of layouts to show; default all")
	cases := flags.Bool("cases", false, "print the cases that would make a profile exact, for run --case")
	cmd.MarkFlagsMutuallyExclusive("cases", "format")
	cmd.MarkFlagsMutuallyExclusive("cases", "top")

	cmd.RunE = func(*cobra.Command, []string) error {
		question, questionErr := questionFlags.read()
		in, importErr := importFlags.read(a)
		if err := errors.Join(questionErr, importErr, o.Check()); err != nil {
			return err
		}
		if err := checkChoice("format", *format, view.Formats); err != nil {
			return err
		}
		memoryIsValid := o.Memory > 0 && !math.IsInf(o.Memory, 0) // false for NaN
		switch {
		case flags.Changed("memory") && !memoryIsValid:
			return fmt.Errorf("--memory is %g: expected a positive number of GiB", o.Memory)
		case flags.Changed("per-node") && o.PerNode < 1:
			return fmt.Errorf("--per-node is %d: expected a number of devices", o.PerNode)
		case *top < 0:
			return fmt.Errorf("--top is %d: expected a number of layouts", *top)
		case len(*paths) == 0 && !*cases:
			return errors.New("name the costs with --profile: results, a class's baseline, or distir")
		}
		profile, err := plan.ReadProfile(in, *paths, o)
		if err != nil {
			return err
		}
		if *cases {
			return a.printProfileCases(profile, question)
		}
		answer, err := profile.Search(question)
		if err != nil {
			return err
		}
		warnings, err := view.Write(a.stdout, answer, *format, *top)
		in.Warn(warnings)
		return err
	}
	return cmd
}

// questionFlags say which layouts of which model to simulate.
type questionFlags struct {
	flags         *pflag.FlagSet
	devices       int64
	model, layout string
}

func addQuestionFlags(cmd *cobra.Command) *questionFlags {
	f := &questionFlags{flags: cmd.Flags()}
	f.flags.Int64Var(&f.devices, "devices", 0, "`number` of devices; layouts of fewer are listed too")
	f.flags.StringVar(&f.model, "model", "layers=64/width=8192/batch=8192", "`size` of the model")
	f.flags.StringVar(&f.layout, "layout", "", "one `layout` to simulate, as in dp=2/hp=4/pp=2/microbatches=8")
	return f
}

func (f *questionFlags) read() (plan.Question, error) {
	const mostDevices = 1 << 20
	model, err := mlp.ParseModel(f.model)
	q := plan.Question{Model: model}
	if err != nil {
		return q, fmt.Errorf("--model is %q: %w", f.model, err)
	}
	if f.flags.Changed("layout") {
		step, err := mlp.Parse(fmt.Sprintf("%s/%s", f.layout, model))
		if err != nil {
			expected := strings.TrimSuffix(err.Error(), "/layers=N/width=N/batch=N") // that part is --model's
			return q, fmt.Errorf("--layout is %q: %s", f.layout, expected)
		}
		q.Layout = step.Layout
	}
	if f.flags.Changed("devices") && (f.devices < 1 || f.devices > mostDevices) {
		return q, fmt.Errorf("--devices is %d: expected 1 to %d", f.devices, mostDevices)
	}
	q.Devices = cmp.Or(f.devices, q.Layout.Ranks())
	if q.Devices == 0 {
		return q, errors.New("say how many devices there are with --devices, or name one --layout")
	}
	return q, nil
}

func (a *app) printProfileCases(profile *plan.Profile, q plan.Question) error {
	if profile.Impl == "" {
		return fmt.Errorf("--profile %s is not measured, so it has no --cases", profile.Name)
	}
	names, err := profile.Cases(q)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(a.stdout, strings.Join(names, "\n"))
	return err
}
