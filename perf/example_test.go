package perf_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/cuda"
	"github.com/kernelgate/kernelgate/perf/device"
)

// fill returns a case that fills n float32s. A real case would launch a kernel of its own,
// from package cpu or cuda.
func fill(n int64) perf.Case {
	const oldSeed, newSeed = 1, 2
	bytes := n * device.Float32.Size()
	return perf.Case{
		Name:   fmt.Sprintf("n=%d", n),
		Work:   perf.Work{Bytes: bytes, Precision: device.Float32},
		Memory: bytes,
		Setup: func(d device.Device) (perf.Kernel, error) {
			data, err := device.Random(d, device.Float32, n, oldSeed)
			if err != nil {
				return perf.Kernel{}, err
			}
			launch := func() error { return d.Fill(data, device.Float32, newSeed) }
			verify := func() error {
				values := make([]float64, n)
				if err := device.Floats(d, values, data, device.Float32, 0); err != nil {
					return err
				}
				for i, got := range values {
					if want := device.Value(device.Float32, newSeed, int64(i)); got != want {
						return fmt.Errorf("element %d is %v, not %v", i, got, want)
					}
				}
				return nil
			}
			return perf.Kernel{Launch: launch, Verify: verify}, nil
		},
	}
}

// A family lists its cases for a target. Listing touches no device, so it works anywhere.
func ExampleFamily() {
	family := perf.Family{
		Name: "Fill",
		Cases: func(target perf.Target) []perf.Case {
			small := fill(1 << 10)
			small.Quick = true
			if target.Backend == device.CUDA {
				return []perf.Case{small, fill(1 << 26)}
			}
			return []perf.Case{small, fill(1 << 20)}
		},
	}
	for _, c := range family.Cases(perf.Target{Backend: device.CPU}) {
		fmt.Printf("Benchmark%s/%s: %d bytes, quick: %v\n", family.Name, c.Name, c.Work.Bytes, c.Quick)
	}
	// Output:
	// BenchmarkFill/n=1024: 4096 bytes, quick: true
	// BenchmarkFill/n=1048576: 4194304 bytes, quick: false
}

// With Parse, a user can measure a size that no suite lists: --case Fill/n=1000.
func ExampleFamily_parse() {
	family := perf.Family{
		Name:  "Fill",
		Cases: func(perf.Target) []perf.Case { return []perf.Case{fill(1024)} },
		Parse: func(_ perf.Target, name string) (perf.Case, error) {
			n, err := strconv.ParseInt(strings.TrimPrefix(name, "n="), 10, 32)
			if err != nil || n < 1 {
				return perf.Case{}, fmt.Errorf("expected n=COUNT, not %s", name)
			}
			return fill(n), nil
		},
	}
	for _, name := range []string{"n=1000", "n=many"} {
		c, err := family.Parse(perf.Target{Backend: device.CPU}, name)
		if err != nil {
			fmt.Println(err)
			continue
		}
		fmt.Println(c.Name, "needs", c.Memory, "bytes")
	}
	// Output:
	// n=1000 needs 4000 bytes
	// expected n=COUNT, not n=many
}

// A case that runs on several ranks has the target's World in its name, and SetupRank in place of Setup.
func ExampleCase_ranks() {
	sumOfOnes := func(world comm.World) perf.Case {
		return perf.Case{
			Name:   "bytes=4/" + world.String(),
			Work:   perf.Work{Bytes: 4, Bus: 2 * float64(world.Ranks-1) / float64(world.Ranks)},
			Memory: 8,
			SetupRank: func(d device.Device, c comm.Comm) (perf.Kernel, error) {
				both, err := d.Alloc(8)
				if err != nil {
					return perf.Kernel{}, err
				}
				zeroThenOne := []byte{0, 0, 0, 0, 0, 0, 0x80, 0x3f} // as float32s
				if err := d.Write(both, zeroThenOne); err != nil {
					return perf.Kernel{}, err
				}
				sum := both.Slice(0, 4)
				one := both.Slice(4, 4)
				launch := func() error { return c.AllReduce(device.Float32, sum, one) }
				verify := func() error {
					got := make([]float64, 1)
					if err := device.Floats(d, got, sum, device.Float32, 0); err != nil {
						return err
					}
					if got[0] != float64(c.Size()) {
						return fmt.Errorf("the sum is %v on %d ranks", got[0], c.Size())
					}
					return nil
				}
				return perf.Kernel{Launch: launch, Verify: verify}, nil
			},
		}
	}
	fmt.Println(sumOfOnes(comm.World{Ranks: 8, Nodes: 2, Launched: true}).Name)
	// Output: bytes=4/ranks=8/nodes=2
}

// A case that has only a CUDA kernel is skipped on the CPU.
func ExampleOnGPU() {
	var ptx string // from go:embed
	setup := func(gpu cuda.Device) (perf.Kernel, error) {
		counter := device.NewArray(gpu, []int32{0})
		launch, err := gpu.Prepare(cuda.Call{PTX: ptx, Name: "count", Blocks: 4, Threads: 256, Args: []any{counter}})
		verify := func() error { return counter.Check([]int32{1024}, 0, 0) }
		return perf.Kernel{Launch: launch, Verify: verify}, err
	}
	c := perf.Case{Name: "threads=1024", Setup: perf.OnGPU(setup)}

	_, err := c.Setup(cpuDevice{})
	fmt.Println(err)
	// Output: not supported here: the case needs an NVIDIA GPU, and the backend is cpu
}

// A cpuDevice stands for the device that the harness passes to Setup on the CPU.
type cpuDevice struct{ device.Device }

func (cpuDevice) Info() device.Info { return device.Info{Backend: device.CPU} }

// Main is all that a package's TestMain needs to call.
func ExampleMain() {
	var m *testing.M // the parameter of TestMain
	family := perf.Family{
		Name:  "Fill",
		Cases: func(perf.Target) []perf.Case { return []perf.Case{fill(1024)} },
	}
	perf.Main(m, family)
}

// Bench is all that a Benchmark function needs to call. The function is named for the family,
// and "go test -bench Fill" then measures the cases and compares them with the baseline.
func ExampleBench() {
	var b *testing.B // the parameter of BenchmarkFill
	family := perf.Family{
		Name:  "Fill",
		Cases: func(perf.Target) []perf.Case { return []perf.Case{fill(1024)} },
	}
	perf.Bench(b, family)
}
