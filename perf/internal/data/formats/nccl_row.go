package formats

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

var (
	errBrokenRow = errors.New("broken row: other output has split it or come before it")
	errNoHeading = errors.New("a row comes without the heading of its table, which starts with size, count and type")
)

// dtypes has our names for nccl-tests' types.
var dtypes = map[string]string{
	"float": "float32", "double": "float64", "half": "float16", "bfloat16": "bfloat16", "char": "int8", "int": "int32",
	"int8": "int8", "uint8": "uint8", "int32": "int32", "uint32": "uint32", "int64": "int64", "uint64": "uint64",
}

func dtypeOf(cell string) string {
	if strings.HasPrefix(cell, "f8") || strings.HasPrefix(cell, "fp8") || strings.HasPrefix(cell, "bf8") {
		return word(cell)
	}
	return dtypes[cell]
}

// A heading has a table's columns after size, count and type.
type heading struct {
	redop, root bool
	columns     []string // the rest; a timestamp has two cells
	groups      []int    // where each time is
	cpuTime     bool
	millis      bool // the first versions, which have res for error, print milliseconds
}

// A logRow has a timing out of place and one in place, or only one of them.
type logRow struct {
	line               int
	bytes              int64
	dtype, redop, root string
	timings            []timing
	chosen             [3]string // algorithm, protocol and channels, if they are printed
}

type timing struct {
	us, algbw, busbw float64 // NaN for N/A
	wrong            float64 // elements
	delta            float64 // the largest error, which older logs have instead
}

func parseHeading(text string) (*heading, error) {
	h := &heading{}
	for _, name := range strings.Fields(strings.ToLower(text)) {
		switch name {
		case "redop", "op":
			h.redop = true
		case "root":
			h.root = true
		case "res":
			h.columns, h.millis = append(h.columns, name), true
		case "timestamp":
			h.columns = append(h.columns, name, name)
		case "time", "cputime":
			h.groups, h.cpuTime = append(h.groups, len(h.columns)), name == "cputime"
			fallthrough
		default:
			h.columns = append(h.columns, name)
		}
	}
	for _, at := range h.groups {
		if at+3 >= len(h.columns) || h.columns[at+1] != "algbw" || h.columns[at+2] != "busbw" || !slices.Contains([]string{"#wrong", "error", "res"}, h.columns[at+3]) {
			h.groups = nil
		}
	}
	if len(h.groups) == 0 || len(h.groups) > 2 {
		return nil, errors.New("the heading lacks time, algbw, busbw and #wrong or error, once or twice in that order; it may be cut off")
	}
	return h, nil
}

// rowStart returns a line's cells from its size on, or nil if it starts no row.
func rowStart(fields []string) []string {
	for i := 2; i < len(fields); i++ {
		if strings.Trim(fields[i-1], "0123456789") != "" || dtypeOf(fields[i]) == "" {
			continue
		}
		// A prefix may touch a size of twelve digits.
		prefix := strings.TrimRight(fields[i-2], "0123456789")
		if len(prefix) < len(fields[i-2]) && (prefix == "" || strings.ContainsAny(prefix[len(prefix)-1:], ":]>")) {
			return append([]string{fields[i-2][len(prefix):]}, fields[i-1:]...)
		}
	}
	return nil
}

func number(cell string) (float64, error) {
	if cell == "N/A" {
		return math.NaN(), nil
	}
	return strconv.ParseFloat(cell, 64)
}

// trailingValues returns the cells at a line's end that could be the rest of a row.
func trailingValues(fields []string) []string {
	at := len(fields)
	for ; at > 0; at-- {
		if _, err := number(strings.TrimSuffix(fields[at-1], "*")); err != nil {
			break
		}
	}
	return fields[at:]
}

// hasTiming reports whether a time, two bandwidths and a check stand anywhere in a line.
func hasTiming(fields []string) bool {
	isRate := func(cell string) bool { return len(cell) > 3 && cell[len(cell)-3] == '.' }
	for i := 0; i+4 <= len(fields); i++ {
		if isRate(fields[i+1]) && isRate(fields[i+2]) && len(trailingValues(fields[i:i+4])) == 4 {
			return true
		}
	}
	return false
}

// parse reports whether the cells are a whole row.
func (h *heading) parse(cells []string) (row logRow, whole bool, err error) {
	if row.bytes, err = strconv.ParseInt(cells[0], 10, 64); err != nil {
		return row, false, fmt.Errorf("size %s is out of range", cells[0])
	}
	row.dtype, cells = dtypeOf(cells[2]), cells[3:]
	if h.redop && len(cells) > 0 && cells[0][0] > '9' { // it is blank where nothing is reduced
		row.redop, cells = word(cells[0]), cells[1:]
	}
	if h.root && len(cells) > 0 && !strings.Contains(cells[0], ".") {
		if _, err := strconv.Atoi(cells[0]); err != nil {
			return row, false, fmt.Errorf("root %.40q is not a number", cells[0])
		}
		row.root, cells = cells[0], cells[1:]
	}
	switch {
	case len(cells) > len(h.columns):
		return row, false, fmt.Errorf("the row has %d cells too many; other output may have run into it", len(cells)-len(h.columns))
	case len(cells) < len(h.columns):
		return row, false, nil
	}
	for i, name := range []string{"algo", "proto", "nchannels"} {
		if at := slices.Index(h.columns, name); at >= 0 {
			row.chosen[i] = strings.ToLower(cells[at])
		}
	}
	for _, at := range h.groups {
		t, err := h.timing(cells, at)
		if err != nil {
			return row, false, err
		}
		row.timings = append(row.timings, t)
	}
	return row, true, nil
}

func (h *heading) timing(cells []string, at int) (t timing, err error) {
	check := &t.delta
	if h.columns[at+3] == "#wrong" {
		check = &t.wrong
	}
	for i, v := range []*float64{&t.us, &t.algbw, &t.busbw, check} {
		cell, starred := strings.CutSuffix(cells[at+i], "*") // by rccl-tests, beyond its threshold
		if *v, err = number(cell); err != nil {
			return t, fmt.Errorf("%s %.40q is not a number", h.columns[at+i], cell)
		}
		if v == check && (starred || cell != "N/A" && math.IsNaN(*v)) {
			*v = math.Inf(1)
		} else if v == &t.us && cell != "N/A" && !(*v >= 0 && *v < 1e300) {
			return t, fmt.Errorf("%s us is not a measurement: it must be positive and finite", cell)
		}
	}
	if h.millis {
		t.us = result.Round(t.us*1e3, 15)
	}
	return t, nil
}
