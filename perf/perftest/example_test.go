//go:build linux && cgo

package perftest_test

import (
	"fmt"
	"testing"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

// store returns a case whose kernel stores a byte, and whose Verify expects that byte to be 42.
func store(value byte) perf.Case {
	return perf.Case{
		Name: fmt.Sprintf("value=%d", value),
		Setup: func(d device.Device) (perf.Kernel, error) {
			output, err := d.Alloc(1)
			if err != nil {
				return perf.Kernel{}, err
			}
			if err := d.Write(output, []byte{0}); err != nil {
				return perf.Kernel{}, err
			}
			launch := func() error { return d.Write(output, []byte{value}) }
			verify := func() error {
				got := []byte{0}
				if err := d.Read(got, output); err != nil {
					return err
				}
				if got[0] != 42 {
					return fmt.Errorf("got %d, want 42", got[0])
				}
				return nil
			}
			return perf.Kernel{Launch: launch, Verify: verify}, nil
		},
	}
}

func ExampleConform() {
	t := &exampleT{} // in a test, use its *testing.T
	defer t.end()

	d := perftest.CPU(t, 1)
	fmt.Println(perftest.Conform(d, store(42)))
	fmt.Println(perftest.Conform(d, store(41)))
	// Output:
	// <nil>
	// value=41: wrong result: got 41, want 42
}

// This is the body of a test that checks a case on every device. For a case with a CUDA kernel,
// also give Each the name of the .cu file.
func ExampleEach() {
	var t *testing.T // the parameter of the test
	perftest.Each(t, func(t *testing.T, d device.Device) {
		if err := perftest.Conform(d, store(42)); err != nil {
			t.Error(err)
		}
	})
}

// This is the body of a test that checks a case of several ranks on every transport. The
// package's TestMain has given a family named Sum to perf.Main.
func ExampleConformRanks() {
	var t *testing.T // the parameter of the test
	perftest.ConformRanks(t, func(target perf.Target) []string {
		return []string{"Sum/bytes=4/" + target.World.String()}
	})
}

// An exampleT has as much of testing.TB as CPU needs, since an example is given no *testing.T.
type exampleT struct {
	testing.TB
	cleanups []func()
}

func (*exampleT) Helper()           {}
func (*exampleT) Error(args ...any) { fmt.Println(args...) }
func (*exampleT) Fatal(args ...any) { panic(fmt.Sprint(args...)) }

func (t *exampleT) Cleanup(f func()) { t.cleanups = append(t.cleanups, f) }

func (t *exampleT) end() {
	for _, cleanup := range t.cleanups {
		cleanup()
	}
}
