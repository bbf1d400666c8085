// Package watch samples the GPUs' telemetry while a command runs, and merges the summaries
// of several nodes.
package watch

import (
	"bytes"
	"errors"
	"io"
	"os"
	"os/exec"
	"sync"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/backend/sensors"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
	"github.com/kernelgate/kernelgate/perf/internal/tools/input"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
)

// A Watcher says where the telemetry goes.
type Watcher struct {
	Output   string // the file for the summary; if empty, Stdout
	Samples  string // the file for every sample, if any
	Interval time.Duration
	Stdout   io.Writer
	Log      *progress.Log

	logging sync.Mutex // the polling goroutine logs too
}

// An Outcome is how a watched command ended.
type Outcome struct {
	Code int // the command's exit code, as a shell would give it
	// WriteFailed says that some of the telemetry could not be written. The log has the reason.
	WriteFailed bool
}

// Around runs a command and samples meanwhile. Once the command has started, no trouble with
// the telemetry ends it or hides its exit code. An error means that it was not run.
func (w *Watcher) Around(command []string) (Outcome, error) {
	gpus, err := sensors.All()
	if err != nil {
		w.logf("there is no telemetry, so no file is written: %v", err)
	}
	var samples io.Writer
	_, notFound := exec.LookPath(command[0])
	if w.Samples != "" && gpus != nil && notFound == nil {
		file, err := os.Create(w.Samples)
		if err != nil {
			return Outcome{}, err
		}
		defer file.Close()
		samples = file
	}
	recorder := telemetry.NewRecorder(machine.Name(), gpus, samples, w.logMissingReading)

	stop := make(chan struct{})
	stopped := make(chan error, 1)
	go func() { stopped <- w.poll(recorder, stop) }()
	code, err := runCommand(command)
	close(stop)
	if err != nil {
		w.logf("%v", err)
		return Outcome{Code: code}, nil
	}

	var samplesErr, summaryErr error
	select {
	case samplesErr = <-stopped:
	case <-time.After(5 * time.Second):
		w.logf("NVML has stopped answering")
	}
	if gpus != nil {
		summaryErr = w.write(recorder.Summaries())
	}
	if err := errors.Join(samplesErr, summaryErr); err != nil {
		w.logf("%v", err)
		return Outcome{Code: code, WriteFailed: true}, nil
	}
	return Outcome{Code: code}, nil
}

// poll samples until stop is closed, and updates the summary's file each minute. It returns
// the first error in writing the samples.
func (w *Watcher) poll(recorder *telemetry.Recorder, stop <-chan struct{}) error {
	ticks := time.Tick(w.Interval)
	saves := time.Tick(time.Minute)
	firstErr := recorder.Poll(time.Now())
	for {
		select {
		case <-stop:
			return firstErr
		case now := <-ticks:
			err := recorder.Poll(now)
			if firstErr == nil {
				firstErr = err
			}
		case <-saves:
			if summaries := recorder.Summaries(); w.Output != "" && len(summaries) > 0 {
				_ = w.write(summaries) // the final write reports a failure
			}
		}
	}
}

// Merge combines the summaries in some files or folders.
func (w *Watcher) Merge(in input.Reader, paths []string) error {
	files, err := input.FilesIn(paths)
	if err != nil {
		return err
	}
	var all []telemetry.Summary
	for _, file := range files {
		summaries, err := input.Parse(in, file, telemetry.Read)
		if err != nil {
			return err
		}
		all = append(all, summaries...)
	}
	if len(all) == 0 {
		return errors.New("there is no summary to merge")
	}
	merged, warnings := telemetry.Merge(all)
	for _, warning := range warnings {
		w.logf("%s", warning)
	}
	return w.write(merged)
}

func (w *Watcher) write(summaries []telemetry.Summary) error {
	if w.Output == "" {
		return telemetry.Write(w.Stdout, summaries)
	}
	var text bytes.Buffer
	_ = telemetry.Write(&text, summaries) // into memory
	return output.Write(w.Output, text.Bytes())
}

func (w *Watcher) logMissingReading(gpu telemetry.GPU, r telemetry.Reading, reason error) {
	w.logf("GPU %d gives no %v: %v", gpu.Index, r, reason)
}

// logf marks its lines, because they mix with those of the command.
func (w *Watcher) logf(format string, args ...any) {
	w.logging.Lock()
	defer w.logging.Unlock()
	w.Log.Printf("kernelgate: "+format, args...)
}
