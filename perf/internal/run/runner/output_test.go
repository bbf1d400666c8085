package runner

import (
	"bufio"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
)

func TestAReplySurvivesALongLineBeforeIt(t *testing.T) {
	const buffer = 4096
	reply := strings.Repeat("r", 3*buffer) + "\n"
	for noise := 5*buffer - 2*len(protocol.Marker); noise <= 5*buffer+1; noise++ {
		line, err := readLine(bufio.NewReaderSize(strings.NewReader(strings.Repeat("x", noise)+protocol.Marker+reply), buffer))
		require.NoError(t, err)
		before, after, _ := strings.Cut(line, protocol.Marker)
		assert.Equal(t, reply, after, noise)
		assert.Less(t, len(before), 2*buffer)
	}
}
