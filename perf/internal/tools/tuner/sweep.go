package tuner

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"syscall"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/run/job"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
)

// A Sweep measures the collectives in each configuration: algorithm, protocol and number of
// channels. An empty list means the backend's default.
type Sweep struct {
	Rounds   int
	Sizes    []int64
	Channels []int
	// ForceLL128 includes the protocol LL128. Forcing it overrides NCCL's test of whether the
	// links keep its stores whole. Where they do not, it corrupts data.
	ForceLL128 bool
}

// Run writes a CSV with a row for each sample, even if the run breaks off. The CSV goes to
// the file at path, or to stdout if path is empty.
func (s Sweep) Run(ctx context.Context, o job.Options, path string, stdout io.Writer) (job.Outcome, error) {
	var outcome job.Outcome
	j, err := job.OnDevice(ctx, o)
	if err != nil {
		return outcome, err
	}
	configurations := s.configurations(j.Runner().Target)
	j.Settings.Cases = slices.Sorted(maps.Keys(configurations))
	if err := j.Select(ctx); err != nil {
		return outcome, err
	}
	if j.Empty() {
		return outcome, fmt.Errorf("--bench %q matches no case of the sweep, such as %s", o.Bench, j.Settings.Cases[0])
	}
	if !s.ForceLL128 && j.Runner().Traits().UsesNCCL {
		o.Log.Printf("ll128 is left out, since NCCL cannot be asked whether it is safe here; between GPUs on NVLink, add --force-ll128")
	}
	release, err := j.Lock(ctx)
	if err != nil {
		return outcome, err
	}
	defer release()

	set, runErr := j.Run(ctx, s.Rounds, nil)
	outcome.Failed = job.HasFailure(set)
	logUnsupportedConfigurations(set, configurations, o.Log)
	rows := sweepRows(set, configurations)
	if len(rows) == 0 {
		o.Log.Printf("nothing was measured")
		outcome.Incomplete = true
		return outcome, runErr
	}
	writeErr := writeSweepRows(rows, path, stdout, o.Log)
	return outcome, errors.Join(runErr, writeErr)
}

// configurations returns the sweep's rows, without their metrics, by the name of their case.
func (s Sweep) configurations(t protocol.Target) map[string]ncclsweep.Measurement {
	traits := backend.Named(t.Backend)
	sizes := s.sizesFor(traits, t.World.Ranks)
	channelCounts := s.channelsFor(traits)
	rows := map[string]ncclsweep.Measurement{}
	for _, row := range s.methodsFor(traits) {
		row.Nodes = t.World.Nodes
		row.Ranks = t.World.Ranks
		row.PipeOps = -1 // any
		row.RegBuff = -1
		row.OnCPU = traits.OnHost
		for _, size := range sizes {
			for _, channels := range channelCounts {
				row.Bytes = size
				row.Channels = channels
				name := fmt.Sprintf("Collective/op=%s/bytes=%d/%s/algo=%s/proto=%s/channels=%d",
					row.Collective, size, t.World, row.Algorithm, row.Protocol, channels)
				rows[name] = row
			}
		}
	}
	return rows
}

// methodsFor returns a row for each collective, algorithm and protocol that go together.
func (s Sweep) methodsFor(traits backend.Traits) []ncclsweep.Measurement {
	runnable := runnableWithoutNCCL
	if traits.UsesNCCL {
		runnable = ncclsweep.Runnable
	}
	var rows []ncclsweep.Measurement
	for _, collective := range ncclsweep.Collectives {
		for _, algorithm := range ncclsweep.Algorithms {
			for _, proto := range ncclsweep.Protocols {
				allowed := proto != "ll128" || s.ForceLL128
				if allowed && runnable(collective, algorithm, proto) {
					rows = append(rows, ncclsweep.Measurement{Collective: collective, Algorithm: algorithm, Protocol: proto})
				}
			}
		}
	}
	return rows
}

// runnableWithoutNCCL reports whether the CPU's collectives have a configuration.
func runnableWithoutNCCL(collective, algorithm, proto string) bool {
	hasTree := collective != "allgather" && collective != "reducescatter"
	return proto == "simple" && (algorithm == "ring" || (algorithm == "tree" && hasTree))
}

func (s Sweep) sizesFor(traits backend.Traits, ranks int) []int64 {
	if s.Sizes != nil {
		return s.Sizes
	}
	largest := int64(16 << 20)
	if traits.UsesNCCL {
		largest = 1 << 30
	}
	var sizes []int64
	for size := int64(1 << 10); size <= largest; size *= 4 {
		if size >= 4*int64(ranks) { // at least one float32 for each rank
			sizes = append(sizes, size)
		}
	}
	return sizes
}

func (s Sweep) channelsFor(traits backend.Traits) []int {
	switch {
	case s.Channels != nil:
		return s.Channels
	case traits.UsesNCCL:
		return []int{0, 2, 4, 8, 16, 32} // 0 is NCCL's own choice
	}
	return []int{1, 2, 4, 8}
}

// sweepRows returns a row for each sample, in the natural order of the cases.
func sweepRows(set *result.Set, configurations map[string]ncclsweep.Measurement) []ncclsweep.Measurement {
	order := result.Order()
	cases := slices.Clone(set.Cases)
	slices.SortFunc(cases, func(a, b *result.Case) int { return order(a.ID, b.ID) })
	var rows []ncclsweep.Measurement
	for _, c := range cases {
		if !c.Measured() {
			continue
		}
		row := configurations[c.Name]
		for _, sample := range c.Samples {
			nanoseconds, _ := sample.Get(result.Time)
			row.Bandwidth, _ = sample.Get(result.BusRate)
			row.Latency = result.Round(nanoseconds/1000, 6)
			row.Cost = row.Latency
			rows = append(rows, row)
		}
	}
	return rows
}

// logUnsupportedConfigurations has one line for all sizes and channels that were skipped alike.
func logUnsupportedConfigurations(set *result.Set, configurations map[string]ncclsweep.Measurement, log *progress.Log) {
	counts := map[string]int{}
	for _, c := range set.Cases {
		if c.Skip != "" {
			row := configurations[c.Name]
			reason := fmt.Sprintf("%s with %s/%s: %s", row.Collective, row.Algorithm, row.Protocol, c.Skip)
			counts[reason]++
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(counts)) {
		log.Printf("unsupported, in %s: %s", plural.Count(counts[reason], "case"), reason)
	}
}

// writeSweepRows rescues the rows if they cannot go where they belong.
func writeSweepRows(rows []ncclsweep.Measurement, path string, stdout io.Writer, log *progress.Log) error {
	var text bytes.Buffer
	if err := ncclsweep.Write(&text, rows); err != nil {
		return err
	}
	if path != "" {
		err := output.Write(path, text.Bytes())
		return output.Rescue(text.Bytes(), err, log)
	}
	_, err := stdout.Write(text.Bytes())
	if errors.Is(err, syscall.EPIPE) { // the reader has seen enough
		return err
	}
	return output.Rescue(text.Bytes(), err, log)
}
