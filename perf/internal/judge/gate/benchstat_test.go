package gate

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/stats"
)

func TestMediansAndPValuesAreBenchstats(t *testing.T) {
	if testing.Short() {
		t.Skip("this builds benchstat")
	}
	random := rand.New(rand.NewPCG(3, 4))
	var texts [2]string
	const cases = 60
	for i := range cases {
		for side := range texts {
			// Odd, even and large counts, with ties in every third case.
			for range []int{5, 10, 11, 20, 30, 60}[random.IntN(6)] {
				ns := 1000 + 100*random.Float64() + float64(side*i)/2
				if i%3 == 0 {
					ns = math.Round(ns/10) * 10
				}
				texts[side] += fmt.Sprintf("BenchmarkCase%d 1 %v ns/op\n", i, ns)
			}
		}
	}
	args := []string{"tool", "benchstat", "-format", "csv"}
	for side, text := range texts {
		args = append(args, filepath.Join(t.TempDir(), fmt.Sprint(side)))
		require.NoError(t, os.WriteFile(args[len(args)-1], []byte(text), 0o600))
	}
	output, err := exec.Command("go", args...).Output()
	require.NoError(t, err)
	table := csv.NewReader(strings.NewReader(string(output)))
	table.FieldsPerRecord = -1
	rows, err := table.ReadAll()
	require.NoError(t, err)
	byName := map[string][]string{}
	for _, row := range rows {
		byName[row[0]] = row
	}

	ours := Judge(parse(t, texts[0]), parse(t, texts[1]), Policy{}).Cases
	require.Len(t, ours, cases)
	for _, c := range ours {
		row := byName[c.Name]
		require.Len(t, row, 7, c.Name)
		for column, values := range map[int][]float64{1: c.Before.Values, 3: c.After.Values} {
			seconds, err := strconv.ParseFloat(row[column], 64)
			require.NoError(t, err)
			assert.InEpsilon(t, seconds*1e9, stats.Median(values), 1e-12, c.Name)
		}
		assert.Equal(t, strings.Fields(row[6])[0], fmt.Sprintf("p=%.3f", c.P), c.Name)
	}
}
