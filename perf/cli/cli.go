// Package cli is the kernelgate command. A program that calls Main with its own
// families has all of the commands, for those families, in one file.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/launcher"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/run/runner"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
)

// The exit codes.
const (
	exitFailed    = 1
	exitUsage     = 2
	exitNoVerdict = 3
)

// Main runs the command line with the families as the built-in suites, and exits.
func Main(families ...perf.Family) {
	perf.Worker(families...)
	err := outdateReports(os.Args[1:])
	if err := errors.Join(err, joinLauncher(os.Args[1:])); err != nil {
		progress.New(os.Stderr, "").Printf("kernelgate: %v", err)
		launcher.Exit(exitUsage)
	}
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as under nohup
		signal.Notify(signals, syscall.SIGHUP)
	}
	// A closed pipe is then an error of the write, and the command still saves and cleans up.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	go func() {
		received := <-signals
		signal.Stop(signals) // a second one ends the process at once
		cancel(interrupted{received.(syscall.Signal)})
	}()
	launcher.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// joinLauncher returns only in rank 0, which alone reports. The other ranks serve
// it if the command measures, and else have nothing to do. Each watches its own command.
func joinLauncher(args []string) error {
	if !launcher.Present() {
		return nil
	}
	cmd, _, _ := new(app).root().Find(args)
	if slices.Contains([]string{"check", "record", "run", "list", "tune", "before", "after"}, cmd.Name()) {
		return launcher.Join()
	}
	if !launcher.First() && cmd.Name() != "watch" {
		os.Exit(0)
	}
	return nil
}

type interrupted struct{ signal syscall.Signal }

func (interrupted) Error() string { return "interrupted" }

// An app is one invocation.
type app struct {
	stdin   io.Reader
	stdout  io.Writer
	log     *progress.Log
	outputs output.Guard
	save    string // the value of --save
	code    int    // the exit code, if the command returns no error
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "kernelgate",
		Short: "Measure GPU and CPU kernels, and fail on a regression",
		Long: `Measure GPU and CPU kernels, and fail on a regression.

Exit codes:
  0  every expected case was measured, and is shown to be within its bound
  1  a regression, or a case that failed or computed a wrong result
  2  bad usage, unreadable input or an unusable device
  3  no verdict: no baseline, other hardware, or a missing or undecided case`,
		Example: "  kernelgate doctor\n  kernelgate check --init",
		Version: version(), SilenceErrors: true, SilenceUsage: true,
		PersistentPreRun: a.protectInputs,
		// A script whose command came out empty must not pass.
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.code = exitUsage
			a.log.Printf("%s\n\n%s", cmd.Long, cmd.UsageString())
			return nil
		},
	}
	root.AddCommand(a.check(), a.record(), a.run(), a.compare(), a.ab(), a.calibrate(), a.list(), a.doctor(), a.tune(), a.upgrade(), a.fleet(), a.watch(), a.convert(), a.plan())
	root.SetOut(a.stdout) // the completion command keeps it
	addHelp(root)
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see %s --help", err, cmd.CommandPath())
	})
	return root
}

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{stdin: stdin, stdout: stdout, log: progress.New(stderr, "")}
	root := a.root()
	root.SetArgs(args)
	root.SetErr(stderr)
	err := root.ExecuteContext(ctx)
	if err == nil {
		return a.code
	}
	var stop interrupted
	if errors.As(context.Cause(ctx), &stop) {
		a.log.Printf("kernelgate: %v", stop)
		return 128 + int(stop.signal)
	}
	a.log.Printf("kernelgate: %v", err)
	if errors.Is(err, job.ErrNothingRecorded) {
		return exitNoVerdict
	}
	if a.code == exitFailed || errors.Is(err, runner.ErrRankLost) {
		return exitFailed
	}
	return exitUsage
}
