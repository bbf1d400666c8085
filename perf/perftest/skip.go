//go:build linux && cgo

package perftest

import (
	"errors"
	"strings"
	"sync"
	"testing"

	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/backend/cudadevice"
)

// A tally counts what Conform has done on one of Each's devices.
type tally struct {
	checked int
	skipped []string // the reason for each case
}

// tallies has a *tally for each device whose test is running. Conform is given no *testing.T,
// and skipping at once would also drop the test's other cases.
var tallies sync.Map

// runOn calls test, and then skips it if all of its cases needed a GPU.
func runOn(t *testing.T, d device.Device, test func(*testing.T, device.Device)) {
	t.Helper()
	cases := &tally{}
	tallies.Store(d, cases)
	defer tallies.Delete(d)
	test(t, d)
	if len(cases.skipped) == 0 {
		return
	}
	reasons := strings.Join(cases.skipped, "\n")
	if cases.checked == 0 {
		t.Skip(reasons)
	}
	t.Log("skipped", reasons)
}

// tallyOutcome counts a case. It returns the case's error, unless runOn will report that as a skip.
func tallyOutcome(d device.Device, err error) error {
	found, ok := tallies.Load(d)
	if !ok {
		return err
	}
	cases := found.(*tally)
	if errors.Is(err, cudadevice.ErrNeedsGPU) {
		cases.skipped = append(cases.skipped, err.Error())
		return nil
	}
	cases.checked++
	return err
}
