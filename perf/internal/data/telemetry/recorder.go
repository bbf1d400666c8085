package telemetry

import (
	"encoding/csv"
	"io"
	"maps"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// A tally counts each value of a reading, to two decimals. Readings have a small
// range, so its size has a bound, however long it counts.
type tally map[int32]int64

const hundredths = 100

func (t tally) add(v float64) { t[int32(math.Round(v*hundredths))]++ }

func newTallies() (all [len(stems)]tally) {
	for i := range all {
		all[i] = tally{}
	}
	return all
}

// count adds a poll's readings, and returns 1 if it had any.
func count(tallies *[len(stems)]tally, values [len(stems)]float64) (samples int64) {
	for i, v := range values {
		if !math.IsNaN(v) {
			tallies[i].add(v)
			samples = 1
		}
	}
	return samples
}

// statistics interpolates p95 linearly, at position 0.95 (n-1) of the sorted values.
func (t tally) statistics() Statistics {
	values := slices.Sorted(maps.Keys(t))
	if len(values) == 0 {
		return Statistics{math.NaN(), math.NaN(), math.NaN()}
	}
	var n, sum float64
	for _, v := range values {
		n, sum = n+float64(t[v]), sum+float64(v)*float64(t[v])
	}
	at := func(position float64) float64 {
		i := 0
		for seen := t[values[0]]; float64(seen) <= position; seen += t[values[i]] {
			i++
		}
		return float64(values[i])
	}
	position := 0.95 * (n - 1)
	below, above := at(math.Floor(position)), at(math.Ceil(position))
	return Statistics{sum / n / hundredths, (below + (above-below)*(position-math.Floor(position))) / hundredths, at(n-1) / hundredths}
}

// A Recorder summarises a node's GPUs. One goroutine polls, and any may ask for
// the summaries meanwhile, even if a poll is stuck in the driver.
type Recorder struct {
	node string
	gpus []GPU
	raw  *csv.Writer
	// missing is told once of each reading that a GPU fails to give.
	missing func(gpu GPU, r Reading, reason error)
	told    map[[2]int]bool

	mutex   sync.Mutex
	samples []int64
	tallies [][len(stems)]tally
}

// NewRecorder writes every poll to raw as CSV, unless that is nil.
func NewRecorder(node string, gpus []GPU, raw io.Writer, missing func(GPU, Reading, error)) *Recorder {
	r := &Recorder{node: node, gpus: gpus, missing: missing, told: map[[2]int]bool{}}
	r.samples, r.tallies = make([]int64, len(gpus)), make([][len(stems)]tally, len(gpus))
	for i := range gpus {
		r.tallies[i] = newTallies()
	}
	if raw != nil {
		r.raw = csv.NewWriter(raw)
		_ = r.raw.Write(slices.Concat([]string{"time", "node", "gpu", "uuid"}, stems[:])) // Poll reports an error
	}
	return r
}

// Poll reads every GPU once. Its error is that of writing the raw samples.
func (r *Recorder) Poll(now time.Time) error {
	for i, gpu := range r.gpus {
		var values [len(stems)]float64
		row := []string{now.UTC().Format("2006-01-02T15:04:05.000Z"), r.node, strconv.Itoa(gpu.Index), gpu.UUID}
		for j := range values {
			var err error
			if values[j], err = gpu.Read(Reading(j)); err != nil {
				if values[j] = math.NaN(); !r.told[[2]int{i, j}] {
					r.told[[2]int{i, j}] = true
					r.missing(gpu, Reading(j), err)
				}
			}
			row = append(row, tables.Cell(values[j]))
		}
		if r.add(i, values); r.raw != nil {
			_ = r.raw.Write(tables.Guard(row)) // Error has it
		}
	}
	if r.raw == nil {
		return nil
	}
	r.raw.Flush()
	return r.raw.Error()
}

func (r *Recorder) add(gpu int, values [len(stems)]float64) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.samples[gpu] += count(&r.tallies[gpu], values)
}

// Summaries covers the polls so far. A poll counts as a sample if it gave any reading.
func (r *Recorder) Summaries() []Summary {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	summaries := make([]Summary, len(r.gpus))
	for i, gpu := range r.gpus {
		summaries[i] = Summary{Node: r.node, GPU: strconv.Itoa(gpu.Index), Samples: r.samples[i]}
		for j, t := range r.tallies[i] {
			summaries[i].Of[j] = t.statistics()
		}
	}
	return summaries
}
