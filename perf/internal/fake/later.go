//go:build linux && cgo

package fake

import (
	"errors"
	"slices"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
)

// laterModes have a real Verify, and differ only after the first launch.
var laterModes = []string{"steady", "idle-later", "wrong-later", "sum", "stall", "leak"}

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
		fills := 1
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
		case mode == "stall" && launches%200 == 0:
			fills = 401
		case mode == "leak" && launches == 1:
			go spin()
		}
		for range fills {
			if err := d.Fill(scratch, device.Float32, 1); err != nil {
				return err
			}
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

func spin() {
	for n := 0; n >= 0; n++ {
		_ = n
	}
}
