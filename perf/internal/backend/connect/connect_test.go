//go:build linux && cgo

package connect

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
)

func TestEveryBackendThatMeasuresIsImplemented(t *testing.T) {
	assert.ElementsMatch(t, backend.Names(), slices.Collect(maps.Keys(implementations)))
	for name, row := range implementations {
		for _, function := range []any{row.identify, row.open, row.carrier, row.examine} {
			assert.NotNil(t, function, name)
		}
	}
}
