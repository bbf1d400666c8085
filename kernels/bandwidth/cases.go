// Package bandwidth measures how fast memory streams. On a GPU it also measures how
// fast memory is copied, and how long a launch takes. docs/workloads.md defines the cases.
package bandwidth

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Family returns the cases of BenchmarkBandwidth.
func Family() perf.Family { return perf.Family{Name: "Bandwidth", Cases: cases, Parse: parse} }

// A spec is what a case's name says.
type spec struct {
	op    string
	bytes int64  // the traffic of one launch
	host  string // pinned or pageable, for h2d and d2h
}

// A stream is a kernel that makes one pass over arrays of float64.
type stream struct {
	arrays  int64                      // how many it reads and writes
	flops   int64                      // for each element
	formula func(x, y float64) float64 // an element of z, or for dot a term of the sum
}

const triadScale = 3

var streams = map[string]stream{
	"axpy":  {arrays: 3, flops: 2, formula: func(x, y float64) float64 { return 2*x - y }},
	"copy":  {arrays: 2, flops: 0, formula: func(x, _ float64) float64 { return x }},
	"triad": {arrays: 3, flops: 2, formula: func(x, y float64) float64 { return x + triadScale*y }},
	"dot":   {arrays: 2, flops: 2, formula: func(x, y float64) float64 { return x * y }},
}

// gridBytes is the traffic that the memory benchmark of Grid, the lattice QCD library,
// has for a lattice of l^4 sites. The same sizes let its results be compared with ours.
func gridBytes(l int64) int64 { return 192 * l * l * l * l }

func cases(t perf.Target) []perf.Case {
	var all []perf.Case
	add := func(s spec, quick bool) {
		c := s.asCase()
		c.Quick = quick
		all = append(all, c)
	}
	ops := []string{"axpy", "copy", "triad", "dot"}
	if t.Backend == device.CUDA {
		ops = append(ops, "d2d")
	}
	for _, op := range ops {
		for _, l := range []int64{8, 16, 24, 32, 40} {
			add(spec{op: op, bytes: gridBytes(l)}, l == 32 || (l == 8 && op == "axpy"))
		}
	}
	if t.Backend != device.CUDA {
		return all
	}
	for _, bytes := range []int64{64 << 10, 32 << 20, 256 << 20} {
		for _, op := range []string{"h2d", "d2h"} {
			add(spec{op: op, bytes: bytes, host: "pinned"}, bytes == 32<<20)
			add(spec{op: op, bytes: bytes, host: "pageable"}, false)
		}
		add(spec{op: "p2p", bytes: bytes}, false)
	}
	add(spec{op: "launch"}, true)
	add(spec{op: "roundtrip"}, false)
	return all
}

func (s spec) asCase() perf.Case {
	c := perf.Case{
		Name:   fmt.Sprintf("op=%s/bytes=%d", s.op, s.bytes),
		Work:   perf.Work{Bytes: s.bytes},
		Memory: s.bytes,
		Setup:  s.setup,
	}
	switch {
	case s.isStream():
		c.Work.Flops = streams[s.op].flops * s.elements()
		c.Work.Precision = device.Float64
	case s.op == "d2d":
		c.Work.Precision = device.Float64
	case s.op == "p2p":
		c.Devices = 2
	case s.op == "launch" || s.op == "roundtrip":
		c.LaunchBound = true
	case s.host != "":
		c.Name += "/host=" + s.host
		c.HostMemory = s.bytes
	}
	return c
}

func (s spec) isStream() bool {
	_, ok := streams[s.op]
	return ok
}

// elementBytes is the traffic that one element causes.
func (s spec) elementBytes() int64 {
	switch {
	case s.isStream():
		return 8 * streams[s.op].arrays
	case s.op == "d2d": // the same memory is read and written
		return 16
	}
	return 8
}

func (s spec) elements() int64 { return s.bytes / s.elementBytes() }
