package comm_test

import (
	"fmt"
	"log"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

// A case that runs on several ranks has its world in its name.
func ExampleWorld_String() {
	fmt.Println("Sum/n=1024/" + comm.World{Ranks: 8, Nodes: 1}.String())
	fmt.Println("Sum/n=1024/" + comm.World{Ranks: 8, Nodes: 1, Launched: true}.String())
	// Output:
	// Sum/n=1024/ranks=8/nodes=1
	// Sum/n=1024/ranks=8/nodes=1/launcher=mpi
}

func ExampleWorldOf() {
	fmt.Printf("%d ranks\n", comm.WorldOf("Sum/n=1024/ranks=16/nodes=2").Ranks)
	fmt.Println(comm.WorldOf("Scale/n=1024") == comm.World{})
	// Output:
	// 16 ranks
	// true
}

// Every rank runs this code, in its case's SetupRank.
func ExampleComm() {
	var d device.Device // the harness passes these two to SetupRank
	var c comm.Comm

	const n = 1024
	src, err := device.Random(d, device.Float32, n, uint32(c.Rank())) // other numbers on each rank
	if err != nil {
		log.Fatal(err)
	}
	sum, err := d.Alloc(src.Size)
	if err != nil {
		log.Fatal(err)
	}

	// This is the kernel's Launch.
	launch := func() error { return c.AllReduce(device.Float32, sum, src) }
	if err := launch(); err != nil {
		log.Fatal(err)
	}
}
