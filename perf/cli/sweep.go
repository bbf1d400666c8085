package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"syscall"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// A sweep is what tune --measure covers. Empty lists mean the backend's defaults.
type sweep struct {
	rounds   int
	sizes    []int64
	channels []int
	// Forcing LL128 overrides NCCL's test of whether the links keep its stores whole.
	// Where they do not, it corrupts data.
	forceLL128 bool
}

// configurations lists the sweep's rows, without their metrics, by case name.
func (s sweep) configurations(t protocol.Target) map[string]ncclsweep.Measurement {
	largest, channels, possible := int64(1<<30), []int{0, 2, 4, 8, 16, 32}, ncclsweep.Runnable
	if !backend.Named(t.Backend).UsesNCCL {
		largest, channels = 16<<20, []int{1, 2, 4, 8}
		possible = func(collective, algorithm, protocol string) bool {
			hasTree := collective != "allgather" && collective != "reducescatter"
			return protocol == "simple" && (algorithm == "ring" || algorithm == "tree" && hasTree)
		}
	}
	if s.channels != nil {
		channels = s.channels
	}
	sizes := s.sizes
	for bytes := int64(1 << 10); s.sizes == nil && bytes <= largest; bytes *= 4 {
		if bytes >= 4*int64(t.World.Ranks) {
			sizes = append(sizes, bytes)
		}
	}
	rows := map[string]ncclsweep.Measurement{}
	for _, collective := range ncclsweep.Collectives {
		for _, algorithm := range ncclsweep.Algorithms {
			for _, protocol := range ncclsweep.Protocols {
				if protocol == "ll128" && !s.forceLL128 {
					continue
				}
				for i := 0; i < len(sizes)*len(channels) && possible(collective, algorithm, protocol); i++ {
					row := ncclsweep.Measurement{
						Collective: collective, Bytes: sizes[i/len(channels)], Algorithm: algorithm, Protocol: protocol, Channels: channels[i%len(channels)],
						Nodes: t.World.Nodes, Ranks: t.World.Ranks, PipeOps: -1, RegBuff: -1, OnCPU: backend.Named(t.Backend).OnHost,
					}
					rows[caseOf(row, t.World)] = row
				}
			}
		}
	}
	return rows
}

func caseOf(m ncclsweep.Measurement, w comm.World) string {
	return fmt.Sprintf("Collective/op=%s/bytes=%d/%s/algo=%s/proto=%s/channels=%d", m.Collective, m.Bytes, w, m.Algorithm, m.Protocol, m.Channels)
}

// sweep writes a row for each sample, also of a run that broke off.
func (a *app) sweep(ctx context.Context, settings job.Settings, s sweep, path string) error {
	if path == "-" {
		path = ""
	}
	// Without --measure the same argument is read, so a slip must not replace it.
	if _, err := os.Stat(path); err == nil {
		return fmt.Errorf("%s exists; name a new file for the sweep", path)
	}
	if err := errors.Join(checkRounds(s.rounds), a.outputs.Add(path)); err != nil {
		return err
	}
	j, err := job.OnDevice(ctx, job.Options{Settings: settings, Log: a.log, Echo: true})
	if err != nil {
		return err
	}
	configurations := s.configurations(j.Runner().Target)
	j.Settings.Cases = slices.Sorted(maps.Keys(configurations))
	if err := j.Select(ctx); err != nil {
		return err
	}
	if j.Empty() {
		return fmt.Errorf("--bench %q matches no case of the sweep, such as %s", settings.Bench, j.Settings.Cases[0])
	}
	if !s.forceLL128 && j.Runner().Traits().UsesNCCL {
		a.log.Printf("ll128 is left out, since NCCL cannot be asked whether it is safe here; between GPUs on NVLink, add --force-ll128")
	}
	return holding(ctx, j, func(j *job.Job) error {
		set, err := j.Run(ctx, s.rounds, nil)
		return errors.Join(err, a.writeSweep(set, configurations, path))
	})
}

func (a *app) writeSweep(set *result.Set, configurations map[string]ncclsweep.Measurement, path string) error {
	a.noteFailures(set)
	rows := a.measurements(set, configurations)
	if len(rows) == 0 {
		a.log.Printf("nothing was measured")
		if a.code == 0 {
			a.code = exitNoVerdict
		}
		return nil
	}
	var text bytes.Buffer
	if err := ncclsweep.Write(&text, rows); err != nil {
		return err
	}
	if path != "" {
		return a.saveSamples(path, text.Bytes())
	}
	_, err := a.stdout.Write(text.Bytes())
	if errors.Is(err, syscall.EPIPE) { // the reader has seen enough
		return err
	}
	return a.rescue(text.Bytes(), err)
}

// measurements logs the configurations that have none.
func (a *app) measurements(set *result.Set, configurations map[string]ncclsweep.Measurement) (rows []ncclsweep.Measurement) {
	order := result.Order()
	skipped := map[string]int{}
	for _, c := range slices.SortedFunc(slices.Values(set.Cases), func(a, b *result.Case) int { return order(a.ID, b.ID) }) {
		row := configurations[c.Name]
		if c.Skip != "" {
			skipped[fmt.Sprintf("%s with %s/%s: %s", row.Collective, row.Algorithm, row.Protocol, c.Skip)]++
		}
		for i := 0; i < len(c.Samples) && c.Measured(); i++ {
			nanoseconds, _ := c.Samples[i].Get(result.Time)
			row.Bandwidth, _ = c.Samples[i].Get(result.BusRate)
			row.Latency = result.Round(nanoseconds/1000, 6)
			row.Cost = row.Latency
			rows = append(rows, row)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(skipped)) {
		a.log.Printf("unsupported, in %s: %s", plural.Count(skipped[reason], "case"), reason)
	}
	return rows
}
