package tuner

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
)

var usual = Options{Margin: 0.05}

// timed returns a row for each latency of "collective algorithm protocol channels" on 8 ranks.
func timed(configuration string, bytes int64, latencies ...float64) (rows []ncclsweep.Measurement) {
	m := ncclsweep.Measurement{Bytes: bytes, Nodes: 1, Ranks: 8, PipeOps: -1, RegBuff: -1, Cost: math.NaN(), Bandwidth: math.NaN()}
	if _, err := fmt.Sscan(configuration, &m.Collective, &m.Algorithm, &m.Protocol, &m.Channels); err != nil {
		panic(err)
	}
	for _, m.Latency = range latencies {
		rows = append(rows, m)
	}
	return rows
}

// generate returns the rules before the catch-alls, with "max" for the largest size.
func generate(t *testing.T, o Options, rows ...[]ncclsweep.Measurement) (rules, warnings []string) {
	t.Helper()
	conf, warnings, err := Generate(slices.Concat(rows...), o)
	require.NoError(t, err)
	for line := range strings.Lines(strings.ReplaceAll(conf, "18446744073709551615", "max")) {
		if line[0] != '#' && line != "\n" {
			rules = append(rules, strings.TrimSuffix(line, ",-1,-1\n"))
		}
	}
	return rules[:len(rules)-len(ncclsweep.Collectives)], warnings
}

func TestRangesSplitMidwayAndMerge(t *testing.T) {
	rules, warnings := generate(t, usual,
		timed("allreduce tree ll 2", 100, 1), timed("allreduce tree ll 2", 200, 1),
		timed("AllReduce NVLSTree Simple -1", 301, 1), timed("reduce_scatter CollNetDirect SIMPLE 4", 7, 1))
	assert.Equal(t, []string{
		"allreduce,0,250,tree,ll,2,1,8",
		"allreduce,251,max,nvls_tree,simple,0,1,8",
		"reducescatter,0,max,collnet_direct,simple,4,1,8",
	}, rules)
	assert.Empty(t, warnings)
}

func TestTheMedianWins(t *testing.T) {
	rules, _ := generate(t, usual, timed("allreduce tree ll 2", 8, 1, 20, 21), timed("allreduce ring ll 2", 8, 10, 11, 99))
	assert.Equal(t, []string{"allreduce,0,max,ring,ll,2,1,8"}, rules)
}

func TestEachMetric(t *testing.T) {
	rows := slices.Concat(timed("reduce ring ll 2", 8, 1), timed("reduce ring ll 3", 8, 2), timed("reduce ring ll 4", 8, 3))
	rows[0].Bandwidth, rows[1].Bandwidth = 1, 2
	rows[1].Cost, rows[2].Cost = 2, 1
	for i, metric := range Metrics {
		rules, _ := generate(t, Options{Metric: metric}, rows)
		assert.Equal(t, []string{fmt.Sprintf("reduce,0,max,ring,ll,%d,1,8", i+2)}, rules)
	}
	_, _, err := Generate(rows, Options{Metric: "speed"})
	assert.ErrorContains(t, err, "unknown metric")
	_, _, err = Generate(rows, Options{Margin: math.NaN()})
	assert.ErrorContains(t, err, "margin")
}

func TestUnusableRowsNeverWin(t *testing.T) {
	bad := slices.Concat(timed("allreduce tree ll 2", 8, math.NaN(), 0, -1, math.Inf(1)),
		timed("alltoall ring ll 2", 8, 1), timed("allreduce rign ll 2", 8, 1), timed("allreduce ring ll64 2", 8, 1))
	rules, warnings := generate(t, usual, bad, timed("allreduce ring simple 2", 8, 50))
	assert.Equal(t, []string{"allreduce,0,max,ring,simple,2,1,8"}, rules)
	assert.Equal(t, []string{
		"left out 4 rows: the latency of allreduce is absent, infinite, zero or negative",
		`left out 1 row: the plugin knows no algorithm "rign"`,
		`left out 1 row: the plugin knows no collective "alltoall"`,
		`left out 1 row: the plugin knows no protocol "ll64"`,
	}, warnings)
	_, _, err := Generate(bad, usual)
	assert.ErrorContains(t, err, "no usable measurement; left out 4 rows")
}

func TestNoise(t *testing.T) {
	for name, c := range map[string]struct {
		winner, second []float64
		warnings       int
	}{
		"inside the margin":        {[]float64{100}, []float64{104}, 1},
		"outside the margin":       {[]float64{100}, []float64{106}, 0},
		"scattered repeats":        {[]float64{50, 80, 100, 150, 200}, []float64{60, 90, 120, 140, 190}, 1},
		"few repeats, small lead":  {[]float64{100, 100.1, 100.2, 100.3}, []float64{101, 101.1, 101.2, 101.3}, 1},
		"many repeats, small lead": {slices.Repeat([]float64{100, 100.1}, 5), slices.Repeat([]float64{101, 101.1}, 5), 0},
	} {
		var rows []ncclsweep.Measurement
		for bytes := range int64(50) {
			rows = slices.Concat(rows, timed("reduce ring ll 2", bytes, c.winner...), timed("reduce ring ll 4", bytes, c.second...))
		}
		_, warnings := generate(t, usual, rows)
		assert.Len(t, warnings, c.warnings, name)
	}
}

func TestFallbacks(t *testing.T) {
	rows := slices.Concat(timed("broadcast tree ll 2", 8, 1), timed("broadcast ring ll 1", 8, 2), timed("reduce ring ll 2", 8, 1))
	rules, warnings := generate(t, usual, rows)
	assert.Equal(t, []string{"broadcast,0,max,tree,ll,2,1,8", "reduce,0,max,ring,ll,2,1,8", "broadcast,0,max,ring,ll,1,1,8"}, rules)
	require.Len(t, warnings, 2)
	assert.Contains(t, warnings[0], "NCCL cannot run tree/ll for broadcast")
	assert.Contains(t, warnings[1], "one channel")

	wide := timed("broadcast ring simple 4", 8, 1)
	wide[0].Ranks = -1
	rules, _ = generate(t, usual, wide, rows[:2])
	assert.Equal(t, []string{"broadcast,0,max,tree,ll,2,1,8", "broadcast,0,max,ring,ll,1,1,8", "broadcast,0,max,ring,simple,4,1,-1"}, rules)
}

func TestRunnable(t *testing.T) {
	const rings = "ring/ll ring/ll128 ring/simple"
	const sharded = rings + " collnet_direct/simple nvls/simple pat/simple"
	for collective, want := range map[string]string{
		"broadcast": rings, "reduce": rings, "allgather": sharded, "reducescatter": sharded, "sendrecv": "",
		"AllReduce": "tree/ll tree/ll128 tree/simple " + rings + " collnet_direct/simple collnet_chain/simple nvls/simple nvls_tree/simple",
	} {
		var pairs []string
		for _, a := range ncclsweep.Algorithms {
			for _, p := range ncclsweep.Protocols {
				if ncclsweep.Runnable(collective, a, p) {
					pairs = append(pairs, a+"/"+p)
				}
			}
		}
		assert.Equal(t, want, strings.Join(pairs, " "), collective)
	}
}
