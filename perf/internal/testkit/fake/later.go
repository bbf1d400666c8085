//go:build linux && cgo

package fake

import (
	"errors"
	"time"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// laterFaults give a kernel a real Verify, and differ only after the first launch.
var laterFaults = []string{"steady", "idle-later", "wrong-later", "sum", "leak"}

// laterKernel returns a kernel that fills scratch, and stores 1 in a byte of its own.
func laterKernel(fault string, d device.Device, scratch device.Buffer) (perf.Kernel, error) {
	output, err := d.Alloc(1)
	if err != nil {
		return perf.Kernel{}, err
	}
	stored := []byte{0}
	launches := 0
	launch := func() error {
		launches++
		value := byte(1)
		switch {
		case fault == "idle-later" && launches > 1:
			return nil
		case fault == "wrong-later" && launches > 1:
			value = 2
		case fault == "sum":
			if err := d.Read(stored, output); err != nil {
				return err
			}
			value = min(stored[0], 100) + 1
		case fault == "leak" && launches == 1:
			go spin()
		}
		if err := d.Fill(scratch, device.Float32, 1); err != nil {
			return err
		}
		return d.Write(output, []byte{value})
	}
	verify := func() error {
		err := d.Read(stored, output)
		if err == nil && stored[0] != 1 {
			return errors.New("the output is not 1")
		}
		return err
	}
	return perf.Kernel{Launch: launch, Verify: verify}, d.Write(output, stored)
}

// spin keeps a thread busy for nine tenths of the time.
func spin() {
	for {
		busyWait(9 * time.Millisecond)
		time.Sleep(time.Millisecond)
	}
}

func busyWait(duration time.Duration) {
	start := time.Now()
	for time.Since(start) < duration {
	}
}
