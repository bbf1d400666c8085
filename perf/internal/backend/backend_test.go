package backend

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

func TestTheStricterBackendAnswersForAMixture(t *testing.T) {
	measuredOn := func(names ...string) *result.Case {
		c := &result.Case{}
		for _, name := range names {
			c.Samples = append(c.Samples, result.Sample{Config: result.Config{result.Backend: name}})
		}
		return c
	}
	assert.Equal(t, CPU, OfCase(measuredOn("cpu")))
	assert.Equal(t, CUDA, OfCase(measuredOn("cpu", "cuda", "other")))
	assert.Equal(t, 0.02, OfCase(measuredOn("rocm")).Margin)
	assert.Equal(t, Traits{Margin: 0.05}, OfCase(measuredOn()))
	assert.Equal(t, []string{"cuda", "cpu"}, Names())
}
