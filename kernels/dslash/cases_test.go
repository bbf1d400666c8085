package dslash

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

func TestGridsCellsAreCountedAsGridCountsThem(t *testing.T) {
	listed := map[string]perf.Case{}
	for _, c := range cases(perf.Target{Backend: device.CPU}) {
		listed[c.Name] = c
	}
	assert.Len(t, listed, 40)
	for op, site := range map[string]struct{ ls, flops, bytes int64 }{
		"wilson": {1, 1344, 768}, "dwf4": {12, 1344, 240}, "staggered": {1, 1146, 1200}, "naive": {1, 570, 624},
	} {
		for _, l := range []int64{8, 12, 16, 24, 32} {
			n := site.ls * l * l * l * l / 2
			assert.Equal(t, perf.Work{Flops: site.flops * n, Bytes: site.bytes * n, Precision: device.Float32},
				listed[fmt.Sprintf("op=%s/dtype=float32/L=%d", op, l)].Work)
			assert.Equal(t, 2*site.bytes*n, listed[fmt.Sprintf("op=%s/dtype=float64/L=%d", op, l)].Work.Bytes)
		}
	}
}

func TestTheQuickSuiteHasEveryOperator(t *testing.T) {
	for backend, want := range map[string][]string{
		device.CPU: {
			"op=wilson/dtype=float32/L=16", "op=wilson/dtype=float64/L=16", "op=dwf4/dtype=float32/L=16",
			"op=staggered/dtype=float32/L=16", "op=naive/dtype=float32/L=16",
		},
		device.CUDA: {
			"op=wilson/dtype=float32/L=16", "op=wilson/dtype=float32/L=24", "op=wilson/dtype=float64/L=16",
			"op=dwf4/dtype=float32/L=16", "op=dwf4/dtype=float32/L=24",
			"op=staggered/dtype=float32/L=16", "op=staggered/dtype=float32/L=24",
			"op=naive/dtype=float32/L=16", "op=naive/dtype=float32/L=24",
		},
	} {
		var got []string
		for _, c := range cases(perf.Target{Backend: backend}) {
			if c.Quick {
				got = append(got, c.Name)
			}
		}
		assert.Equal(t, want, got, backend)
	}
}

func TestParse(t *testing.T) {
	const own = "op=dwf4/dtype=float64/L=48x48x48x96/Ls=24"
	c, err := parse(perf.Target{}, own)
	require.NoError(t, err)
	assert.Equal(t, own, c.Name)
	assert.Equal(t, int64(1344*24*48*48*48*48), c.Work.Flops)

	for name, want := range map[string]string{
		"wilson/dtype=float32/L=8x8x7x8":              "the extent in z is 7, which is odd",
		"wilson/dtype=float32/L=8x8x8x2":              "the extent in t is 2, which is too small",
		"wilson/dtype=float32/L=0":                    "too small",
		"wilson/dtype=float32/L=8x8":                  "L=XxYxZxT",
		"wilson/dtype=float16/L=8":                    "dtype=float32|float64",
		"wilson/dtype=float32/L=8/Ls=2":               "only op=dwf4",
		"dwf4/dtype=float32/L=8/Ls=0":                 "at least 1",
		"dwf4/dtype=float32/L=8/Ls=4294967297":        "too large",
		"naive/dtype=float32/L=256":                   "too large",
		"naive/dtype=float32/L=100000000000000000000": "too large",
	} {
		_, err := parse(perf.Target{}, "op="+name)
		assert.ErrorContains(t, err, want, name)
	}
}
