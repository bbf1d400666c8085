//go:build linux && cgo

package dslash

import (
	"runtime"
	"slices"
	"sync"

	"github.com/kernelgate/kernelgate/kernels/internal/kit"
	"github.com/kernelgate/kernelgate/perf/device"
)

// writeInPieces fills equally long buffers with data that the host computes, on all of its
// cores. It cuts the buffers into pieces of size bytes, of which the last may be shorter.
// Each call of compute fills the piece of that number, for every buffer.
func writeInPieces(d device.Device, buffers []device.Buffer, size int64, compute func(number int64, pieces [][]byte)) error {
	whole := buffers[0].Size
	count := kit.CeilDiv(whole, size)
	goroutines := min(int64(runtime.GOMAXPROCS(0)), count)

	var writing sync.Mutex
	write := func(number int64, pieces [][]byte) error {
		writing.Lock()
		defer writing.Unlock()
		for i, piece := range pieces {
			if err := d.Write(buffers[i].Slice(number*size, int64(len(piece))), piece); err != nil {
				return err
			}
		}
		return nil
	}
	// The goroutines take the pieces in turn.
	work := func(first int64) error {
		pieces := make([][]byte, len(buffers))
		for number := first; number < count; number += goroutines {
			n := min(size, whole-number*size)
			for i := range pieces {
				pieces[i] = slices.Grow(pieces[i][:0], int(n))[:n]
			}
			compute(number, pieces)
			if err := write(number, pieces); err != nil {
				return err
			}
		}
		return nil
	}

	var group sync.WaitGroup
	failures := make([]error, goroutines)
	for i := range goroutines {
		group.Go(func() { failures[i] = work(i) })
	}
	group.Wait()
	for _, err := range failures {
		if err != nil {
			return err
		}
	}
	return nil
}
