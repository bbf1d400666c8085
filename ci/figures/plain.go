//go:build linux && cgo

package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"runtime"
	"slices"
	"testing"

	"golang.org/x/perf/benchmath"
	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

// plainCommand, as the command's first argument, runs plainSide on the cases that follow.
const plainCommand = "plain-side"

// plain judges the quick suite's kernels as go test -count 10 and benchstat would.
// Each run is the new side of one comparison, and the old side of the next.
func plain() error {
	names, err := quickCases()
	if err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return comm.WorldOf(name).Ranks > 0 })
	side := func(setting string, names ...string) (samples map[string][]float64, err error) {
		o, err := command(setting, 0, append([]string{plainCommand}, names...)...)
		if err == nil {
			err = json.Unmarshal(o.stdout, &samples)
		}
		return samples, err
	}
	margins := []float64{0, 0.05}
	red, caught := make([]int, len(margins)), make([]int, len(margins))
	before, err := side("", names...)
	if err != nil {
		return err
	}
	for i := range names {
		after, afterErr := side("", names...)
		slower, slowerErr := side(slowed(names[i], smallSlowdown), names[i])
		if err := errors.Join(afterErr, slowerErr); err != nil {
			return err
		}
		for m, margin := range margins {
			if slices.ContainsFunc(names, func(name string) bool { return flagged(before[name], after[name], margin) }) {
				red[m]++
			}
			if flagged(before[names[i]], slower[names[i]], margin) {
				caught[m]++
			}
		}
		before = after
	}
	fmt.Println("| Red if p < 0.05 and a case is slower by over | Unchanged runs that were red | Caught at 10% |\n| --- | --- | --- |")
	for m, margin := range margins {
		fmt.Printf("| %g%% | %d of %d | %d of %[3]d |\n", 100*margin, red[m], len(names), caught[m])
	}
	return nil
}

func flagged(before, after []float64, margin float64) bool {
	sample := func(values []float64) *benchmath.Sample {
		return benchmath.NewSample(slices.Clone(values), &benchmath.DefaultThresholds)
	}
	return benchmath.AssumeNothing.Compare(sample(before), sample(after)).P < 0.05 && median(after) > median(before)*(1+margin)
}

// plainSide prints what an ordinary benchmark of each case measures, ten times in a row.
func plainSide(families []perf.Family, names []string) error {
	testing.Init()
	err := flag.Set("test.benchtime", "50ms")
	samples := map[string][]float64{}
	for _, f := range families {
		for _, c := range f.Cases(perf.Target{Backend: device.CPU, World: comm.World{Ranks: 2, Nodes: 1}}) {
			if name := f.Name + "/" + c.Name; err == nil && slices.Contains(names, name) {
				samples[name], err = tenTimes(c)
			}
		}
	}
	if err != nil {
		return err
	}
	return json.NewEncoder(os.Stdout).Encode(samples)
}

func tenTimes(c perf.Case) (nanoseconds []float64, err error) {
	testing.Benchmark(func(b *testing.B) {
		var k perf.Kernel
		k, err = c.Setup(perftest.CPU(b, 0))
		for i := 0; i < 10 && err == nil; i++ {
			b.Run(c.Name, func(b *testing.B) {
				err = takeFirstCore()
				for b.Loop() {
					err = cmp.Or(err, k.Launch())
				}
				nanoseconds = append(nanoseconds, float64(b.Elapsed())/float64(b.N))
			})
		}
	})
	if err == nil && len(nanoseconds) != 10 {
		err = fmt.Errorf("%s gave %d samples of 10", c.Name, len(nanoseconds))
	}
	return nanoseconds, err
}

// takeFirstCore gives the calling goroutine the core that the pool leaves for it, so
// that the kernels run as well as they do for the gate. Its thread ends with it.
func takeFirstCore() error {
	runtime.LockOSThread()
	var allowed, first unix.CPUSet
	if err := unix.SchedGetaffinity(0, &allowed); err != nil {
		return err
	}
	for core := 0; first.Count() == 0; core++ {
		if allowed.IsSet(core) {
			first.Set(core)
		}
	}
	return unix.SchedSetaffinity(0, &first)
}
