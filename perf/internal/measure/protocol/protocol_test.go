package protocol

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/device"
)

// A run must be understood by workers of earlier releases, and must understand them. So the
// names below may be added to, but never changed or removed.
func TestWireNamesStay(t *testing.T) {
	const request = `{"Op":"",` +
		`"Target":{"Backend":"","Device":"","Threads":0,"ISA":"","Memory":0,"World":{"Ranks":0,"Nodes":0,"Launched":false},` +
		`"Model":{"Layers":0,"Width":0,"Batch":0},"NoTelemetry":false},` +
		`"Names":null,"Verify":false,"Stalls":0,"Conform":false,"Burden":0,"Twice":false,"Slice":{"Lead":0,"Launches":0},` +
		`"World":{"Ranks":0,"Nodes":0,"Launched":false},"Tuning":{"Algorithm":"","Protocol":"","Channels":0},` +
		`"Seat":{"Rank":0,"Ranks":0,"OnNode":0},"Words":null}`
	const reply = `{"Error":"","Rank":0,"Broken":false,"Words":null,"Progress":null,` +
		`"Devices":[{"Backend":"","Name":"","ID":"","Class":"","Cache":0,"Config":null}],` +
		`"Findings":[{"Topic":"","Text":""}],` +
		`"Cases":[{"Pkg":"","Name":"","Listed":false,"InSuite":false,"Quick":false,"OnRequest":"","Flops":0,"Bytes":0,"Precision":0,` +
		`"Memory":0,"HostMemory":0,"Devices":0,"Bus":0,"Samples":0,"Tuning":{"Algorithm":"","Protocol":"","Channels":0},` +
		`"HostClock":false,"LaunchBound":false,"Sustained":false}],` +
		`"Refused":null,"Build":null,"Ceilings":{"Bandwidth":0,"Float32":0,"Float64":0,"Launch":0},"Skip":"",` +
		`"Sample":{"Nanoseconds":0,"Launches":0,"Discarded":0,"Stalls":false,"Slowest":0},` +
		`"Timing":{"Elapsed":0,"Preempted":0,"Untimed":0,"Slowest":0},` +
		`"Copies":0,"Libraries":null,"Telemetry":null,"Verified":"","Unwatched":false,"Rejection":"","BusyThread":false}`

	text, err := json.Marshal(Request{})
	require.NoError(t, err)
	assert.Equal(t, request, string(text))

	text, err = json.Marshal(Reply{Devices: []device.Info{{}}, Findings: []Finding{{}}, Cases: []Case{{}}})
	require.NoError(t, err)
	assert.Equal(t, reply, string(text))
}
