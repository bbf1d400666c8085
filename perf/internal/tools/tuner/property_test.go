package tuner

import (
	"flag"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
)

var sweeps = rapid.SliceOfN(rapid.Custom(func(t *rapid.T) ncclsweep.Measurement {
	either := func(n int) int { return rapid.SampledFrom([]int{-1, n}).Draw(t, "count") }
	return ncclsweep.Measurement{
		Collective: rapid.SampledFrom([]string{"broadcast", "allreduce"}).Draw(t, "collective"),
		Bytes:      rapid.SampledFrom([]int64{0, 1, 1024, math.MaxInt64}).Draw(t, "bytes"),
		Algorithm:  rapid.SampledFrom([]string{"ring", "tree", "nvls"}).Draw(t, "algorithm"),
		Protocol:   rapid.SampledFrom(ncclsweep.Protocols).Draw(t, "protocol"),
		Channels:   either(4), Nodes: either(1), Ranks: either(8), PipeOps: -1, RegBuff: -1,
		Cost:      rapid.SampledFrom([]float64{math.NaN(), math.Inf(1), 1.234}).Draw(t, "cost"),
		Bandwidth: rapid.Float64().Draw(t, "bandwidth"),
		Latency:   float64(rapid.IntRange(1, 9).Draw(t, "latency")),
	}
}), 1, 80)

// serve imitates the plugin apart from ReadConf. It returns the fields of the
// first rule that matches a call and whose pair is available.
func serve(conf string, call ncclsweep.Measurement, bytes uint64, available func(c, a, p string) bool) []string {
	for line := range strings.Lines(conf) {
		f := strings.Split(strings.TrimSpace(line), ",")
		if f[0] != call.Collective {
			continue
		}
		from, _ := strconv.ParseUint(f[1], 10, 64)
		to, _ := strconv.ParseUint(f[2], 10, 64)
		matches := from <= bytes && bytes <= to
		for i, n := range []int{call.Nodes, call.Ranks, call.PipeOps, call.RegBuff} {
			matches = matches && (f[6+i] == "-1" || f[6+i] == strconv.Itoa(n))
		}
		if matches && available(f[0], f[3], f[4]) {
			return f
		}
	}
	return nil
}

func TestEveryCallIsServed(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		rows := sweeps.Draw(t, "rows")
		conf, _, err := Generate(rows, usual)
		require.NoError(t, err)
		for line := range strings.Lines(conf) {
			require.Less(t, len(line), maxLine)
			require.NotContains(t, line[1:], "#")
		}
		for _, m := range rows {
			for _, bytes := range []uint64{0, 1, 512, 513, 1<<62 + 511, 1<<62 + 512, math.MaxUint64} {
				f := serve(conf, m, bytes, func(_, _, _ string) bool { return true })
				require.Equal(t, []string{strconv.Itoa(m.Nodes), strconv.Itoa(m.Ranks)}, f[6:8], "a gap, or a hidden rule")
			}
			if ncclsweep.Runnable(m.Collective, m.Algorithm, m.Protocol) {
				f := serve(conf, m, uint64(m.Bytes), ncclsweep.Runnable)
				require.True(t, slices.ContainsFunc(rows, func(o ncclsweep.Measurement) bool {
					return o.Bytes == m.Bytes && o.Nodes == m.Nodes && o.Ranks == m.Ranks && o.Algorithm == f[3] && o.Protocol == f[4]
				}), "the rule was not measured here")
			}
		}
		for _, collective := range ncclsweep.Collectives {
			call := ncclsweep.Measurement{Collective: collective, Nodes: 3, Ranks: 24, PipeOps: 2, RegBuff: 1}
			f := serve(conf, call, rapid.Uint64().Draw(t, "size"), func(_, a, p string) bool { return a == auto || a == "ring" && p == "simple" })
			require.Contains(t, []string{"0", "4"}, f[5])
		}
	})
}

func TestAConfAgreesWithItsOwnRows(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		rows := sweeps.Draw(t, "rows")
		conf, _, err := Generate(rows, usual)
		require.NoError(t, err)
		for _, finding := range review(t, conf, rows).Findings {
			require.Contains(t, finding, "not judged: nothing else was measured", conf)
		}
		slices.Reverse(rows)
		again, _, err := Generate(rows, usual)
		require.NoError(t, err)
		require.Equal(t, conf, again)
	})
}

func TestRoundTrip(t *testing.T) {
	require.NoError(t, flag.Set("rapid.seed", "1"))
	rapid.Check(t, func(t *rapid.T) {
		rows := sweeps.Draw(t, "rows")
		var text strings.Builder
		require.NoError(t, ncclsweep.Write(&text, rows))
		got, err := ncclsweep.Read(strings.NewReader(text.String()), "t")
		require.NoError(t, err)
		for i := range rows {
			rows[i].Line = i + 2
		}
		require.Equal(t, fmt.Sprint(rows), fmt.Sprint(got))
	})
}
