package pattern

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMatchesAsGoTestDoes(t *testing.T) {
	const name = "GEMM/impl=native/m=16"
	for text, want := range map[string]bool{
		"": true, ".": true, "GEMM": true, "^BenchmarkGEMM$": true, "GEMM/native": true, "//m=16$": true, "Other|GEMM//16": true,
		"GEMM/(cublas|native)/m=1[6/]": true, "^GEMM": false, "native": false, "GEMM/cublas": false, "GEMM///deeper": false,
	} {
		p, err := Parse(text)
		require.NoError(t, err)
		assert.Equal(t, want, p.Match(name), text)
	}
	_, err := Parse("GEMM/(")
	assert.ErrorContains(t, err, `pattern "GEMM/("`)
}
