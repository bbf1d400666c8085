package baseline

import (
	"encoding/csv"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// cells reads a file without this package's reader.
func (f folder) cells(name string) (rows []map[string]string) {
	records, err := csv.NewReader(strings.NewReader(f.read(name))).ReadAll()
	require.NoError(f, err)
	for _, record := range records[1:] {
		row := map[string]string{}
		for i, cell := range record {
			if cell != "" {
				row[records[0][i]] = cell
			}
		}
		rows = append(rows, row)
	}
	return rows
}

func (f folder) numbers(text string) (values []float64) {
	for word := range strings.FieldsSeq(text) {
		v, err := strconv.ParseFloat(word, 64)
		require.NoError(f, err)
		values = append(values, v)
	}
	return values
}

// The folders below testdata/format1 have every column of format 1: telemetry, probes,
// ranks, libraries, and rows from two recordings. They never change.
func TestEveryCellOfFormat1IsRead(t *testing.T) {
	for class, cases := range map[string]int{"gpu": 3, "cpu": 2} {
		frozen := folder{t, "testdata/format1/" + class}
		set, rows, recordings := frozen.load(), frozen.cells("fake.csv"), map[string]result.Config{}
		require.Len(t, set.Cases, cases)
		require.Len(t, rows, cases)
		for _, row := range frozen.cells(environmentFile) {
			delete(row, "format")
			recordings[row["recording"]] = row
		}
		for _, row := range rows {
			c := set.Find(result.ID{Pkg: row["pkg"], Name: row["name"]})
			metric, err := set.Metric(c)
			require.NoError(t, err)
			assert.Equal(t, result.Metric{Unit: row["unit"], Better: row["better"], Values: frozen.numbers(row["samples"])}, metric)
			assert.Equal(t, frozen.numbers(row["core_probes"]), c.Values("core-probe-ns"))
			assert.Equal(t, frozen.numbers(row["memory_probes"]), c.Values("memory-probe-ns"))
			for _, pair := range append(strings.Fields(row["telemetry"]), "flops/op="+row["flops"], "bytes/op="+row["bytes"]) {
				unit, value, _ := strings.Cut(pair, "=")
				assert.Equal(t, frozen.numbers(strings.Repeat(value+" ", len(c.Samples))), c.Values(unit), pair)
			}
			var want, got []result.Config
			for run := range strings.FieldsSeq(row["recordings"]) {
				name, count, _ := strings.Cut(run, ":")
				want = append(want, slices.Repeat([]result.Config{recordings[name]}, int(frozen.numbers(count)[0]))...)
			}
			for _, sample := range c.Samples {
				got = append(got, sample.Config)
			}
			assert.Equal(t, want, got)
		}

		copied := folder{t, filepath.Join(t.TempDir(), class)}
		require.NoError(t, os.CopyFS(copied.path, os.DirFS(frozen.path)))
		require.NoError(t, copied.update("BenchmarkFake/n=9 1 1 ns/op\n", Change{}))
		for line := range strings.Lines(frozen.read("fake.csv")) {
			assert.Contains(t, copied.read("fake.csv"), line)
		}
		assert.Subset(t, copied.cells(environmentFile), frozen.cells(environmentFile))
		assert.Empty(t, copied.load().Lost)
	}
}
