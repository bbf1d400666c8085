//go:build linux && cgo

package sensors

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

// Settings returns configuration lines for what can be set or changed on a GPU.
// One that cannot be read is result.Unknown, or result.Deprecated if the driver has dropped
// its query. The line result.Telemetry names the readings that are missing, and why.
func Settings(uuid string) map[string]string {
	lines := map[string]string{}
	for _, key := range result.GPUSettings {
		lines[key] = result.Unknown
	}
	if err := readSettings(uuid, lines); err != nil {
		lines[result.Telemetry] = result.NoTelemetry + ", because: " + err.Error()
	}
	return lines
}

// readSettings sets the lines that it can read. It fails if NVML does not know the GPU at all.
func readSettings(uuid string, lines map[string]string) error {
	l, err := load()
	if err != nil {
		return err
	}
	if version, err := call(l, "nvmlSystemGetDriverVersion", l.SystemGetDriverVersion); err == nil {
		lines[result.Driver] = version
	}
	s, err := l.find(uuid)
	if err != nil {
		return err
	}
	for key, read := range settingReaders {
		text, err := read(s)
		if err == nil {
			lines[key] = text
		} else if errors.Is(err, nvml.ERROR_DEPRECATED) { // NVML keeps the symbol of a function that it removes
			lines[key] = result.Deprecated
		}
	}
	lines[result.Telemetry] = s.telemetryLine()
	return nil
}

// sampleReadings are the readings that an Observer takes.
var sampleReadings = []telemetry.Reading{
	telemetry.SMClock,
	telemetry.MemoryClock,
	telemetry.Temperature,
	telemetry.Events,
	telemetry.Power,
	telemetry.Energy,
	telemetry.Processes,
	telemetry.ECCErrors,
	telemetry.Lanes,
}

// telemetryLine is "nvml", followed by the readings that fail, grouped by their reason.
func (s sensor) telemetryLine() string {
	missing := map[string][]string{}
	for _, r := range sampleReadings {
		if _, err := s.Read(r); err != nil {
			reason := err.Error()
			missing[reason] = append(missing[reason], r.String())
		}
	}
	line := "nvml"
	for _, reason := range slices.Sorted(maps.Keys(missing)) {
		line += "; no " + strings.Join(missing[reason], ", ") + " (" + reason + ")"
	}
	return line
}

// settingReaders has a function for each of result.GPUSettings.
var settingReaders = map[string]func(sensor) (string, error){
	result.PowerLimit:        sensor.powerLimit,
	result.MaxClocks:         sensor.maxClocks,
	result.ApplicationClocks: sensor.applicationClocks,
	result.ECC:               sensor.eccMode,
	result.MIG:               sensor.migMode,
	result.Persistence:       sensor.persistenceMode,
	result.Link:              sensor.link,
	result.VBIOS:             sensor.vbios,
}

func (s sensor) powerLimit() (string, error) {
	watts, err := number(s.library, "nvmlDeviceGetEnforcedPowerLimit", 1000, s.card.GetEnforcedPowerLimit)
	return strconv.FormatFloat(watts, 'f', -1, 64), err
}

func (s sensor) maxClocks() (string, error) {
	return s.clockPair("nvmlDeviceGetMaxClockInfo", s.card.GetMaxClockInfo)
}

func (s sensor) applicationClocks() (string, error) {
	return s.clockPair("nvmlDeviceGetApplicationsClock", s.card.GetApplicationsClock)
}

// clockPair is the SM clock and the memory clock in MHz, as in "1980/2619".
func (s sensor) clockPair(symbol string, read func(nvml.ClockType) (uint32, nvml.Return)) (string, error) {
	sm, err := s.clock(symbol, read, nvml.CLOCK_SM)
	if err != nil {
		return "", err
	}
	memory, err := s.clock(symbol, read, nvml.CLOCK_MEM)
	return fmt.Sprintf("%.0f/%.0f", sm, memory), err
}

func (s sensor) eccMode() (string, error) {
	return s.mode("nvmlDeviceGetEccMode", func() (int, nvml.Return) {
		current, _, status := s.card.GetEccMode()
		return int(current), status
	})
}

func (s sensor) migMode() (string, error) {
	return s.mode("nvmlDeviceGetMigMode", func() (int, nvml.Return) {
		current, _, status := s.card.GetMigMode()
		return current, status
	})
}

func (s sensor) persistenceMode() (string, error) {
	return s.mode("nvmlDeviceGetPersistenceMode", func() (int, nvml.Return) {
		state, status := s.card.GetPersistenceMode()
		return int(state), status
	})
}

// mode is "on" or "off". A card that does not support a mode has it off.
func (s sensor) mode(symbol string, read func() (int, nvml.Return)) (string, error) {
	state, err := call(s.library, symbol, read)
	if err != nil && !errors.Is(err, nvml.ERROR_NOT_SUPPORTED) {
		return "", err
	}
	if state == 0 {
		return "off", nil
	}
	return "on", nil
}

// link is the best PCIe link that the GPU can have in this machine. The current one would
// mislead, because the link of an idle GPU drops to a lower generation.
func (s sensor) link() (string, error) {
	generation, err := call(s.library, "nvmlDeviceGetMaxPcieLinkGeneration", s.card.GetMaxPcieLinkGeneration)
	if err != nil {
		return "", err
	}
	lanes, err := call(s.library, "nvmlDeviceGetMaxPcieLinkWidth", s.card.GetMaxPcieLinkWidth)
	return fmt.Sprintf("gen%d x%d", generation, lanes), err
}

func (s sensor) vbios() (string, error) {
	return call(s.library, "nvmlDeviceGetVbiosVersion", s.card.GetVbiosVersion)
}
