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
		Use:     "list" + subjectUsage,
		Short:   "Print the names of the cases, one a line",
		Example: "  kernelgate list --suite full --backend cuda",
	}
	settingFlags := addSettingFlags(cmd, measureFlags)
	readSubject := addSubjectFlags(cmd)

	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		subject, err := readSubject(args)
		if err != nil {
			return err
		}
		settings, err := settingFlags.read()
		if err != nil {
			return err
		}
		if settings.Target.Backend == protocol.Auto && !connect.CanMeasure { // this build cannot look for a GPU
			settings.Target.Backend = device.CPU
		}
		o := a.jobOptions(settings)
		if err := o.ChoosePrograms(cmd.Context(), subject); err != nil {
			return err
		}
		cases, err := job.List(cmd.Context(), o)
		if err != nil {
			return err
		}
		var names strings.Builder
		for _, c := range cases {
			names.WriteString(c.Name + "\n")
		}
		_, err = fmt.Fprint(a.stdout, names.String())
		return err
	}
	return cmd
}
