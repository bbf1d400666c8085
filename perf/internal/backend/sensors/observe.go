package sensors

import (
	"maps"
	"math"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

const (
	// firstPoll is how long a sample's warm-up needs to raise the clocks.
	firstPoll = 10 * time.Millisecond
	// Polling must not disturb the sample, so a pause this many times as long follows each poll.
	pauseFactor = 128
	// shortestForPower is the shortest sample whose power is reported. NVML's power is an average
	// over a second, and its energy counter moves about ten times a second.
	shortestForPower = time.Second
)

// pauseAfter is the time until the next poll, after one that took so long.
func pauseAfter(poll time.Duration) time.Duration { return max(pauseFactor*poll, firstPoll) }

// An Observer follows a GPU through the samples of one process.
type Observer struct {
	sensor    telemetry.Sensor
	eccErrors float64 // the counter's last value
}

// NewObserver counts ECC errors from now on.
func NewObserver(s telemetry.Sensor) *Observer {
	return &Observer{sensor: s, eccErrors: value(s, telemetry.ECCErrors)}
}

// During polls the GPU from another goroutine while sample runs, and takes the remaining
// readings afterwards. It returns values by unit, without those that could not be
// read. sample returns the nanoseconds of one launch. The caller has a context on the GPU.
func (o *Observer) During(sample func() float64) map[string]float64 {
	finish := o.start()
	nanoseconds := sample()
	const ownProcesses = 1
	values := finish(ownProcesses)
	if watts, ok := values[result.Watts]; ok {
		values[result.Joules] = watts * nanoseconds / 1e9
	}
	return values
}

// Watch is During for a process that has no context on the GPU. The caller calls stop after
// the program that it watches has ended.
func (o *Observer) Watch() (stop func() map[string]float64) {
	finish := o.start()
	return func() map[string]float64 { return finish(0) }
}

// start begins to poll. finish is told how many of the GPU's processes are the caller's.
func (o *Observer) start() (finish func(ownProcesses float64) map[string]float64) {
	stop := make(chan struct{})
	polled := make(chan map[string]float64)
	go func() { polled <- o.pollUntil(stop) }()

	return func(ownProcesses float64) map[string]float64 {
		close(stop)
		values := <-polled
		eccErrors := value(o.sensor, telemetry.ECCErrors)
		values[result.NewECCErrors] = max(eccErrors-o.eccErrors, 0)
		o.eccErrors = eccErrors
		// A container sees other process ids than the driver does, so processes are only counted.
		values[result.OtherProcesses] = max(value(o.sensor, telemetry.Processes)-ownProcesses, 0)
		values[result.Lanes] = value(o.sensor, telemetry.Lanes)
		maps.DeleteFunc(values, func(_ string, v float64) bool { return math.IsNaN(v) })
		return values
	}
}

// pollUntil reads the GPU now and then until stop is closed, and summarises the readings by unit.
func (o *Observer) pollUntil(stop <-chan struct{}) map[string]float64 {
	began := time.Now()
	var p polls
	var first energyReading
	pause := firstPoll
	for sleep(pause, stop) {
		pollBegan := time.Now()
		p.add(o.sensor)
		if first.at.IsZero() && time.Since(began) > shortestForPower/10 {
			first = readEnergy(o.sensor)
		}
		pause = pauseAfter(time.Since(pollBegan))
	}
	if len(p.smClocks) == 0 { // the sample ended before the first poll
		p.add(o.sensor)
	}
	return map[string]float64{
		result.Watts:       o.watts(began, first),
		result.SMClock:     stats.LowMedian(withoutNaN(p.smClocks)),
		result.MemoryClock: stats.LowMedian(withoutNaN(p.memoryClocks)),
		result.Temperature: stats.LowMedian(withoutNaN(p.temperatures)),
		result.ClockEvents: lastingEvents(p.events),
	}
}

// sleep waits for so long, and reports false if stop is closed first.
func sleep(d time.Duration, stop <-chan struct{}) bool {
	select {
	case <-stop:
		return false
	case <-time.After(d):
		return true
	}
}

// polls holds each reading's value at every poll so far.
type polls struct {
	smClocks     []float64
	memoryClocks []float64
	temperatures []float64
	events       []float64
}

func (p *polls) add(s telemetry.Sensor) {
	p.smClocks = append(p.smClocks, value(s, telemetry.SMClock))
	p.memoryClocks = append(p.memoryClocks, value(s, telemetry.MemoryClock))
	p.temperatures = append(p.temperatures, value(s, telemetry.Temperature))
	p.events = append(p.events, value(s, telemetry.Events))
}

// An energyReading is the energy counter at one moment. The zero value means that it was not read.
type energyReading struct {
	joules float64
	at     time.Time
}

func readEnergy(s telemetry.Sensor) energyReading {
	joules := value(s, telemetry.Energy)
	return energyReading{joules: joules, at: time.Now()}
}

// watts is the power of a sample that ends now. It comes from the energy used since the first
// reading, or else from NVML's own average. It is NaN if the sample was too short for either.
func (o *Observer) watts(began time.Time, first energyReading) float64 {
	if !first.at.IsZero() && time.Since(first.at) >= shortestForPower {
		last := readEnergy(o.sensor)
		watts := (last.joules - first.joules) / last.at.Sub(first.at).Seconds()
		if watts > 0 { // false for NaN, where the GPU has no energy counter
			return watts
		}
	}
	if time.Since(began) >= shortestForPower {
		return value(o.sensor, telemetry.Power)
	}
	return math.NaN()
}

func withoutNaN(values []float64) []float64 { return slices.DeleteFunc(values, math.IsNaN) }

// lastingEvents keeps the clock events that a tenth of the polls or more have. Being idle is not one.
func lastingEvents(polled []float64) float64 {
	polled = withoutNaN(polled)
	if len(polled) == 0 {
		return math.NaN()
	}
	var events result.Events
	for bit := result.Idle << 1; bit < 1<<32; bit <<= 1 {
		if 10*result.CountEvents(polled, bit) >= len(polled) {
			events |= bit
		}
	}
	return float64(events)
}
