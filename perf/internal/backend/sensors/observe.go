package sensors

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

const (
	firstPoll = 10 * time.Millisecond // when a sample's warm-up has raised the clocks
	// A poll is followed by this many times its own length without one.
	restFactor = 128
	// Power is an average over a second, and the energy counter moves in steps of
	// about a tenth, so neither describes anything shorter.
	longEnough = time.Second
)

func rest(cost time.Duration) time.Duration { return max(restFactor*cost, firstPoll) }

// An Observer follows a GPU through the samples of one process, which has a
// context on it.
type Observer struct {
	sensor telemetry.Sensor
	errors float64 // ECC errors so far
}

// NewObserver counts ECC errors from now on.
func NewObserver(s telemetry.Sensor) *Observer { return &Observer{s, value(s, telemetry.ECCErrors)} }

// During polls the GPU from another goroutine while sample runs, and reads the
// rest afterwards. It returns values by unit, without those that could not be
// read. sample returns the nanoseconds of one launch.
func (o *Observer) During(sample func() float64) map[string]float64 {
	stop, polled := make(chan struct{}), make(chan map[string]float64)
	go func() { polled <- o.poll(stop) }()
	nanoseconds := sample()
	close(stop)
	values := <-polled
	before := o.errors
	o.errors = value(o.sensor, telemetry.ECCErrors)
	values[result.NewECCErrors] = max(o.errors-before, 0)
	values[result.Joules] = values[result.Watts] * nanoseconds / 1e9
	// A container sees other process ids than the driver does, so processes are only counted.
	values[result.OtherProcesses] = max(value(o.sensor, telemetry.Processes)-1, 0)
	values[result.Lanes] = value(o.sensor, telemetry.Lanes)
	for unit, v := range values {
		if math.IsNaN(v) {
			delete(values, unit)
		}
	}
	return values
}

func (o *Observer) poll(stop <-chan struct{}) map[string]float64 {
	var sm, memory, temperature, events []float64
	began, stopped := time.Now(), false
	var since time.Time
	var energy float64
	for wait := firstPoll; !stopped; {
		select {
		case <-stop:
			stopped = true
		case <-time.After(wait):
		}
		start := time.Now()
		if !stopped || len(sm) == 0 {
			sm, memory = append(sm, value(o.sensor, telemetry.SMClock)), append(memory, value(o.sensor, telemetry.MemoryClock))
			temperature, events = append(temperature, value(o.sensor, telemetry.Temperature)), append(events, value(o.sensor, telemetry.Events))
		}
		if since.IsZero() && !stopped && time.Since(began) > longEnough/10 {
			energy, since = value(o.sensor, telemetry.Energy), time.Now()
		}
		wait = rest(time.Since(start))
	}
	watts := math.NaN()
	if !since.IsZero() && time.Since(since) >= longEnough {
		watts = (value(o.sensor, telemetry.Energy) - energy) / time.Since(since).Seconds()
	}
	if !(watts > 0) {
		if watts = math.NaN(); time.Since(began) >= longEnough {
			watts = value(o.sensor, telemetry.Power)
		}
	}
	return map[string]float64{
		result.SMClock: stats.LowMedian(known(sm)), result.MemoryClock: stats.LowMedian(known(memory)), result.Temperature: stats.LowMedian(known(temperature)),
		result.ClockEvents: lasting(events), result.Watts: watts,
	}
}

func known(values []float64) []float64 { return slices.DeleteFunc(values, math.IsNaN) }

// lasting keeps the events of a tenth of the polls or more. Being idle is not one.
func lasting(polls []float64) float64 {
	if polls = known(polls); len(polls) == 0 {
		return math.NaN()
	}
	var events result.Events
	for bit := result.Idle << 1; bit < 1<<32; bit <<= 1 {
		if 10*result.CountEvents(polls, bit) >= len(polls) {
			events |= bit
		}
	}
	return float64(events)
}

// Fit returns an error if a GPU on which this run has no context is lost, in use
// or too hot to be recorded. Utilisation lingers for a second after the last
// run, so only what lasts longer counts.
func Fit(s telemetry.Sensor) error {
	const patience, busyFrom = 1500 * time.Millisecond, 10
	for began := time.Now(); ; time.Sleep(patience / 10) {
		var err error
		events, unread := s.Read(telemetry.Events)
		switch processes, utilisation := value(s, telemetry.Processes), value(s, telemetry.Utilisation); {
		case errors.Is(unread, errLost):
			return unread
		case processes > 0:
			err = fmt.Errorf("it is busy: other processes on it number %.0f", processes)
		case utilisation >= busyFrom:
			err = fmt.Errorf("it is busy: its utilisation is %.0f%%", utilisation)
		case result.Events(events)&result.Thermal != 0:
			err = errors.New("it is thermally throttled")
		}
		if err == nil || time.Since(began) > patience {
			return err
		}
	}
}
