// Package bandwidth measures how fast memory streams, and on a GPU also how fast
// it is copied and how long a launch takes. docs/workloads.md defines the cases.
package bandwidth

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// Family is BenchmarkBandwidth.
func Family() perf.Family { return perf.Family{Name: "Bandwidth", Cases: cases, Parse: parse} }

// A spec is what a case's name says.
type spec struct {
	op    string
	bytes int64  // the traffic of one launch
	host  string // pinned or pageable, for h2d and d2h
}

// A stream is a pass over float64 arrays.
type stream struct {
	arrays, flops int64                      // for each element
	formula       func(x, y float64) float64 // z, or a term of the sum
}

const triadScale = 3

var streams = map[string]stream{
	"axpy":  {3, 2, func(x, y float64) float64 { return 2*x - y }},
	"copy":  {2, 0, func(x, _ float64) float64 { return x }},
	"triad": {3, 2, func(x, y float64) float64 { return x + triadScale*y }},
	"dot":   {2, 2, func(x, y float64) float64 { return x * y }},
}

// gridBytes is the traffic in Grid's row for a lattice of l^4 sites.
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
			add(spec{op: op, bytes: gridBytes(l)}, l == 32 || l == 8 && op == "axpy")
		}
	}
	if t.Backend != device.CUDA {
		return all
	}
	for _, bytes := range []int64{64 << 10, 32 << 20, 256 << 20} {
		for _, op := range []string{"h2d", "d2h"} {
			add(spec{op, bytes, "pinned"}, bytes == 32<<20)
			add(spec{op, bytes, "pageable"}, false)
		}
		add(spec{op: "p2p", bytes: bytes}, false)
	}
	add(spec{op: "launch"}, true)
	add(spec{op: "roundtrip"}, false)
	return all
}

func (s spec) asCase() perf.Case {
	c := perf.Case{
		Name: fmt.Sprintf("op=%s/bytes=%d", s.op, s.bytes), Work: perf.Work{Bytes: s.bytes}, Memory: s.bytes, Setup: s.setup,
	}
	switch st, isStream := streams[s.op]; {
	case isStream:
		c.Work.Flops, c.Work.Precision = st.flops*s.elements(), device.Float64
	case s.op == "d2d":
		c.Work.Precision = device.Float64
	case s.op == "p2p":
		c.Devices = 2
	case s.host != "":
		c.Name, c.HostMemory = c.Name+"/host="+s.host, s.bytes
	}
	return c
}

// stride is the traffic of one element. A copy within a device reads and writes.
func (s spec) stride() int64 {
	if s.op == "d2d" {
		return 16
	}
	return 8 * max(streams[s.op].arrays, 1)
}

func (s spec) elements() int64 { return s.bytes / s.stride() }

var namePattern = regexp.MustCompile(`^op=(axpy|copy|triad|dot|d2d|p2p|h2d|d2h)/bytes=(\d+)(?:/host=(pinned|pageable))?$`)

func parse(t perf.Target, name string) (perf.Case, error) {
	m := namePattern.FindStringSubmatch(name)
	if m == nil || (m[3] != "") != (m[1] == "h2d" || m[1] == "d2h") {
		return perf.Case{}, errors.New("expected op=axpy|copy|triad|dot|d2d|p2p/bytes=N, or op=h2d|d2h/bytes=N/host=pinned|pageable")
	}
	bytes, err := strconv.ParseInt(m[2], 10, 64)
	s := spec{m[1], bytes, m[3]}
	if err != nil || bytes == 0 || bytes%s.stride() != 0 {
		return perf.Case{}, fmt.Errorf("bytes must be a positive multiple of %d, below 2^63", s.stride())
	}
	if _, isStream := streams[s.op]; !isStream && t.Backend != device.CUDA {
		return perf.Case{}, fmt.Errorf("op=%s needs a GPU", s.op)
	}
	return s.asCase(), nil
}
