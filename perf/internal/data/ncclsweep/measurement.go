// Package ncclsweep reads and writes the table of a sweep: timings of collectives under
// each of NCCL's algorithms, protocols and numbers of channels.
package ncclsweep

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// Any stands in a count's place for every number.
const Any = -1

// A Measurement is one timing of one configuration at one size.
type Measurement struct {
	Collective          string
	Bytes               int64
	Algorithm, Protocol string
	// Channels is 0 or -1 for NCCL's own choice. In the other four, -1 is "any".
	Channels, Nodes, Ranks, PipeOps, RegBuff int
	// Bandwidth is in GB/s and Latency in microseconds. NaN is absent.
	Cost, Bandwidth, Latency float64
	OnCPU                    bool // so not by NCCL
	Line                     int  // in the file that it was read from, or 0
}

// CountColumns are the columns that hold whole numbers besides the size.
var CountColumns = []string{"channels", "nodes", "ranks", "pipeOps", "regBuff"}

var (
	keyColumns    = append([]string{"collective", "size_bytes", "algorithm", "protocol"}, CountColumns...)
	metricColumns = []string{"cost_metric", "bandwidth_gbps", "latency_us"}
)

// A table of a CPU's measurements has this further column.
const backendColumn = "backend"

var optionalColumns = append(slices.Clone(metricColumns), backendColumn)

// FromCPU reports whether any of the rows was measured on a CPU.
func FromCPU(rows []Measurement) bool {
	return slices.ContainsFunc(rows, func(m Measurement) bool { return m.OnCPU })
}

// Format is the table's.
var Format = tables.Format{Sections: []tables.Columns{{Required: keyColumns, Optional: optionalColumns}}}

func (m *Measurement) counts() []*int {
	return []*int{&m.Channels, &m.Nodes, &m.Ranks, &m.PipeOps, &m.RegBuff}
}

func (m *Measurement) metrics() []*float64 { return []*float64{&m.Cost, &m.Bandwidth, &m.Latency} }

// Check refuses numbers that no call can have.
func (m *Measurement) Check() error {
	for i, n := range m.counts() {
		if *n < Any || *n > math.MaxInt32 {
			return fmt.Errorf("%s %d is out of range", CountColumns[i], *n)
		}
	}
	switch {
	case m.Bytes < 0:
		return fmt.Errorf("size_bytes %d is negative", m.Bytes)
	case m.Nodes == 0 || m.Ranks == 0:
		return errors.New("nodes and ranks must be positive, or -1 for any")
	case m.RegBuff > 1:
		return fmt.Errorf("regBuff %d is not 0, 1 or -1", m.RegBuff)
	}
	return nil
}

// Read parses the 12-column table, in any form that package tables reads. A
// metric's column may be missing. Names stay as they are spelled.
func Read(r io.Reader, name string) ([]Measurement, error) {
	rows, err := tables.Read(r, name, keyColumns, optionalColumns)
	if err != nil {
		return nil, err
	}
	all := make([]Measurement, len(rows))
	for i, row := range rows {
		if err := all[i].fill(row); err != nil {
			return nil, err
		}
	}
	return all, nil
}

func (m *Measurement) fill(row tables.Row) (err error) {
	m.Collective, m.Algorithm, m.Protocol = row.Text("collective"), row.Text("algorithm"), row.Text("protocol")
	m.Line = row.Line
	m.OnCPU = strings.EqualFold(row.Text(backendColumn), device.CPU)
	if m.Bytes, err = row.Int("size_bytes"); err != nil {
		return err
	}
	for i, field := range m.counts() {
		n, err := row.Int(CountColumns[i])
		if err != nil {
			return err
		}
		*field = int(n)
	}
	for i, field := range m.metrics() {
		if *field, err = row.Float(metricColumns[i]); err != nil {
			return err
		}
	}
	if err := m.Check(); err != nil {
		return row.Errorf("%w", err)
	}
	return nil
}

// Write prints the plain CSV with its header. An absent metric is an empty cell.
func Write(w io.Writer, rows []Measurement) error {
	records := [][]string{slices.Concat(keyColumns, metricColumns)}
	withBackend := FromCPU(rows)
	if withBackend {
		records[0] = append(records[0], backendColumn)
	}
	for _, m := range rows {
		record := []string{m.Collective, strconv.FormatInt(m.Bytes, 10), m.Algorithm, m.Protocol}
		for _, n := range m.counts() {
			record = append(record, strconv.Itoa(*n))
		}
		for _, v := range m.metrics() {
			record = append(record, tables.Cell(*v))
		}
		switch {
		case m.OnCPU:
			record = append(record, device.CPU)
		case withBackend:
			record = append(record, device.CUDA)
		}
		records = append(records, record)
	}
	return tables.Write(w, records)
}
