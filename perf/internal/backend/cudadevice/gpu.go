//go:build linux && cgo

package cudadevice

// #include "calls.h"
import "C"

import (
	"cmp"
	"errors"
	"fmt"
	"time"

	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
)

// Device is one GPU. It implements cuda.Device and sample.Device.
type Device struct {
	driver
	card        card
	others      []card // the first is the peer
	stream      C.kg_stream
	start, stop C.kg_event
	modules     map[string]*module // by PTX
	frees       []func() error
	allocations map[device.Buffer]bool
	registers   map[string]int
	peer        *Device
	blas        *blas
	side        *side
}

// Open makes the primary context on a GPU. selector is its index, the start of
// its UUID, or empty for the first.
func Open(selector string) (*Device, error) {
	d, gpus, err := find(selector)
	if err != nil {
		return nil, err
	}
	return open(*d, gpus[0], gpus[1:])
}

func open(loaded driver, g card, others []card) (*Device, error) {
	d := &Device{driver: loaded, card: g, others: others, modules: map[string]*module{}}
	d.forget()
	// C receives pointers to locals only: a Device holds Go pointers.
	var (
		context     C.kg_context
		stream      C.kg_stream
		start, stop C.kg_event
	)
	if err := d.check("open "+g.name, C.kg_cuDevicePrimaryCtxRetain(&d.link, &context, g.handle)); err != nil {
		return nil, err
	}
	d.link.context = context
	status := cmp.Or(
		C.kg_cuStreamCreate(&d.link, &stream, C.KG_CU_STREAM_NON_BLOCKING),
		C.kg_cuEventCreate(&d.link, &start, 0),
		C.kg_cuEventCreate(&d.link, &stop, 0),
	)
	if err := d.check("prepare "+g.name, status); err != nil {
		C.kg_cuDevicePrimaryCtxRelease_v2(&d.link, g.handle)
		return nil, err
	}
	d.stream, d.start, d.stop = stream, start, stop
	return d, nil
}

// Info implements device.Device.
func (d *Device) Info() device.Info { return d.card.info(&d.driver) }

// SMs implements cuda.Device.
func (d *Device) SMs() int { return d.card.sms }

// Wait implements cuda.Device.
func (d *Device) Wait() error {
	return d.check("wait for the GPU", C.kg_cuStreamSynchronize(&d.link, d.stream))
}

// Time implements sample.Device, with an event on each side of the batch.
func (d *Device) Time(n int, launch func() error) (sample.Timing, error) {
	if err := d.check("start the clock", C.kg_cuEventRecord(&d.link, d.start, d.stream)); err != nil {
		return sample.Timing{}, err
	}
	for range n {
		if err := launch(); err != nil {
			return sample.Timing{}, err
		}
	}
	var ms C.float
	err := d.check("wait for the GPU", cmp.Or(
		C.kg_cuEventRecord(&d.link, d.stop, d.stream),
		C.kg_cuEventSynchronize(&d.link, d.stop),
		C.kg_cuEventElapsedTime(&d.link, &ms, d.start, d.stop),
	))
	return sample.Timing{Elapsed: time.Duration(float64(ms) * float64(time.Millisecond))}, err
}

// Peer implements cuda.Device. d releases and closes it.
func (d *Device) Peer() (cuda.Device, error) {
	if d.peer != nil {
		return d.peer, nil
	}
	if len(d.others) == 0 {
		return nil, fmt.Errorf("%w: there is one GPU", device.ErrUnsupported)
	}
	other := d.others[0]
	var can C.int
	if err := d.check("query peer access", C.kg_cuDeviceCanAccessPeer(&d.link, &can, d.card.handle, other.handle)); err != nil {
		return nil, err
	}
	if can == 0 {
		return nil, fmt.Errorf("%w: %s cannot reach the memory of %s", device.ErrUnsupported, d.card.uuid, other.uuid)
	}
	peer, err := open(d.driver, other, nil)
	if err != nil {
		return nil, err
	}
	for _, pair := range [][2]*Device{{d, peer}, {peer, d}} {
		status := C.kg_cuCtxEnablePeerAccess(&pair[0].link, pair[1].link.context, 0)
		if status != 0 && status != C.KG_CUDA_ERROR_PEER_ACCESS_ALREADY_ENABLED {
			return nil, errors.Join(d.checkReach("enable peer access", status), peer.Close())
		}
	}
	d.peer = peer
	return peer, nil
}

// Close frees everything that d holds on the GPU. It returns the first error, as a
// GPU that has failed gives the same one for every call.
func (d *Device) Close() error {
	if d.link.context == nil {
		return nil
	}
	err := d.Release()
	if d.peer != nil {
		err = cmp.Or(err, d.peer.Close())
	}
	if d.blas != nil {
		err = cmp.Or(err, d.blas.close())
	}
	var status C.kg_enum
	if s := d.side; s != nil {
		status = cmp.Or(C.kg_cuEventDestroy_v2(&d.link, s.mark), C.kg_cuStreamDestroy_v2(&d.link, s.stream))
	}
	for _, m := range d.modules {
		status = cmp.Or(status, C.kg_cuModuleUnload(&d.link, m.handle))
	}
	status = cmp.Or(status,
		C.kg_cuEventDestroy_v2(&d.link, d.start),
		C.kg_cuEventDestroy_v2(&d.link, d.stop),
		C.kg_cuStreamDestroy_v2(&d.link, d.stream),
		C.kg_cuDevicePrimaryCtxRelease_v2(&d.link, d.card.handle),
	)
	d.link.context = nil
	return cmp.Or(err, d.check("close the GPU", status))
}
