package cli_test

import (
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cli"
	"github.com/kernelgate/kernelgate/perf/device"
)

// This is the whole of a command that has check, record, ab and all the others, for a
// family of your own. Main reads the command line and exits, so go test only compiles it.
func ExampleMain() {
	fill := func(d device.Device) (perf.Kernel, error) {
		buffer, err := d.Alloc(1 << 20)
		if err != nil {
			return perf.Kernel{}, err
		}
		return perf.Kernel{
			Launch: func() error { return d.Fill(buffer, device.Float32, 1) },
			Verify: func() error { return nil }, // a real kernel compares its output with a reference here
		}, nil
	}
	cli.Main(perf.Family{
		Name: "Fill",
		Cases: func(perf.Target) []perf.Case {
			return []perf.Case{{Name: "bytes=1048576", Quick: true, Setup: fill}}
		},
	})
}
