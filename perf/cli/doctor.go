package cli

import (
	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/tools/doctor"
)

func (a *app) doctor() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "doctor",
		Short:   "Say what this machine has, and what to do about the rest",
		Example: "  kernelgate doctor\n  kernelgate doctor --backend cuda --device 1",
		Args:    cobra.NoArgs,
	}
	settingFlags := addSettingFlags(cmd, deviceFlags)
	_ = cmd.Flags().MarkHidden("bench") // the flag exists

	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		settings, err := settingFlags.read()
		if err != nil {
			return err
		}
		return doctor.Examine(cmd.Context(), a.jobOptions(settings), version(), a.stdout)
	}
	return cmd
}
