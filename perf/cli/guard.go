package cli

import (
	"os"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/tools/upgrade"
)

// readsFolders is the annotation of a command whose arguments may be folders of results.
const readsFolders = "reads folders"

// protectInputs tells the guard of all that a command line names for reading. It runs
// before every command, so that no output can replace an input.
func (a *app) protectInputs(cmd *cobra.Command, args []string) {
	flags := cmd.Flags()
	self, _ := os.Executable()
	a.outputs.Reads(self)
	if stdin, ok := a.stdin.(*os.File); ok {
		a.outputs.ReadsOpen(stdin)
	}
	a.outputs.Reads(args...)
	for _, name := range []string{"expect", "profile", "old", "new", "from", "conf", "results"} {
		a.outputs.Reads(valuesOf(flags.Lookup(name))...)
	}

	given := map[string]string{}
	if flags.Changed("baselines") {
		given["baselines"], _ = flags.GetString("baselines")
	}
	settings, _ := job.ReadSettings(given, "baselines") // any text is a path
	a.outputs.ReadsBaselines(settings.Baselines)

	var folders []string
	merges, _ := flags.GetBool("merge") // only watch has it
	if merges || cmd.Annotations[readsFolders] != "" {
		folders = args
	}
	if dir := flags.Lookup("dir"); dir != nil { // only the stages of upgrade have it
		folders = upgrade.Folder(dir.Value.String()).Stages()
	}
	for _, folder := range folders {
		a.input().Protect(&a.outputs, folder)
	}
}
