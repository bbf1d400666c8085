package perf

import (
	"runtime/debug"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// hold answers protocol.Prepare.
func (v *visit) hold() (protocol.Reply, error) {
	err := v.prepare()
	if err == nil && v.request.Verify {
		v.reply.Sample, err = sample.Survey(v.clock, v.traits().Plan, v.launch, v.request.Stalls)
	} else if err == nil {
		v.reply.Sample, err = sample.Estimate(v.clock, v.traits().Plan, v.launch)
	}
	if err != nil {
		return v.reply, v.release(err)
	}
	v.rest()
	if v.request.Verify {
		debug.FreeOSMemory() // now, and not in the other side's turn
	}
	return v.reply, nil
}

func (v *visit) turn() (reply protocol.Reply, err error) {
	defer v.rest()
	reply.Timing, err = v.request.Slice.Time(v.clock, v.launch)
	return reply, err
}

func (v *visit) finish() (reply protocol.Reply, err error) {
	defer v.rest()
	reply.Telemetry = v.observe(func() float64 {
		if v.traits().HasTelemetry { // idle clocks would say nothing
			_, err = v.clock.Time(v.request.Slice.Launches, v.launch)
		}
		return v.reply.Sample.Nanoseconds
	})
	if others, ok := reply.Telemetry[result.OtherProcesses]; ok {
		reply.Telemetry[result.OtherProcesses] = max(others-1, 0) // one is the other side
	}
	if err == nil && v.verification != nil {
		err = v.verifyTimedLaunches()
		reply.Verified = v.reply.Verified
		reply.Rejection = v.reply.Rejection
		reply.Unwatched = v.reply.Unwatched
	}
	return reply, v.release(err)
}

// rest leaves the cores to the other side.
func (v *visit) rest() {
	if cpu, ok := v.device.(interface{ Rest() }); ok {
		cpu.Rest()
	}
}
