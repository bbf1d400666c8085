//go:build linux && cgo

package fake

import (
	"errors"
	"slices"
	"time"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// laterModes have a real Verify, and differ only after the first launch.
var laterModes = []string{"steady", "idle-later", "wrong-later", "sum", "leak"}

func hasLaterMode(n int) bool { return slices.Contains(laterModes, fault(n)) }

// later returns a kernel that fills scratch, and stores 1 in a byte of its own.
func later(mode string, d device.Device, scratch device.Buffer) (perf.Kernel, error) {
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
		case mode == "idle-later" && launches > 1:
			return nil
		case mode == "wrong-later" && launches > 1:
			value = 2
		case mode == "sum":
			if err := d.Read(stored, output); err != nil {
				return err
			}
			value = min(stored[0], 100) + 1
		case mode == "leak" && launches == 1:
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

// stalling makes every fiftieth launch a hundred times longer.
func stalling(launch func() error) func() error {
	launches := 0
	return func() (err error) {
		launches++
		times := 1
		if launches%50 == 0 {
			times = 100
		}
		for range times {
			err = errors.Join(err, launch())
		}
		return err
	}
}

// spin keeps a thread busy for nine tenths of the time.
func spin() {
	for {
		for start := time.Now(); time.Since(start) < 9*time.Millisecond; {
		}
		time.Sleep(time.Millisecond)
	}
}
