package formats

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// nvbandwidth prints a banner, its devices, and then this for each testcase:
//
//	Running host_to_device_memcpy_ce.
//	memcpy CE CPU(row) -> GPU(column) bandwidth (GB/s)
//	           0         1
//	 0     55.12     55.30
//
//	SUM host_to_device_memcpy_ce 110.42

// NVBandwidth is what nvbandwidth prints by default.
const NVBandwidth Kind = "nvbandwidth"

var nvbandwidthTextEntry = format{
	kind:      NVBandwidth,
	title:     "nvbandwidth's text",
	isOwnLine: startsNVBandwidth,
	read:      readNVBandwidthText,
	kindIsPkg: true,
}

const bandwidthBanner = "nvbandwidth Version: "

var (
	matrixTitle = regexp.MustCompile(`^(memcpy|multicast|memory latency|Device to Device Latency) .*(GPU\(column\)|All Gpus).*\(\S+\)$|` +
		`^Bisect benchmarking, .*`)
	matrixSum = regexp.MustCompile(`^(?:SUM|&&&& PERF) (\w+) \S`)

	runningLine = regexp.MustCompile(`^Running (\w+_\w+)\.$`)
	deviceLine  = regexp.MustCompile(`^(?:Device|Process +\d+ \((\S+)\): device) (\d+: .*)`)
	unknownLine = regexp.MustCompile(`^ERROR: (Testcase (?:index )?(\S+) .*)`)
)

func startsNVBandwidth(line []byte) bool {
	line = bytes.TrimSpace(line)
	if bytes.HasPrefix(line, []byte(bandwidthBanner)) {
		return true
	}
	return bytes.Contains(line, []byte("GPU(column)")) && matrixTitle.Match(line)
}

// A bandwidthReader reads the text of any number of runs.
type bandwidthReader struct {
	*result.Lines
	file     *File
	machine  bandwidthMachine
	previous string // the line before the current one
	running  string // the testcase that has started, until it has a result
	waived   int
}

func readNVBandwidthText(f *File, r io.Reader, _ Options) error {
	b := &bandwidthReader{Lines: result.NewLines(r, f.Name), file: f}
	for b.Next() {
		line := result.OneLine(string(b.Text))
		if err := b.handle(line); err != nil {
			return err
		}
		b.previous = line
	}
	if err := b.Err(); err != nil {
		return err
	}
	if b.running != "" {
		f.set.Aborted = fmt.Sprintf("nvbandwidth died in %s, or its output is cut off", b.running)
	}
	if err := b.failRunning(unfinishedTestcase); err != nil {
		return err
	}
	if len(f.set.Cases) == 0 {
		return fmt.Errorf("%s: %w: nvbandwidth ran no testcase", f.Name, result.ErrNoResults)
	}
	if b.waived > 0 {
		f.Warnings = append(f.Warnings, fmt.Sprintf("%s: nvbandwidth waived %d of its testcases; only its --json says which", f.Name, b.waived))
	}
	return nil
}

func (b *bandwidthReader) handle(line string) error {
	if match := runningLine.FindStringSubmatch(line); match != nil {
		err := b.failRunning(unfinishedTestcase)
		b.running = match[1]
		return err
	}
	if match := unknownLine.FindStringSubmatch(line); match != nil {
		return b.fail(match[2], match[1])
	}
	if match := deviceLine.FindStringSubmatch(line); match != nil {
		b.addDevice(match[1], match[2])
		return nil
	}
	label, text, _ := strings.Cut(line, ":")
	text = strings.TrimSpace(text)
	switch {
	case matrixTitle.MatchString(line):
		return b.readMatrix(line)
	case matrixSum.MatchString(line):
		return b.Errorf("a sum comes without its matrix, or the matrix without its title")
	case strings.HasPrefix(line, bandwidthBanner):
		err := b.failRunning(unfinishedTestcase)
		b.machine = bandwidthMachine{}
		return err
	case label == "Error":
		return b.failRunning(cmp.Or(text, noReason))
	case label == "Waived":
		b.waived++
	case label == "Driver Version":
		b.machine.driver = text
	case label == "CUDA Driver Version":
		b.machine.cuda, _ = strconv.Atoi(text) // 0 leaves it out
	}
	return nil
}

// addDevice takes a device's host, which only a run on several nodes has in the device's line.
// Otherwise recent versions print the host on a line of its own, above the first device.
func (b *bandwidthReader) addDevice(host, description string) {
	if host == "" && b.machine.devices == nil && !strings.Contains(b.previous, " ") {
		host = b.previous
	}
	if host != "" {
		b.machine.hosts = append(b.machine.hosts, host)
	}
	b.machine.addDevice(description)
}

// failRunning fails the testcase that has started and has no result, if there is one.
func (b *bandwidthReader) failRunning(reason string) error {
	name := b.running
	b.running = ""
	if name == "" {
		return nil
	}
	return b.fail(name, reason)
}

func (b *bandwidthReader) fail(name, reason string) error {
	return b.file.addBenchmark(NVBandwidth, b.Number, benchmark{name: name, config: b.machine.configuration(), failure: reason})
}

// readMatrix reads from a matrix's title to its sum, which has the matrix's name.
func (b *bandwidthReader) readMatrix(title string) error {
	m := bandwidthMatrix{description: title}
	start := b.Number
	columns := 0
	for b.Next() {
		fields := strings.Fields(string(b.Text))
		sum := matrixSum.FindStringSubmatch(strings.Join(fields, " "))
		switch {
		case len(fields) == 0:
		case sum != nil && m.rows != nil:
			m.name = sum[1]
			b.running = ""
			return b.file.addMatrix(m, start, b.machine.configuration())
		case !b.Ended: // the error below says more than one about half a line would
		case columns == 0:
			if !isNumbering(fields) {
				return b.Errorf("broken matrix: expected the numbers of its columns")
			}
			columns = len(fields)
		default:
			cells, err := parseMatrixRow(fields, len(m.rows), columns)
			if err != nil {
				return b.Errorf("broken matrix: %w", err)
			}
			m.rows = append(m.rows, cells)
		}
	}
	return cmp.Or(b.Err(), b.Errorf("the matrix on line %d is cut off before its sum", start))
}

// isNumbering reports whether fields count from 0.
func isNumbering(fields []string) bool {
	for i, field := range fields {
		if field != strconv.Itoa(i) {
			return false
		}
	}
	return true
}

// parseMatrixRow returns the cells after a row's label. The label is the row's number, or a
// pair of ranks such as "0->4".
func parseMatrixRow(fields []string, row, columns int) ([]float64, error) {
	split := max(len(fields)-columns, 0)
	label := strings.Join(fields[:split], "")
	if label != strconv.Itoa(row) && !strings.Contains(label, "->") {
		return nil, fmt.Errorf("expected row %d with a cell for each column, or the sum", row)
	}
	cells := make([]float64, columns)
	for i, field := range fields[split:] {
		cell, err := parseLogNumber(field)
		if err != nil {
			return nil, fmt.Errorf("%.40q is not a number", field)
		}
		cells[i] = cell
	}
	return cells, nil
}
