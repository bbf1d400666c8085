//go:build linux && cgo

package launcher

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

func TestMessagesKeepTheirWireNames(t *testing.T) {
	text, err := json.Marshal(message{Kind: kindStart, ID: 1, Text: "t", Data: []byte("d"), Program: &process.Program{}, Timeout: 2})
	require.NoError(t, err)
	const program = `{"Name":"","Path":"","Args":null,"Env":null,"Dir":"","InPlace":false,"Batch":false}`
	assert.Equal(t, `{"Kind":"start","About":1,"Text":"t","Data":"ZA==","Program":`+program+`,"Patience":2}`, string(text))

	text, err = json.Marshal(message{Kind: kindBye})
	require.NoError(t, err)
	assert.Equal(t, `{"Kind":"bye"}`, string(text))
}
