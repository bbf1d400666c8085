package perf

// This file is a worker's part in taking turns with the worker of another build. The run sends
// one Prepare, many Turns and one Finish. Between those the device belongs to the other side.

import (
	"runtime/debug"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// prepareForTurns answers protocol.Prepare. Unless it fails, the case stays on the device.
func (m *measurement) prepareForTurns() (protocol.Reply, error) {
	err := m.prepare()
	if err == nil {
		m.reply.Sample, err = m.estimate()
	}
	if err != nil {
		return m.reply, m.release(err)
	}
	m.idle()
	if m.request.Verify {
		debug.FreeOSMemory() // collect Verify's garbage now, and not in the other side's turn
	}
	return m.reply, nil
}

// estimate says roughly how long a launch takes. When verifying, it also finds out whether the kernel stalls.
func (m *measurement) estimate() (sample.Sample, error) {
	if m.request.Verify && !m.takesMean() {
		return sample.Survey(m.clock, m.plan(), m.launch, m.request.Stalls)
	}
	return sample.Estimate(m.clock, m.plan(), m.launch)
}

// takeTurn answers protocol.Turn.
func (m *measurement) takeTurn() (protocol.Reply, error) {
	defer m.idle()
	timing, err := m.request.Slice.Time(m.clock, m.launch)
	return protocol.Reply{Timing: timing}, err
}

// finishTurns answers protocol.Finish, and leaves the device empty.
func (m *measurement) finishTurns() (reply protocol.Reply, err error) {
	defer m.idle()
	reply.Telemetry = m.observe(func() float64 {
		if m.traits().HasTelemetry { // the readings of an idle GPU would say nothing, so run one more batch
			_, err = m.clock.Time(m.request.Slice.Launches, m.launch)
		}
		return m.reply.Sample.Nanoseconds
	})
	if others, ok := reply.Telemetry[result.OtherProcesses]; ok {
		reply.Telemetry[result.OtherProcesses] = max(others-1, 0) // one of them is the other side
	}
	if err == nil && m.verification != nil {
		err = m.verifyTimedLaunches()
		reply.Verified = m.reply.Verified
		reply.Rejection = m.reply.Rejection
		reply.Unwatched = m.reply.Unwatched
	}
	return reply, m.release(err)
}

// idle leaves a CPU's cores to the other side.
func (m *measurement) idle() {
	if idler, ok := m.device.(sample.Idler); ok {
		idler.Idle()
	}
}
