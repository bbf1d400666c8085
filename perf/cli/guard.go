package cli

import (
	"os"
	"path/filepath"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/judge/policy"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/tools/upgrade"
)

// readsFolders annotates a command whose arguments may be folders of results.
var readsFolders = map[string]string{"reads": "folders"}

// inputFlags name files that a command reads.
var inputFlags = []string{"expect", "profile", "old", "new", "from", "conf"}

// protectInputs tells the guard of all that a command line names for reading. It runs
// before every command, so that no output of any can replace one of those.
func (a *app) protectInputs(cmd *cobra.Command, args []string) {
	self, _ := os.Executable()
	a.outputs.Reads(self)
	if stdin, ok := a.stdin.(*os.File); ok {
		a.outputs.ReadsOpen(stdin)
	}
	a.outputs.Reads(args...)
	for _, name := range inputFlags {
		a.outputs.Reads(valuesOf(cmd.Flags().Lookup(name))...)
	}

	a.outputs.Reads(baselineFiles(cmd)...)

	var folders []string
	merges, _ := cmd.Flags().GetBool("merge") // only watch has it
	if merges || cmd.Annotations["reads"] == readsFolders["reads"] {
		folders = args
	}
	for _, dir := range valuesOf(cmd.Flags().Lookup("dir")) {
		folders = upgrade.Folder(dir).Stages()
	}
	for _, folder := range folders {
		if baseline.IsClass(folder) { // only its CSVs are read, which the guard knows
			continue
		}
		a.outputs.ReadsBelow(folder, func(path string) bool { return !a.isAsideFromResults(path) })
		files, _ := a.resultsIn([]string{folder}) // the command reports an error
		a.outputs.Reads(files...)                 // a link among them may lead anywhere
	}
}

// baselineFiles lists the policy and the classes' files. The guard knows those by their
// names, but any of them may be a link to a file elsewhere.
func baselineFiles(cmd *cobra.Command) []string {
	given := map[string]string{}
	if cmd.Flags().Changed("baselines") {
		given["baselines"], _ = cmd.Flags().GetString("baselines")
	}
	settings, _ := job.ReadSettings(given, "baselines") // any text is a path
	files := []string{filepath.Join(settings.Baselines, policy.File)}
	for _, class := range baseline.Classes(settings.Baselines) {
		entries, _ := os.ReadDir(filepath.Join(settings.Baselines, class)) // the command reports an error
		for _, entry := range entries {
			if entry.Type()&os.ModeSymlink != 0 {
				files = append(files, filepath.Join(settings.Baselines, class, entry.Name()))
			}
		}
	}
	return files
}

// valuesOf is empty for a nil flag.
func valuesOf(f *pflag.Flag) []string {
	if f == nil {
		return nil
	}
	if list, ok := f.Value.(pflag.SliceValue); ok {
		return list.GetSlice()
	}
	return []string{f.Value.String()}
}
