package policy

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The file has every key of format 1. It never changes.
func TestEveryKeyOfFormat1IsRead(t *testing.T) {
	rules, err := Load("testdata/format1/whole", "baselines")
	require.NoError(t, err)
	var got [][]any
	for _, m := range rules.Margins {
		got = append(got, []any{m.Bench.String(), m.Class, m.Margin})
	}
	for _, w := range rules.Waivers {
		got = append(got, []any{w.Bench.String(), w.Class, w.Ceiling, w.Reason, w.Expires.String()})
	}
	assert.Equal(t, [][]any{
		{"GEMM/native", "h100", 0.075},
		{"Collective", "", 0.1},
		{"Dslash//float32", "h100", 0.25, "the new layout is exact", "2030-01-31 00:00:00 +0000 UTC"},
		{"Optimizer", "", 0.5, "a known fault of the driver", "2031-12-01 00:00:00 +0000 UTC"},
	}, got)
	assert.Equal(t, "dp=2/hp=4/pp=8/microbatches=16/layers=32/width=1024/batch=512/impl=cublas/dtype=float64/per_node=4/memory=79.5", rules.Step)
}
