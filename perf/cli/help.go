package cli

import (
	"errors"
	"fmt"
	"runtime"
	"runtime/debug"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/backend/connect"
)

// version gives the module's version, which is a tag or else names the commit, and says what
// this build is for.
func version() string {
	module := "unknown"
	if info, ok := debug.ReadBuildInfo(); ok {
		module = info.Main.Version
	}
	text := fmt.Sprintf("%s %s %s/%s", module, runtime.Version(), runtime.GOOS, runtime.GOARCH)
	if !connect.CanMeasure {
		text += " (does not measure)"
	}
	return text
}

// addHelp adds help, completion and version. Like the other commands they have examples, and
// refuse arguments that they do not know.
func addHelp(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch cmd.Name() {
		case "help":
			cmd.Example = "  kernelgate help check"
			cmd.Args = func(_ *cobra.Command, topic []string) error {
				_, _, err := root.Find(topic)
				return err
			}
		case "completion":
			cmd.Example = "  kernelgate completion bash > kernelgate.bash"
			cmd.RunE = func(*cobra.Command, []string) error { return errors.New("name a shell: bash, zsh, fish or powershell") }
			for _, shell := range cmd.Commands() {
				shell.Example = "  kernelgate completion " + shell.Name()
			}
		}
	}
	root.AddCommand(&cobra.Command{
		Use:     "version",
		Short:   "Print what --version does",
		Example: "  kernelgate version",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := fmt.Fprintln(cmd.OutOrStdout(), root.Name(), "version", root.Version)
			return err
		},
	})
	addUsageToErrors(root)
}

// addUsageToErrors adds the usage line to each error about a command's arguments.
func addUsageToErrors(cmd *cobra.Command) {
	if check := cmd.Args; check != nil {
		cmd.Args = func(cmd *cobra.Command, args []string) error {
			if err := check(cmd, args); err != nil {
				return fmt.Errorf("%w; the usage is %s", err, cmd.UseLine())
			}
			return nil
		}
	}
	for _, sub := range cmd.Commands() {
		addUsageToErrors(sub)
	}
}

// completeFrom has the shell offer only these values for a flag.
func completeFrom(cmd *cobra.Command, flag string, values []string) {
	complete := cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
	_ = cmd.RegisterFlagCompletionFunc(flag, complete) // the flag exists
}
