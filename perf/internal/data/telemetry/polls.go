package telemetry

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
)

// identify names the GPU of each row of a log. doubt says what it had to assume.
func identify(t *tables.Table, gpus int) (labels []string, doubt string, err error) {
	labels = make([]string, len(t.Rows))
	if column := identityColumn(t.Rows); column != "" {
		_, notNumber := t.Rows[len(t.Rows)/2].Int(column)
		for i, row := range t.Rows {
			if labels[i] = row.Text(column); isAbsent(labels[i]) {
				return nil, "", row.Errorf("the row has no %s, so its GPU is unknown", column)
			}
			if notNumber == nil && column != "serial" {
				n, err := row.Int(column)
				if err != nil {
					return nil, "", err
				}
				labels[i] = strconv.FormatInt(n, 10)
			}
		}
		return labels, "", nil
	}
	if gpus == 0 {
		var how string
		if gpus, how, err = pollSize(t); err != nil {
			return nil, "", err
		}
		if len(t.Rows) > 1 {
			doubt = fmt.Sprintf("no column tells GPUs apart, so the rows were taken in turns of %d, %s; --gpus sets the number", gpus, how)
		}
	}
	turns := map[string]int{} // by node
	for i, row := range t.Rows {
		if i > 0 && row.Header != t.Rows[i-1].Header {
			turns[nodeOf(row)] = 0
		}
		labels[i] = strconv.Itoa(turns[nodeOf(row)] % gpus)
		turns[nodeOf(row)]++
	}
	return labels, doubt, nil
}

func isAbsent(cell string) bool { return cell == "" || cell == "N/A" || strings.HasPrefix(cell, "[") }

// identityColumn is the first of those that tell the most GPUs apart, or "". A
// script that asks about one GPU at a time may leave the index at 0.
func identityColumn(rows []tables.Row) (best string) {
	most := 0
	for _, column := range gpuColumns {
		seen := map[[2]string]bool{}
		for _, row := range rows {
			if cell := row.Text(column); !isAbsent(cell) {
				seen[[2]string{nodeOf(row), cell}] = true
			}
		}
		if len(seen) > most {
			best, most = column, len(seen)
		}
	}
	return best
}

const mostGPUs = 32 // in a node

// pollSize finds the number of rows that nvidia-smi printed at a time.
func pollSize(t *tables.Table) (n int, how string, err error) {
	if count, err := t.Rows[0].Int("count"); err == nil && count >= 1 && count <= mostGPUs {
		return int(count), "as the count column says", nil
	}
	if gaps := gapsOf(t.Rows); gaps != nil {
		if n, uneven := period(gaps); uneven >= 0 {
			return 0, "", t.Rows[uneven].Errorf("no column tells GPUs apart, and the polls have uneven numbers of rows; " +
				"query the index too, or give the number of GPUs with --gpus")
		} else if n > 0 {
			return n, "as the timestamps suggest", nil
		}
	}
	sizes := make([]int, 1)
	for i, row := range t.Rows {
		if i > 0 && row.Header != t.Rows[i-1].Header {
			sizes = append(sizes, 0)
		}
		sizes[len(sizes)-1]++
	}
	if whole := sizes[:len(sizes)-1]; len(whole) > 0 && slices.Min(whole) == slices.Max(sizes) && sizes[0] <= mostGPUs {
		return sizes[0], "as the repeated headers suggest", nil
	}
	return 1, "for want of any other sign", nil
}

// gapsOf returns the time between neighbouring rows, or nil if that is not known.
func gapsOf(rows []tables.Row) (gaps []time.Duration) {
	var last time.Time
	tidy := strings.NewReplacer("/", "-", "T", " ")
	for i, row := range rows {
		text := tidy.Replace(row.Text("timestamp"))
		at, err := time.Parse(time.DateTime, text)
		if err != nil {
			if at, err = time.Parse(time.DateTime+"Z07:00", text); err != nil {
				return nil
			}
		}
		if i > 0 {
			gaps = append(gaps, at.Sub(last).Abs())
		}
		last = at
	}
	return gaps
}

// period finds rows that come in even bursts, or singly. It returns 0 if they are
// all one burst. uneven is the index of a row after a burst of another size, or -1.
func period(gaps []time.Duration) (n, uneven int) {
	const burst = 500 * time.Millisecond // the longest that one GPU's query takes
	for n := 2; n <= min(mostGPUs, len(gaps)); n++ {
		between, within := gaps[n-1], time.Duration(0)
		for i, gap := range gaps {
			if (i+1)%n == 0 {
				between = min(between, gap)
			} else {
				within = max(within, gap)
			}
		}
		// One long gap alone may be a pause in a single GPU's log.
		if between > 2*within && within < burst && (len(gaps) >= 2*n || within < burst/10) {
			return n, -1
		}
	}
	const apart = 50 * time.Millisecond
	switch {
	case slices.Max(gaps) < apart:
		return 0, -1
	case slices.Sorted(slices.Values(gaps))[len(gaps)/4] >= apart/5:
		return 1, -1
	}
	return 0, 1 + slices.IndexFunc(gaps, func(gap time.Duration) bool { return gap >= apart })
}
