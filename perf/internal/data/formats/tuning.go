package formats

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

const (
	costUnit = "cost"
	// Configuration keys for what a log says that NCCL was made to use, or chose.
	algorithmKey, protocolKey, channelsKey = "nccl-algo", "nccl-proto", "nccl-channels"
)

// tunerCases names rows as a sweep does. A wildcard is "any", and NCCL's choice
// of channels is 0.
func tunerCases(rows []ncclsweep.Measurement, name string) (*result.Set, error) {
	set, config := &result.Set{Better: map[string]string{costUnit: result.Lower}}, configOf(Tuner)
	if ncclsweep.FromCPU(rows) {
		config[result.Backend] = device.CPU
	}
	count := func(n int) string { return strings.Replace(strconv.Itoa(n), "-1", "any", 1) }
	spell := func(text string, known []string) string {
		return cmp.Or(ncclsweep.Canonical(text, known), word(strings.ToLower(text)))
	}
	for _, m := range rows {
		id := idOf("Collective/op=%s/bytes=%d/ranks=%s/nodes=%s/algo=%s/proto=%s/channels=%d", spell(m.Collective, collectives), m.Bytes,
			count(m.Ranks), count(m.Nodes), spell(m.Algorithm, ncclsweep.Algorithms), spell(m.Protocol, ncclsweep.Protocols), max(m.Channels, 0))
		if m.PipeOps != -1 || m.RegBuff != -1 {
			id.Name += "/pipeops=" + count(m.PipeOps) + "/regbuff=" + count(m.RegBuff)
		}
		var values []result.Value
		for _, v := range []result.Value{value(shifted(m.Latency, 1e3), result.Time), value(m.Bandwidth, result.BusRate), value(m.Cost, costUnit)} {
			if math.IsNaN(v.Value) {
				continue
			}
			if err := result.CheckValue(v.Value, v.Unit); err != nil && values == nil { // the one that would be gated
				return nil, fmt.Errorf("%s:%d: %w", name, m.Line, err)
			}
			values = append(values, v)
		}
		if c := set.Case(id); values == nil {
			c.Skip = fmt.Sprintf("line %d has no measurement", m.Line)
		} else {
			c.Samples = append(c.Samples, result.Sample{Iterations: 1, Values: values, Config: config})
		}
	}
	return set, nil
}

// shifted multiplies by a power of ten, without the rounding error.
func shifted(v, by float64) float64 {
	if by < 1 {
		return result.Round(v*by, 15)
	}
	if whole := math.Round(v * by); whole/by == v {
		return whole
	}
	return v * by
}

var sweepName = regexp.MustCompile(`^Collective/op=([^/]+)/bytes=(\d{1,18})/ranks=(\d{1,9}|any)/nodes=(\d{1,9}|any)(?:/launcher=mpi)?` +
	`(?:/algo=([^/]+)/proto=([^/]+)/channels=(\d{1,9}))?(?:/pipeops=(\d{1,9}|any)/regbuff=([01]|any))?(?:/dtype=\w+)?$`)

// Sweep returns the measurements of collectives whose algorithm and protocol are
// known, with a row for each sample.
func (f *File) Sweep() (rows []ncclsweep.Measurement, warnings []string, err error) {
	if f.Kind == Tuner {
		return f.Measurements, nil, nil
	}
	set, unused := f.set.Unsuffixed(), 0
	for _, c := range set.Cases {
		before := len(rows)
		if m := sweepName.FindStringSubmatch(c.Name); m != nil && c.Measured() && !strings.HasPrefix(m[1], result.Unknown) {
			rows = appendSweep(rows, c, m)
		}
		if len(rows) == before {
			unused++
		}
	}
	if rows == nil {
		return nil, nil, errors.New("it has no measurement of a named collective with a known algorithm and protocol; " +
			"make some with kernelgate tune --measure, or run nccl-tests with NCCL_ALGO, NCCL_PROTO and NCCL_DEBUG=INFO")
	}
	return rows, leftOut(unused), nil
}

func appendSweep(rows []ncclsweep.Measurement, c *result.Case, m []string) []ncclsweep.Measurement {
	count := func(text string) int {
		if n, err := strconv.Atoi(text); err == nil {
			return n
		}
		return -1
	}
	for _, s := range c.Samples {
		get := func(unit string) float64 {
			if v, ok := s.Get(unit); ok {
				return v
			}
			return math.NaN()
		}
		row := ncclsweep.Measurement{
			Collective: m[1], Bytes: numbers(m[2:3])[0], Ranks: count(m[3]), Nodes: count(m[4]), PipeOps: count(m[8]), RegBuff: count(m[9]),
			Algorithm: cmp.Or(m[5], ncclsweep.Canonical(s.Config[algorithmKey], ncclsweep.Algorithms)),
			Protocol:  cmp.Or(m[6], ncclsweep.Canonical(s.Config[protocolKey], ncclsweep.Protocols)),
			Channels:  max(count(cmp.Or(m[7], s.Config[channelsKey])), 0),
			Cost:      get(costUnit), Bandwidth: get(result.BusRate), Latency: shifted(get(result.Time), 1e-3),
		}
		row.OnCPU = s.Config[result.Backend] == device.CPU
		if math.IsNaN(row.Cost) && s.Config[result.ImportedFrom] != string(Tuner) {
			row.Cost = row.Latency
		}
		if row.Algorithm != "" && row.Protocol != "" && row.Ranks != 0 && row.Nodes != 0 {
			rows = append(rows, row)
		}
	}
	return rows
}
