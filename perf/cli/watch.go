package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/spf13/cobra"

	"github.com/kernelgate/kernelgate/perf/internal/backend/sensors"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
	"github.com/kernelgate/kernelgate/perf/internal/tools/watch"
)

// A watcher is one invocation of the command of that name.
type watcher struct {
	*app
	output, samples string
	interval        time.Duration
	logging         sync.Mutex
}

func (a *app) watch() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch -- COMMAND [ARGUMENTS]",
		Short: "Sample every GPU around a command",
		Long: "Sample every GPU around a command, pass on its signals and its exit code, and write a summary as CSV.\n" +
			"With --merge, combine such summaries instead.",
		Example: "  kernelgate watch --output $(hostname).csv -- python train.py\n  kernelgate watch --merge head.csv worker.csv",
		Args:    cobra.MinimumNArgs(1),
	}
	w := &watcher{app: a}
	flags := cmd.Flags()
	flags.SetInterspersed(false)
	flags.StringVarP(&w.output, "output", "o", "", "`file` for the summary, which is brought up to date each minute; default standard output, at the end")
	flags.StringVar(&w.samples, "samples", "", "`file` for every sample, as CSV")
	flags.DurationVar(&w.interval, "interval", time.Second, "`duration` between samples")
	merge := flags.Bool("merge", false, "combine the summaries in the named files or folders")
	cmd.MarkFlagsMutuallyExclusive("merge", "samples")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		err := a.outputs.Add(w.output)
		if info, absent := os.Stat(w.samples); absent != nil || info.Mode().IsRegular() { // they may also go to a pipe
			err = errors.Join(err, a.outputs.Add(w.samples))
		}
		switch {
		case err != nil:
			return err
		case w.interval < time.Millisecond:
			return fmt.Errorf("--interval is %v: expected 1ms or more", w.interval)
		case *merge:
			return w.merge(args)
		}
		return w.around(args)
	}
	return cmd
}

func (w *watcher) say(format string, args ...any) {
	w.logging.Lock()
	defer w.logging.Unlock()
	w.log.Printf("kernelgate: "+format, args...)
}

func (w *watcher) write(summaries []telemetry.Summary) error {
	if w.output == "" {
		return telemetry.Write(w.stdout, summaries)
	}
	var text bytes.Buffer
	_ = telemetry.Write(&text, summaries) // into a buffer
	return output.Write(w.output, text.Bytes())
}

func (w *watcher) merge(paths []string) error {
	files, err := filesIn(paths)
	if err != nil {
		return err
	}
	var all []telemetry.Summary
	for _, file := range files {
		summaries, err := readFile(w.app, file, telemetry.Read)
		if err != nil {
			return err
		}
		all = append(all, summaries...)
	}
	if len(all) == 0 {
		return errors.New("there is no summary to merge")
	}
	all, warnings := telemetry.Merge(all)
	for _, warning := range warnings {
		w.say("%s", warning)
	}
	return w.write(all)
}

// around lets nothing that goes wrong with the telemetry end the command, or
// hide its exit code.
func (w *watcher) around(command []string) error {
	gpus, err := sensors.All()
	if err != nil {
		w.say("there is no telemetry, so no file is written: %v", err)
	}
	var raw io.Writer
	_, cannotStart := exec.LookPath(command[0])
	if w.samples != "" && gpus != nil && cannotStart == nil {
		file, err := os.Create(w.samples)
		if err != nil {
			return err
		}
		defer file.Close()
		raw = file
	}
	recorder := telemetry.NewRecorder(machine.Name(), gpus, raw, func(gpu telemetry.GPU, r telemetry.Reading, reason error) {
		w.say("GPU %d gives no %v: %v", gpu.Index, r, reason)
	})
	stop, stopped := make(chan struct{}), make(chan error, 1)
	go func() { stopped <- w.poll(recorder, stop) }()
	code, err := watch.Run(command)
	if close(stop); err != nil {
		w.say("%v", err)
		w.code = code
		return nil
	}
	select {
	case err = <-stopped:
	case <-time.After(5 * time.Second):
		w.say("NVML has stopped answering")
	}
	if gpus != nil {
		err = errors.Join(err, w.write(recorder.Summaries()))
	}
	if w.code = code; err != nil {
		w.say("%v", err)
		w.code = cmp.Or(code, exitUsage)
	}
	return nil
}

// poll returns the first error in writing the raw samples.
func (w *watcher) poll(recorder *telemetry.Recorder, stop <-chan struct{}) (err error) {
	ticks, saves := time.Tick(w.interval), time.Tick(time.Minute)
	for err = recorder.Poll(time.Now()); ; {
		select {
		case <-stop:
			return err
		case now := <-ticks:
			err = cmp.Or(err, recorder.Poll(now))
		case <-saves:
			if summaries := recorder.Summaries(); w.output != "" && len(summaries) > 0 {
				_ = w.write(summaries) // the last one reports a failure
			}
		}
	}
}
