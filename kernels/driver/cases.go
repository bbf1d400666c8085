// Package driver measures what the calls of NVIDIA's driver cost their caller, on the host's
// clock. It has no cases for a CPU. docs/workloads.md defines the cases.
//
// Each case is a probe, which makes its calls, times those that the case is about, and returns
// a number that shows whether they did their job. setup.go turns a probe into a perf.Kernel.
package driver

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Family returns the cases of BenchmarkDriver.
func Family() perf.Family { return perf.Family{Name: "Driver", Cases: cases} }

const (
	// repeats is the number of calls in one launch, where a single call is too short to time.
	repeats = 100
	// graphNodes is the number of kernels in a graph.
	graphNodes = 64
	// blockBytes is the size of an allocation. It is one of a GPU's large pages, which the driver
	// cannot cut from a block that it already has.
	blockBytes = 2 << 20
	// wordBytes is the size of a small copy, and of a counter.
	wordBytes = 8
)

// A spec is what a case's name says.
type spec struct {
	op      string
	variant string // key=value, if the op has several cases
	size    string // key=value, if one launch has a size
	quick   bool
}

func specs() []spec {
	var (
		calls = fmt.Sprint("calls=", repeats)
		nodes = fmt.Sprint("kernels=", graphNodes)
		block = fmt.Sprint("bytes=", blockBytes)
		word  = fmt.Sprint("bytes=", wordBytes)
	)
	return []spec{
		{op: "init"},
		{op: "context"},
		{op: "nvml-init"},
		{op: "jit", variant: "cache=cold"},
		{op: "jit", variant: "cache=warm"},
		{op: "module-load"},

		{op: "pointer-attribute", variant: "memory=device", size: calls, quick: true},
		{op: "pointer-attribute", variant: "memory=pinned", size: calls},
		{op: "pointer-attribute", variant: "memory=pageable", size: calls},
		{op: "device-attribute", variant: "of=multiprocessors", size: calls},
		{op: "device-attribute", variant: "of=clock-rate"},
		{op: "memory-info", quick: true},

		{op: "alloc", size: block, quick: true},
		{op: "pool-alloc", size: block},
		{op: "virtual-alloc", size: block},
		{op: "pinned-alloc", size: block},
		{op: "host-register", size: block},

		{op: "launch", size: calls, quick: true},
		{op: "copy", variant: "to=device", size: word},
		{op: "copy", variant: "to=host", size: word},
		{op: "peer-copy", size: word},
		{op: "stream-wait"},
		{op: "event-wait"},

		{op: "graph-capture", size: nodes},
		{op: "graph-instantiate", size: nodes},
		{op: "graph-update", size: nodes},
		{op: "graph-launch", size: nodes, quick: true},

		{op: "managed-fault", variant: "to=device", size: block},
		{op: "managed-fault", variant: "to=host", size: block},
		{op: "managed-prefetch", variant: "to=device", size: block},
		{op: "managed-prefetch", variant: "to=host", size: block},

		{op: "nvml-query", variant: "of=memory"},
		{op: "nvml-query", variant: "of=clock"},
		{op: "nvml-query", variant: "of=power"},
		{op: "polled-launch", size: calls},
	}
}

func cases(t perf.Target) []perf.Case {
	if t.Backend != device.CUDA {
		return nil
	}
	var all []perf.Case
	for _, s := range specs() {
		all = append(all, s.asCase())
	}
	return all
}

func (s spec) asCase() perf.Case {
	c := perf.Case{Name: "op=" + s.op, Quick: s.quick, Clock: perf.HostClock, Setup: s.setup}
	for _, part := range []string{s.variant, s.size} {
		if part != "" {
			c.Name += "/" + part
		}
	}
	if s.op == "peer-copy" {
		c.Devices = 2
	}
	return c
}
