//go:build linux && cgo

package main

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

// everyCase stands for the name of each case.
const everyCase = "*"

// slowed is the setting for slow that adds a share of its time to a case.
func slowed(name string, share float64) string { return fmt.Sprint(name, " ", share) }

// slow makes a case take longer. On the CPU each launch is followed by a busy
// wait; on a GPU some run twice.
func slow(families []perf.Family, setting string) []perf.Family {
	name, digits, _ := strings.Cut(setting, " ")
	share, _ := strconv.ParseFloat(digits, 64) // slowed wrote it
	for i, f := range families {
		families[i].Cases = func(t perf.Target) []perf.Case {
			cases := f.Cases(t)
			for j, c := range cases {
				if f.Name+"/"+c.Name == name || name == everyCase {
					cases[j] = slowCase(c, share, t.Backend == device.CUDA)
				}
			}
			return cases
		}
	}
	return families
}

func slowCase(c perf.Case, share float64, onGPU bool) perf.Case {
	owed := 0.0 // launches, by all of a GPU's copies
	slowKernel := func(k perf.Kernel, err error) (perf.Kernel, error) {
		launch := k.Launch
		verified := false // the first launch's result is checked
		k.Launch = func() error {
			start := time.Now()
			err := launch()
			for end := time.Duration(float64(time.Since(start)) * (1 + share)); !onGPU && time.Since(start) < end; {
			}
			if onGPU && verified {
				owed += share
				if owed >= 1 {
					owed--
					err = errors.Join(err, launch())
				}
			}
			verified = true
			return err
		}
		return k, err
	}
	if setup := c.Setup; setup != nil {
		c.Setup = func(d device.Device) (perf.Kernel, error) { return slowKernel(setup(d)) }
	}
	if setup := c.SetupRank; setup != nil {
		c.SetupRank = func(d device.Device, ranks comm.Comm) (perf.Kernel, error) { return slowKernel(setup(d, ranks)) }
	}
	return c
}
