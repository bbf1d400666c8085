package sensors

import (
	"errors"
	"fmt"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

// Fit returns an error if a GPU is not fit to record a baseline on, because it is lost, in use or
// too hot. The run must have no context on the GPU yet. Utilisation lingers for a second after
// the previous run, so only a problem that lasts longer counts.
func Fit(s telemetry.Sensor) error {
	const timeout = 1500 * time.Millisecond
	began := time.Now()
	for {
		err := fitNow(s)
		if err == nil || errors.Is(err, errLost) || time.Since(began) > timeout {
			return err
		}
		time.Sleep(timeout / 10)
	}
}

func fitNow(s telemetry.Sensor) error {
	events, err := s.Read(telemetry.Events)
	if errors.Is(err, errLost) {
		return err
	}
	if processes := value(s, telemetry.Processes); processes > 0 {
		return fmt.Errorf("it is busy: other processes on it number %.0f", processes)
	}
	const busyPercent = 10
	if utilisation := value(s, telemetry.Utilisation); utilisation >= busyPercent {
		return fmt.Errorf("it is busy: its utilisation is %.0f%%", utilisation)
	}
	if result.Events(events)&result.Thermal != 0 {
		return errors.New("it is thermally throttled")
	}
	return nil
}
