package cli

import (
	"os"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report/rerun"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/text/envvar"
)

// narrowed returns a function that repeats this command for one case. Variables
// become flags, because the reader's shell does not have them.
func narrowed(cmd *cobra.Command, packages []string) func(gate.Case) string {
	words := strings.Fields(cmd.CommandPath())
	cmd.Flags().VisitAll(func(f *pflag.Flag) {
		var values []string
		if list, ok := f.Value.(pflag.SliceValue); ok {
			values = list.GetSlice()
		} else if f.Changed {
			values = []string{f.Value.String()}
		} else if i := slices.IndexFunc(job.AllSettings, func(s job.Setting) bool { return s.Flag == f.Name }); i >= 0 {
			values = []string{os.Getenv(job.AllSettings[i].Variable())}
		}
		for _, value := range values {
			switch {
			case value == "" || slices.Contains([]string{"bench", "suite", "case", "format", "report", "save", "save-old", "init"}, f.Name):
			case strings.HasSuffix(f.Name, "-env") && !envvar.IsSetting(value):
				name, _, _ := strings.Cut(value, "=")
				words = append(words, "--"+f.Name, rerun.FromShell(name, strings.TrimSuffix(f.Name, "env")+name))
			case f.NoOptDefVal == "":
				words = append(words, "--"+f.Name, value)
			case job.IsTrue(value):
				words = append(words, "--"+f.Name)
			}
		}
	})
	return func(c gate.Case) string { return rerun.Command(words, c, len(packages) == 0) }
}

// measurement repeats a case that came from a file.
func measurement(c gate.Case) string {
	info, ok := debug.ReadBuildInfo()
	return rerun.Measurement(c, ok && strings.HasPrefix(c.Pkg+"/", info.Main.Path+"/"))
}
