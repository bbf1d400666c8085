// Package perf runs kernels as Go benchmarks, compares them with a baseline and
// fails on a regression.
//
// A kernel's author declares the work, the set-up, one launch and a check of the
// result. The harness owns warm-up, timing, cache state, metrics and the verdict:
//
//	var family = perf.Family{Name: "Scale", Cases: cases}
//
//	func TestMain(m *testing.M)       { perf.Main(m, family) }
//	func BenchmarkScale(b *testing.B) { perf.Bench(b, family) }
//
// Each sample comes from a fresh process: the test binary, started again as a
// worker. So a family has to be complete when Main is called.
package perf

import (
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/mlp"
)

// A Family is the cases of one Benchmark function.
type Family struct {
	// Name is that function's, without "Benchmark".
	Name string
	// Cases lists the full suite. It must not touch the device.
	Cases func(Target) []Case
	// Parse, which is optional, makes a case that no suite lists from its Name.
	// It serves --case, and baseline rows that were recorded with it.
	Parse func(t Target, name string) (Case, error)
}

// A Target is what a family's cases are for.
type Target struct {
	Backend string // device.CUDA or device.CPU
	// World is the ranks at hand, for cases that need several. It has at least two.
	World comm.World
	// Model is the one that --model asks for, or zero.
	Model mlp.Model
}

// A Case is one sub-benchmark.
type Case struct {
	// Name is key=value pairs, separated by slashes. It has no spaces and does
	// not end in -digits, which would look like go test's suffix.
	Name string
	// Quick puts the case in the quick suite as well as the full one.
	Quick bool
	// OnRequest marks a case that is only for comparison. It runs only when the
	// pattern contains this word.
	OnRequest string
	Work      Work
	// Memory is the bytes that Setup allocates on the device, and HostMemory
	// those beside a GPU. A case that does not fit is skipped before Setup.
	Memory, HostMemory int64
	// Devices is 2 for a case that uses the GPU's peer, which is then locked too.
	Devices int
	// Setup allocates and fills the data; the harness frees it. On a GPU it is
	// called several times for a small case, whose copies then take turns so
	// that none stays in the cache. An error that wraps device.ErrUnsupported or
	// device.ErrOutOfMemory skips the case.
	Setup func(device.Device) (Kernel, error)
	// SetupRank takes Setup's place in a case that runs on several ranks, whose
	// Name has their comm.World's String in it. Every rank calls it with its own
	// device, then its Kernel's functions at the same time as the others. Memory
	// is one rank's, and a sample is the slowest rank's time.
	SetupRank func(device.Device, comm.Comm) (Kernel, error)
	// Tuning is forced on those ranks' collectives.
	Tuning comm.Tuning
}

// Work is what one launch has to do at the least. A case whose work differs from
// its baseline's is not compared with it.
type Work struct {
	Flops, Bytes int64
	// Precision, Float32 or Float64, chooses the ceilings for %roofline. With
	// any other value none is reported.
	Precision device.Type
	// Bus is set for a collective. Its algbw counts Bytes, and its busbw is this
	// factor times that.
	Bus float64
	// Samples are the training samples in it, if any, for samples/s.
	Samples int64
}

// A Kernel is a case that is ready to run.
type Kernel struct {
	// Launch does the work once, and the same work each time: what is needed only
	// once belongs in Setup. On a GPU it only queues it.
	Launch func() error
	// Verify compares the result of the first launch with an independent
	// reference. A case without one fails. It is called again after the timed
	// launches. If it fails then, as for a kernel that accumulates, the baseline
	// remembers that, and only a change from the baseline fails the case.
	Verify func() error
	// Libraries are configuration lines for the libraries in use, such as
	// "cublas" and its version. A key is lower case, without spaces.
	Libraries map[string]string
}
