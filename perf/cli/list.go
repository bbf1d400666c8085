package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/connect"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
)

func (a *app) list() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list [PACKAGES]",
		Short:   "Print the names of the cases, one a line",
		Example: "  kernelgate list --suite full --backend cuda",
	}
	readSettings := settingFlags(cmd, measureFlags...)
	cmd.RunE = func(cmd *cobra.Command, packages []string) error {
		settings, err := readSettings()
		if err != nil {
			return err
		}
		if settings.Target.Backend == protocol.Auto && !connect.CanMeasure {
			settings.Target.Backend = device.CPU
		}
		ctx := cmd.Context()
		return a.withPrograms(ctx, settings, packages, func(o job.Options) error {
			j, err := job.New(ctx, o)
			if err == nil && settings.Target.Backend == protocol.Auto { // a named backend need not be present
				err = j.Runner().Identify(ctx)
			}
			if err == nil {
				err = j.Select(ctx)
			}
			if err != nil {
				return err
			}
			if j.Empty() {
				return j.NothingMatches()
			}
			var names strings.Builder
			for _, c := range j.Cases {
				names.WriteString(c.Name + "\n")
			}
			_, err = fmt.Fprint(a.stdout, names.String())
			return err
		})
	}
	return cmd
}
