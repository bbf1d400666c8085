package telemetry

import (
	"encoding/csv"
	"io"
	"math"
	"slices"
	"strconv"
	"sync"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// A Recorder summarises a node's GPUs. One goroutine polls, and any may ask for
// the summaries meanwhile, even if a poll is stuck in the driver.
type Recorder struct {
	node string
	gpus []GPU
	raw  *csv.Writer
	// onMissing is called the first time that a GPU fails to give a reading.
	onMissing func(gpu GPU, r Reading, reason error)
	reported  map[gpuReading]bool

	mutex   sync.Mutex
	tallies []*gpuTally // one for each GPU
}

type gpuReading struct {
	gpu     int // an index into the Recorder's GPUs
	reading Reading
}

// NewRecorder writes every poll to raw as CSV, unless that is nil. It calls onMissing once
// for each reading that a GPU fails to give.
func NewRecorder(node string, gpus []GPU, raw io.Writer, onMissing func(GPU, Reading, error)) *Recorder {
	r := &Recorder{node: node, gpus: gpus, onMissing: onMissing, reported: map[gpuReading]bool{}}
	for range gpus {
		r.tallies = append(r.tallies, newGPUTally())
	}
	if raw != nil {
		r.raw = csv.NewWriter(raw)
		_ = r.raw.Write(slices.Concat([]string{"time", "node", "gpu", "uuid"}, columnStems[:])) // Poll reports an error
	}
	return r
}

// Poll reads every GPU once. Its error is that of writing the raw samples.
func (r *Recorder) Poll(now time.Time) error {
	for i, gpu := range r.gpus {
		values := r.read(i)
		r.add(i, values)
		if r.raw != nil {
			r.writeRaw(now, gpu, values)
		}
	}
	if r.raw == nil {
		return nil
	}
	r.raw.Flush()
	return r.raw.Error()
}

// read takes the readings of the GPU with that index.
func (r *Recorder) read(index int) (values readings) {
	gpu := r.gpus[index]
	for reading := range Reading(len(values)) {
		value, err := gpu.Read(reading)
		if err != nil {
			value = math.NaN()
			if key := (gpuReading{index, reading}); !r.reported[key] {
				r.reported[key] = true
				r.onMissing(gpu, reading, err)
			}
		}
		values[reading] = value
	}
	return values
}

func (r *Recorder) add(index int, values readings) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.tallies[index].add(values)
}

func (r *Recorder) writeRaw(now time.Time, gpu GPU, values readings) {
	row := []string{now.UTC().Format("2006-01-02T15:04:05.000Z"), r.node, strconv.Itoa(gpu.Index), gpu.UUID}
	for _, v := range values {
		row = append(row, tables.Cell(v))
	}
	_ = r.raw.Write(tables.Guard(row)) // Poll reports an error
}

// Summaries covers the polls so far. A poll counts as a sample if it gave any reading.
func (r *Recorder) Summaries() []Summary {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	summaries := make([]Summary, len(r.gpus))
	for i, gpu := range r.gpus {
		summaries[i] = r.tallies[i].summary(r.node, strconv.Itoa(gpu.Index))
	}
	return summaries
}
