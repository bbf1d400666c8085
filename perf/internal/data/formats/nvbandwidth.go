package formats

import (
	"fmt"
	"math"
	"regexp"
	"strings"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// nvbandwidth runs testcases, each of which measures a matrix with a cell for each pair of
// devices. This file makes cases of the matrices, so that its text (nvbandwidth_text.go) and
// its JSON (nvbandwidth_json.go) give the same ones.

const unfinishedTestcase = "it started, and gave no result"

// A bandwidthMatrix has rates in GB/s or latencies in ns, as its description says.
type bandwidthMatrix struct {
	name        string
	description string
	rows        [][]float64 // NaN for N/A
}

// A bandwidthMachine is what nvbandwidth says of where it ran.
type bandwidthMachine struct {
	hosts, devices []string
	driver         string
	cuda           int // the driver's version of CUDA, as 12080 for 12.8
}

// bandwidthDevice matches "0: NAME (PCI ADDRESS)". The JSON has ": (HOST)" after that.
var bandwidthDevice = regexp.MustCompile(`^\d+: (.+?)(?: \([[:xdigit:]:]+\))?(?:: \((.*)\))?$`)

func (m *bandwidthMachine) addDevice(description string) {
	match := bandwidthDevice.FindStringSubmatch(description)
	if match == nil {
		return
	}
	m.devices = append(m.devices, match[1])
	if match[2] != "" {
		m.hosts = append(m.hosts, match[2])
	}
}

func (m *bandwidthMachine) configuration() result.Config {
	lines := result.Config{
		result.Backend: device.CUDA,
		result.Host:    joinDistinct(m.hosts, "+"),
		result.Device:  joinDistinct(m.devices, " and "),
		result.Driver:  m.driver,
	}
	if m.cuda > 0 {
		lines["cuda"] = fmt.Sprintf("%d.%d", m.cuda/1000, m.cuda%1000/10)
	}
	return toolConfig(NVBandwidth, lines)
}

// addMatrix makes a case of each cell that was measured.
func (f *File) addMatrix(m bandwidthMatrix, line int, config result.Config) error {
	unit := m.unit()
	if unit == "" {
		return f.errorAt(line, fmt.Errorf("%.200q: its description %.200q has neither (GB/s) nor (ns)", m.name, m.description))
	}
	for row, cells := range m.rows {
		for column, cell := range cells {
			// A GPU is not paired with itself. Old versions print 0 there, and new ones N/A.
			isOwnPeer := row == column && len(m.rows) > 1
			if math.IsNaN(cell) || cell == 0 && isOwnPeer {
				continue
			}
			b := benchmark{
				name:    fmt.Sprintf("%s/row=%d/column=%d", m.name, row, column),
				config:  config,
				samples: [][]result.Value{{value(cell, unit)}},
			}
			if cell == 0 {
				b.skip = "nvbandwidth has 0 for it"
			}
			if err := f.addBenchmark(NVBandwidth, line, b); err != nil {
				return err
			}
		}
	}
	return nil
}

// unit returns "" if the description names none that is known.
func (m bandwidthMatrix) unit() string {
	switch {
	case strings.HasSuffix(m.description, "(ns)"):
		return result.Time
	case strings.HasSuffix(m.description, "(GB/s)"), strings.HasSuffix(m.description, " BW"):
		return result.ByteRate
	}
	return ""
}
