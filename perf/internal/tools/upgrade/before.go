package upgrade

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
)

// A BeforeStage measures under the old driver, and keeps the results in a Folder.
type BeforeStage struct {
	Folder    Folder
	Subject   job.Subject
	Rounds    int
	Force     bool // set aside the results of an earlier upgrade
	AllowBusy bool // measure even a GPU that is busy or throttled
}

// Run writes this host's file only if every device was measured. Otherwise its error says
// where the samples are.
func (s BeforeStage) Run(ctx context.Context, o job.Options) (job.Outcome, error) {
	path := s.Folder.File(Before)
	if err := s.checkVacant(); err != nil {
		return job.Outcome{}, err
	}
	if err := output.CheckRoom(path); err != nil {
		return job.Outcome{}, err
	}

	var text bytes.Buffer
	outcome, err := s.measure(ctx, o, result.NewWriter(&text))
	if err == nil {
		err = s.checkVacant() // another run may have written it while this one waited for the GPU
	}
	if err == nil {
		err = s.Folder.Begin(text.Bytes())
		err = output.Rescue(text.Bytes(), err, o.Log)
	} else if outcome.Measured && ctx.Err() == nil {
		err = output.Rescue(text.Bytes(), err, o.Log)
	}
	if err != nil {
		return outcome, fmt.Errorf("%w\n%s was not written; do not upgrade yet", err, path)
	}
	o.Log.Printf("kept in %s; install the driver, reboot, and run upgrade after with this same program", path)
	return outcome, nil
}

func (s BeforeStage) checkVacant() error {
	path := s.Folder.File(Before)
	if _, err := os.Stat(path); err == nil && !s.Force {
		return fmt.Errorf("%s holds earlier results, which may be the only ones from the old driver; "+
			"--force sets them aside, and --dir chooses another folder", path)
	}
	return nil
}

func (s BeforeStage) measure(ctx context.Context, o job.Options, out *result.Writer) (job.Outcome, error) {
	var outcome job.Outcome
	if err := o.ChoosePrograms(ctx, s.Subject); err != nil {
		return outcome, err
	}
	o.Labels[Stage] = Before
	o.DriverCases = true
	err := job.EachDevice(ctx, o, func(j *job.Job) error {
		return s.measureDevice(ctx, j, out, &outcome)
	})
	if err == nil && !outcome.Measured {
		err = job.ErrNothingRecorded
	}
	return outcome, err
}

func (s BeforeStage) measureDevice(ctx context.Context, j *job.Job, out *result.Writer, outcome *job.Outcome) error {
	set, err := j.Reference(ctx, s.Rounds, s.AllowBusy)
	if errors.Is(err, job.ErrUnfit) {
		err = fmt.Errorf("%w; --allow-busy takes it anyway", err)
	}
	if set == nil {
		return err
	}
	outcome.Add(set, j.Log)
	if LacksTelemetry(set) {
		j.Log.Printf("warning: without telemetry the upgrade cannot get a go; put that right and measure again, before you install the driver")
	}
	if j.Runner().Config().HasForeignLibcuda() {
		j.Log.Printf("warning: the libcuda in use is not the driver's own, so the upgrade cannot get a go; kernelgate doctor says what to do")
	}
	writeErr := out.News(set, j.Runner().Config())
	return errors.Join(err, writeErr)
}
