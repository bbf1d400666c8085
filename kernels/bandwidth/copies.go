//go:build linux && cgo

package bandwidth

// This file has the cases that time the CUDA driver's copies, and launch no kernel.

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

// deviceCopy copies within a GPU (d2d), or from it to its peer (p2p).
func (s spec) deviceCopy(d cuda.Device) (k perf.Kernel, err error) {
	destination := d
	copyBuffer := d.Copy
	if s.op == "p2p" {
		destination, err = d.Peer()
		if err != nil {
			return k, err
		}
		copyBuffer = d.CopyToPeer
	}
	x, err := device.Random(d, device.Float64, s.elements(), seedX)
	if err != nil {
		return k, err
	}
	z, err := device.Random(destination, device.Float64, s.elements(), seedZ)
	if err != nil {
		return k, err
	}
	k.Launch = func() error { return copyBuffer(z, x) }
	k.Verify = func() error { return streams["copy"].verifyEach(destination, z) }
	// A peer fills z on a stream of its own, which the copy would not wait for.
	return k, destination.Wait()
}

// hostCopy copies from the host to the GPU (h2d), or back (d2h).
func (s spec) hostCopy(d cuda.Device) (k perf.Kernel, err error) {
	host, err := d.AllocHost(s.bytes, s.host == "pinned")
	if err != nil {
		return k, err
	}
	// The source starts as x, and the destination as z.
	var hostSeed, deviceSeed uint32 = seedX, seedZ
	if s.op == "d2h" {
		hostSeed, deviceSeed = deviceSeed, hostSeed
	}
	// The GPU generates the host's data, and then its own in the same buffer.
	buffer, err := device.Random(d, device.Float64, s.elements(), hostSeed)
	if err != nil {
		return k, err
	}
	if err := d.Download(host, buffer); err != nil {
		return k, err
	}
	if err := d.Fill(buffer, device.Float64, deviceSeed); err != nil {
		return k, err
	}
	if s.op == "h2d" {
		k.Launch = func() error { return d.Upload(buffer, host) }
		k.Verify = func() error { return streams["copy"].verifyEach(d, buffer) }
	} else {
		k.Launch = func() error { return d.Download(host, buffer) }
		k.Verify = func() error { return s.verifyOnHost(host.Bytes) }
	}
	return k, d.Wait()
}

// verifyOnHost checks that the host's memory holds x.
func (s spec) verifyOnHost(bytes []byte) error {
	for i := range s.elements() {
		got := math.Float64frombits(binary.LittleEndian.Uint64(bytes[8*i:]))
		if want := device.Value(device.Float64, seedX, i); got != want {
			return fmt.Errorf("element %d on the host is %v, not %v", i, got, want)
		}
	}
	return nil
}
