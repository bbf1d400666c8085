//go:build linux && cgo

package sensors

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/NVIDIA/go-nvml/pkg/nvml"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

// Settings returns configuration lines for what can be set or changed on a GPU.
// One that cannot be read is result.Unknown. The line result.Telemetry names the
// readings that are missing, and why.
func Settings(uuid string) map[string]string {
	lines := map[string]string{}
	for _, key := range result.GPUSettings {
		lines[key] = result.Unknown
	}
	s, err := find(uuid)
	if s.library != nil {
		if version, err := call(s.library, "nvmlSystemGetDriverVersion", s.SystemGetDriverVersion); err == nil {
			lines[result.Driver] = version
		}
	}
	if err != nil {
		lines[result.Telemetry] = result.NoTelemetry + ", because: " + err.Error()
		return lines
	}
	for key, read := range s.settings() {
		if text, err := read(); err == nil {
			lines[key] = text
		}
	}
	missing := map[string][]string{}
	for _, r := range []telemetry.Reading{telemetry.SMClock, telemetry.MemoryClock, telemetry.Temperature, telemetry.Events, telemetry.Power, telemetry.Energy, telemetry.Processes, telemetry.ECCErrors, telemetry.Lanes} {
		if _, err := s.Read(r); err != nil {
			missing[err.Error()] = append(missing[err.Error()], r.String())
		}
	}
	lines[result.Telemetry] = "nvml"
	for _, reason := range slices.Sorted(maps.Keys(missing)) {
		lines[result.Telemetry] += "; no " + strings.Join(missing[reason], ", ") + " (" + reason + ")"
	}
	return lines
}

func (s sensor) settings() map[string]func() (string, error) {
	l, card := s.library, s.card
	text := func(v float64, err error) (string, error) { return strconv.FormatFloat(v, 'f', -1, 64), err }
	clocks := func(symbol string, read func(nvml.ClockType) (uint32, nvml.Return)) func() (string, error) {
		return func() (string, error) {
			sm, err := text(s.clock(symbol, read, nvml.CLOCK_SM))
			memory, memoryErr := text(s.clock(symbol, read, nvml.CLOCK_MEM))
			return sm + "/" + memory, errors.Join(err, memoryErr)
		}
	}
	// A card that does not support a mode has it off.
	mode := func(symbol string, read func() (int, nvml.Return)) func() (string, error) {
		return func() (string, error) {
			on, err := call(l, symbol, read)
			if errors.Is(err, nvml.ERROR_NOT_SUPPORTED) {
				err = nil
			}
			return map[bool]string{false: "off", true: "on"}[on != 0], err
		}
	}
	return map[string]func() (string, error){
		result.PowerLimit: func() (string, error) {
			return text(number(l, "nvmlDeviceGetEnforcedPowerLimit", 1000, card.GetEnforcedPowerLimit))
		},
		result.MaxClocks:         clocks("nvmlDeviceGetMaxClockInfo", card.GetMaxClockInfo),
		result.ApplicationClocks: clocks("nvmlDeviceGetApplicationsClock", card.GetApplicationsClock),
		result.ECC: mode("nvmlDeviceGetEccMode", func() (int, nvml.Return) {
			current, _, status := card.GetEccMode()
			return int(current), status
		}),
		result.MIG: mode("nvmlDeviceGetMigMode", func() (int, nvml.Return) {
			current, _, status := card.GetMigMode()
			return current, status
		}),
		result.Persistence: mode("nvmlDeviceGetPersistenceMode", func() (int, nvml.Return) {
			state, status := card.GetPersistenceMode()
			return int(state), status
		}),
		// The link of an idle GPU drops to a lower generation, so this is the most that it can do here.
		result.Link: func() (string, error) {
			generation, err := text(number(l, "nvmlDeviceGetMaxPcieLinkGeneration", 1, card.GetMaxPcieLinkGeneration))
			lanes, lanesErr := text(number(l, "nvmlDeviceGetMaxPcieLinkWidth", 1, card.GetMaxPcieLinkWidth))
			return "gen" + generation + " x" + lanes, errors.Join(err, lanesErr)
		},
		result.VBIOS: func() (string, error) { return call(l, "nvmlDeviceGetVbiosVersion", card.GetVbiosVersion) },
	}
}
