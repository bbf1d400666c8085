package result

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

// The units of a GPU's telemetry. None is ever gated.
const (
	SMClock        = "sm-MHz"
	MemoryClock    = "memory-MHz"
	Temperature    = "celsius"
	ClockEvents    = "clock-events" // Events
	Watts          = "watts"
	Joules         = "joules/op"
	OtherProcesses = "other-processes"
	NewECCErrors   = "new-ecc-errors"
	Lanes          = "pcie-lanes"
	// Registers follows a kernel's name, for the registers that the driver's JIT gave it.
	Registers = "-registers"
)

// Steady are the units of telemetry that describe a case as a whole. A baseline keeps one
// value of each.
var Steady = []string{SMClock, MemoryClock, Temperature, ClockEvents, Watts, Joules, Lanes}

// TelemetryUnits are all of them, in the order of a result line.
var TelemetryUnits = append(slices.Clone(Steady), OtherProcesses, NewECCErrors)

// Configuration keys that describe a machine.
const (
	Host     = "host"
	DeviceID = "device-id"
	Driver   = "driver"
	Kernel   = "kernel" // Linux's

	Binary     = "binary"      // a digest of the program that measured
	Toolchain  = "toolchain"   // the versions of Go and of the C compiler that built it
	BuildFlags = "build-flags" // a digest of the flags that they were given
	Commit     = "commit"      // of the checkout in which a baseline was recorded
	Date       = "date"        // of a recording
	// FromCommit is "no" where that commit may not be the program's source.
	FromCommit = "from-commit"
	// SharedObject and a library's name are the key of that library's digest.
	SharedObject = "so-"

	PowerLimit        = "power-limit-w"
	MaxClocks         = "max-clocks-mhz"         // SM/memory
	ApplicationClocks = "application-clocks-mhz" // likewise
	ECC               = "ecc"
	MIG               = "mig"
	Link              = "pcie-link"
	VBIOS             = "vbios"
	Persistence       = "persistence"
	// Telemetry says which readings are missing, or starts with NoTelemetry.
	Telemetry = "telemetry"

	NoTelemetry = "none"
	Unknown     = "unknown" // the value of what could not be read
)

// GPUSettings are the keys that NVML gives.
var GPUSettings = []string{PowerLimit, MaxClocks, ApplicationClocks, ECC, MIG, Link, VBIOS, Persistence}

// Events are NVML's reasons for a clock below its highest.
type Events uint64

// The bits that are told apart.
const (
	Idle    Events = 0x1
	Thermal Events = 0x20 | 0x40 // by the driver, and by the hardware
)

var eventNames = []struct {
	Events
	name string
}{
	{0x4, "power cap"},
	{Thermal, "heat"},
	{0x80, "power brake"},
	{0x8, "hardware slowdown"},
	{0x2, "application clocks"},
	{0x10, "sync boost"},
	{0x100, "display clock"},
	{^Events(0x1ff), "another limit"},
}

// CountEvents is the number of values of ClockEvents that have any of the bits.
func CountEvents(values []float64, bits Events) (n int) {
	for _, v := range values {
		if Events(v)&bits != 0 {
			n++
		}
	}
	return n
}

// DescribeEvents says how often each reason held the clocks back, or returns "".
func DescribeEvents(values []float64) string {
	var parts []string
	for _, e := range eventNames {
		if n := CountEvents(values, e.Events); n > 0 {
			parts = append(parts, fmt.Sprintf("%s in %d of %d samples", e.name, n, len(values)))
		}
	}
	return strings.Join(parts, ", ")
}

// Typical reduces a unit's values to one. That is every clock event that occurred, the
// total of new errors, or the most other processes. For other units it is the middle value.
func Typical(unit string, values []float64) (typical float64, ok bool) {
	if len(values) == 0 {
		return 0, false
	}
	switch unit {
	case ClockEvents, NewECCErrors, OtherProcesses:
		typical = values[0]
		for _, v := range values[1:] {
			typical = Worse(unit, typical, v)
		}
		return typical, true
	}
	return stats.LowMedian(values), true
}

// Worse combines two values of a unit of telemetry, such as two ranks', into the worse reading.
func Worse(unit string, a, b float64) float64 {
	switch unit {
	case ClockEvents:
		return float64(Events(a) | Events(b))
	case NewECCErrors:
		return a + b
	case SMClock, MemoryClock, Lanes:
		return min(a, b)
	}
	return max(a, b)
}
