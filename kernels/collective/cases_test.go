package collective

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
)

func TestWorkIsCountedAsNCCLTestsAndGridDo(t *testing.T) {
	for name, want := range map[string]perf.Work{
		"op=allreduce/bytes=1024/ranks=8/nodes=1":     {Bytes: 1024, Bus: 1.75},
		"op=allgather/bytes=1024/ranks=8/nodes=1":     {Bytes: 1024, Bus: 0.875},
		"op=reducescatter/bytes=1024/ranks=5/nodes=1": {Bytes: 1020, Bus: 0.8},
		"op=alltoall/bytes=1024/ranks=2/nodes=2":      {Bytes: 1024, Bus: 0.5},
		"op=broadcast/bytes=1024/ranks=3/nodes=1":     {Bytes: 1024, Bus: 1},
		"op=reduce/bytes=1024/ranks=3/nodes=1":        {Bytes: 1024, Bus: 1},
		"op=sendrecv/bytes=1024/ranks=3/nodes=1":      {Bytes: 1024, Bus: 1},
		"op=halo/bytes=1024/ranks=16/nodes=4/dir=0":   {Bytes: 2 * 1024 * 4},
	} {
		c, err := parse(perf.Target{}, name)
		require.NoError(t, err)
		assert.Equal(t, want, c.Work, name)
	}
}

func TestTheSuiteHasGridsRowsAndEveryNameParses(t *testing.T) {
	target := perf.Target{Backend: device.CUDA, World: comm.World{Ranks: 4, Nodes: 1, Launched: true}}
	var halos []string
	for _, c := range cases(target) {
		parsed, err := parse(target, c.Name)
		require.NoError(t, err)
		require.Equal(t, c.Name, parsed.Name)
		if rest, ok := strings.CutPrefix(c.Name, "op=halo/bytes="); ok {
			halos = append(halos, strings.Replace(rest, "/ranks=4/nodes=1/launcher=mpi/dir=", ",", 1))
		}
	}
	assert.Len(t, cases(target), 7*21+12)
	assert.Equal(t, "4718592,2 4718592,3 4718592,6 4718592,7 15925248,2 15925248,3 15925248,6 15925248,7 37748736,2 37748736,3 37748736,6 37748736,7",
		strings.Join(halos, " "))
}

func TestGrids(t *testing.T) {
	assert.Equal(t, []grid{{1, 1, 1, 2}, {1, 1, 2, 3}, {1, 2, 2, 2}, {2, 2, 2, 4}}, []grid{defaultGrid(2), defaultGrid(6), defaultGrid(8), defaultGrid(32)})
	g := grid{2, 1, 3, 4}
	for direction, want := range map[int][2]int{0: {0, 0}, 2: {3, 5}, 6: {5, 3}, 3: {7, 19}, 7: {19, 7}} {
		to, from := g.neighbours(1, direction)
		assert.Equal(t, want, [2]int{to, from}, direction)
	}
}

func TestBadNamesAreExplained(t *testing.T) {
	for name, want := range map[string]string{
		"op=scan/bytes=4/ranks=2/nodes=1":                                     "expected op=allreduce|",
		"op=allreduce/bytes=4/ranks=1/nodes=1":                                "at least 2 ranks",
		"op=allreduce/bytes=6/ranks=2/nodes=1":                                "multiple of 4",
		"op=allgather/bytes=4/ranks=2/nodes=1":                                "leaves each rank an element",
		"op=reduce/bytes=99999999999999999999/ranks=2/nodes=1":                "up to 2^38",
		"op=halo/bytes=4/ranks=2/nodes=1/dir=0":                               "not split in direction 0",
		"op=halo/bytes=4/ranks=4/nodes=1/dir=0/grid=2x1x1x1":                  "product of 4",
		"op=halo/bytes=4/ranks=4/nodes=1/dir=0/grid=0x4x1x1":                  "product of 4",
		"op=reduce/bytes=4/ranks=2/nodes=1/algo=ring/proto=ll/channels=65":    "at most 64",
		"op=reduce/bytes=4/ranks=2/nodes=2/algo=ring/proto=simple/channels=1": "MPI chooses",
	} {
		_, err := parse(perf.Target{Backend: device.CPU}, name)
		assert.ErrorContains(t, err, want, name)
	}
}
