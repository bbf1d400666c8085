// Package backend says what each backend is like. The groups above this one ask a backend's
// Traits instead of testing its name.
//
// The folders below implement the backends. Package connect chooses one and opens it.
package backend

import (
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// Traits are a backend's answers. Results that name no backend, such as those of an
// ordinary Go benchmark, have neither OnHost nor OnGPU.
type Traits struct {
	// Name is the value of --backend, and of the configuration line "backend".
	Name string
	// Measures is false for a backend that is known only from other tools' results.
	Measures bool

	// OnHost says that kernels run on the worker's own threads and in its memory. Other
	// processes can take those cores, and the machine has one such device.
	OnHost bool
	// OnGPU says that a launch only queues work, on a device with its own memory and
	// clock. A machine may have several, each with a unique ID, and a rank needs its own.
	OnGPU bool
	// HasTelemetry says that package sensors can read the device's clocks and settings.
	HasTelemetry bool
	// UsesNCCL says that NCCL does the collectives, so that a sweep of them can tune it.
	UsesNCCL bool

	// Margin is the slowdown that is tolerated unless a flag or the policy sets another.
	Margin float64
	// Plan says how long to spend on one sample.
	Plan sample.Plan
}

// The backends.
var (
	CUDA = Traits{
		Name:         device.CUDA,
		Measures:     true,
		OnGPU:        true,
		HasTelemetry: true,
		UsesNCCL:     true,
		Margin:       0.02,
		Plan:         sample.GPUPlan,
	}
	CPU = Traits{
		Name:     device.CPU,
		Measures: true,
		OnHost:   true,
		Margin:   0.05,
		Plan:     sample.HostPlan,
	}
	rocm = Traits{
		Name:   result.ROCm,
		OnGPU:  true,
		Margin: 0.02,
	}
)

var all = []Traits{CUDA, CPU, rocm}

// Named returns a backend's traits. An unknown name, or none, gets a CPU's margin and no other trait.
func Named(name string) Traits {
	for _, traits := range all {
		if traits.Name == name {
			return traits
		}
	}
	return Traits{Name: name, Margin: CPU.Margin}
}

// Of returns the traits of the backend that a configuration names.
func Of(config result.Config) Traits { return Named(config[result.Backend]) }

// OfCase returns the traits of the backend that measured a case. Where its samples are of
// several, a GPU's count, since they have the stricter margin.
func OfCase(c *result.Case) Traits {
	traits := Named("")
	for _, name := range c.Settings(result.Backend) {
		traits = Named(name)
		if traits.OnGPU {
			break
		}
	}
	return traits
}

// The default margins of the cases whose times are the host's, which vary more than a GPU's.
const (
	HostClockMargin = 0.20
	HostBoundMargin = 0.10
)

// Names lists the backends that measure, the preferred one first.
func Names() []string {
	var names []string
	for _, traits := range all {
		if traits.Measures {
			names = append(names, traits.Name)
		}
	}
	return names
}
