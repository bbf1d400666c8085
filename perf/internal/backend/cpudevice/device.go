//go:build linux && cgo

package cpudevice

/*
#cgo CFLAGS: -O3 -pthread -I${SRCDIR}/../../../cpu
#cgo kernelgate_wide CFLAGS: -DKG_WIDE -w
#cgo LDFLAGS: -pthread
#include "code_pages.h"
#include "kernels.h"
*/
import "C"

import (
	"cmp"
	"fmt"
	"runtime"
	"strconv"
	"sync"
	"time"
	"unsafe"

	"github.com/kernelgate/kernelgate/perf/cpu"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/measure/sample"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

// ISAs lists the instruction sets that this machine can run, the best last.
func ISAs() []cpu.ISA {
	var supported []cpu.ISA
	for isa := range cpu.ISA(C.KG_ISAS) {
		if C.kg_supports(C.int(isa)) != 0 {
			supported = append(supported, isa)
		}
	}
	return supported
}

// BestISA is the last of ISAs.
func BestISA() cpu.ISA {
	supported := ISAs()
	return supported[len(supported)-1]
}

// Compiler is the version of the C compiler that built this program.
func Compiler() string { return C.GoString(C.kg_compiler) }

// Options choose how to use the processor. The zero value uses all of it.
type Options struct {
	Threads int    // default: GOMAXPROCS
	ISA     string // default: BestISA
}

// Device is the host's processor. It implements cpu.Device and sample.Device.
type Device struct {
	pool     *C.kg_pool
	threads  int
	isa      cpu.ISA
	info     device.Info
	mappings [][]byte
	buffers  []device.Buffer // one in each mapping
}

// moveCode gives the process its own copy of its code. code_pages.h says why.
var moveCode = sync.OnceFunc(func() { C.kg_move_code() })

// Open starts the thread pool.
func Open(o Options) (*Device, error) {
	moveCode()
	isa, err := chooseISA(o.ISA)
	if err != nil {
		return nil, err
	}
	d := &Device{threads: cmp.Or(o.Threads, runtime.GOMAXPROCS(0)), isa: isa}
	const mostThreads = 4096
	if d.threads < 1 || d.threads > mostThreads {
		return nil, fmt.Errorf("cannot run on %d threads; choose 1 to %d", d.threads, mostThreads)
	}
	pool, err := C.kg_pool_start(C.int(d.threads))
	if pool == nil {
		return nil, fmt.Errorf("start %d threads: %w", d.threads, err)
	}
	d.pool = pool
	d.info = device.Info{
		Backend: device.CPU,
		Name:    machine.CPUModel(),
		ID:      "cpu",
		Cache:   machine.Cache(),
		Config: map[string]string{
			"isa":           d.isa.String(),
			result.Threads:  strconv.Itoa(d.threads),
			result.CPUModel: machine.CPUFamilyAndModel(),
		},
	}
	return d, nil
}

// chooseISA returns the instruction set of that name, or the best one if the name is empty.
func chooseISA(name string) (cpu.ISA, error) {
	if name == "" {
		return BestISA(), nil
	}
	supported := ISAs()
	for _, isa := range supported {
		if isa.String() == name {
			return isa, nil
		}
	}
	return 0, fmt.Errorf("this processor cannot run the instruction set %q; choose one of %v", name, supported)
}

// Info implements device.Device.
func (d *Device) Info() device.Info { return d.info }

// ISA implements cpu.Device.
func (d *Device) ISA() cpu.ISA { return d.isa }

// Threads implements cpu.Device.
func (d *Device) Threads() int { return d.threads }

// Prepare implements cpu.Device.
func (d *Device) Prepare(task, args unsafe.Pointer) (launch func() error) {
	return func() error {
		C.kg_pool_run(d.pool, C.kg_task(task), args)
		return nil
	}
}

// Time implements sample.Device.
func (d *Device) Time(n int, launch func() error) (t sample.Timing, err error) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	C.kg_pool_enter(d.pool)
	defer func() {
		delay := C.kg_pool_leave(d.pool, C.int(runtime.NumCPU()))
		t.Preempted = min(time.Duration(delay), t.Elapsed)
	}()
	start := time.Now()
	for range n {
		if err := launch(); err != nil {
			return t, err
		}
	}
	t.Elapsed = time.Since(start)
	return t, nil
}

// Idle puts the threads to sleep at once, and after each launch, until the next Time.
// Otherwise they spin for a while first.
func (d *Device) Idle() { C.kg_pool_idle(d.pool) }

var _ sample.Idler = (*Device)(nil) // the worker finds Idle through this interface

// Close frees every buffer and ends the threads.
func (d *Device) Close() error {
	if d.pool != nil {
		C.kg_pool_stop(d.pool)
		d.pool = nil
	}
	return d.Release()
}
