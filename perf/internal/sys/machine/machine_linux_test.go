package machine

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAFullContainerHasOneCoreAndNoMemory(t *testing.T) {
	Confine(t, map[string]string{"cpu.max": "50000 100000", "memory.max": "4000000000", "memory.current": "3999000000"})
	assert.Equal(t, 1, Cores())
	free, err := Available()
	require.NoError(t, err)
	assert.Zero(t, free)
}
