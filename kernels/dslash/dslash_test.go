//go:build linux && cgo

package dslash

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/kernels/internal/kittest"
	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/perftest"
)

func TestOneSmallCase(t *testing.T) {
	s := spec{op: "wilson", dtype: "float32", extent: site{4, 4, 4, 6}, ls: 1}
	assert.NoError(t, perftest.Conform(perftest.CPU(t, 1), s.asCase()))
}

func TestEveryPathMatchesTheReference(t *testing.T) {
	kittest.SkipIfShort(t)
	kittest.SetBypassFrom(t, 1<<20)
	perftest.Each(t, func(t *testing.T, d device.Device) {
		// Between them these have 0, 2, 3 and 4 extents that are not multiples of 4,
		// and 2 to 16 lanes along x. The first has several cache blocks and slabs.
		for _, s := range []spec{
			{op: "wilson", extent: site{4, 20, 12, 8}, ls: 1}, {op: "wilson", extent: site{32, 4, 4, 6}, ls: 1}, {op: "staggered", extent: site{8, 4, 16, 12}, ls: 1},
			{op: "wilson", extent: small, ls: 1}, {op: "dwf4", extent: site{10, 8, 6, 4}, ls: 3},
			{op: "staggered", extent: small, ls: 1}, {op: "naive", extent: site{6, 4, 10, 8}, ls: 1},
			{op: "dwf4", extent: site{4, 4, 4, 6}, ls: 12}, {op: "staggered", extent: site{4, 6, 6, 6}, ls: 1},
			{op: "wilson", extent: site{6, 6, 6, 6}, ls: 1},
		} {
			for s.dtype = range dtypes {
				assert.NoError(t, perftest.Conform(d, s.asCase()))
			}
		}
	}, "dslash.cu")
}

func TestFaultsInTheLinksAreNoticed(t *testing.T) {
	kittest.SkipIfShort(t)
	d := perftest.CPU(t, 1)
	// Each is in one hop of one site, at the corner of a lattice that is only sampled.
	corner := site{11, 11, 11, 11}
	for name, fault := range map[string]func(f folding, last int) matrix{
		"none": func(f folding, last int) matrix { return f(corner, last) },
		"a flipped sign": func(f folding, last int) matrix {
			m := f(corner, last)
			return m.times(&matrix{{-1, 0, 0}, {0, -1, 0}, {0, 0, -1}})
		},
		"a missing dagger":      func(f folding, last int) matrix { return dagger(f(corner, last)) },
		"the wrong site's link": func(f folding, last int) matrix { return f(site{11, 11, 11, 9}, last) },
	} {
		for op, o := range operators {
			s := spec{op, "float32", site{12, 12, 12, 12}, o.slices}
			p, err := s.problem(d)
			require.NoError(t, err)
			u := randomGauge(s.extent)
			right := s.fold(&p.layout, u)
			err = perftest.Conform(d, perf.Case{Setup: func(device.Device) (perf.Kernel, error) {
				return p.newKernel(d, u, func(x site, hop int) matrix {
					if x == corner && hop == o.hops-1 {
						return fault(right, hop)
					}
					return right(x, hop)
				})
			}})
			if name == "none" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, "at site [11 11 11 11]", "%s in %s", name, op)
			}
		}
	}
}

func TestFaultsInAKernelAreNoticed(t *testing.T) {
	kittest.SkipIfShort(t)
	source, err := os.ReadFile("dslash.cu")
	if err != nil {
		t.Skip("this needs the source tree")
	}
	faulty := string(source)
	for right, wrong := range map[string]string{
		"{2, 0}, {1, 3}":  "{2, 0}, {1, 1}",   // a flipped sign in one of Wilson's gamma matrices
		"hop < 8 ? 1 : 3": "hop < 14 ? 1 : 3", // the wrong neighbour for staggered's long links
	} {
		require.Contains(t, faulty, right)
		faulty = strings.Replace(faulty, right, wrong, 1)
	}
	stem := filepath.Join(t.TempDir(), "dslash")
	require.NoError(t, os.WriteFile(stem+".cu", []byte(faulty), 0o600))
	// The stand-in takes only the kernels' names from the PTX, so it is stamped as that of the edited source.
	stamp := fmt.Sprintf("// kernelgate-sha256: %x\n", sha256.Sum256([]byte(faulty+ptx)))
	require.NoError(t, os.WriteFile(stem+".ptx", []byte(ptx+stamp), 0o600))
	perftest.Each(t, func(t *testing.T, d device.Device) {
		for _, op := range []string{"wilson", "staggered", "naive"} {
			err := perftest.Conform(d, spec{op, "float32", site{4, 4, 6, 6}, 1}.asCase())
			// Only the stand-in runs the edited source.
			if strings.HasPrefix(d.Info().Name, "Stand-in") && op != "naive" {
				assert.ErrorContains(t, err, "wrong result")
			} else {
				assert.NoError(t, err)
			}
		}
	}, stem+".cu")
}

func TestTheSampleHasTheEndsAndEverySlice(t *testing.T) {
	seen := map[[2]any]bool{}
	slices := map[int]bool{}
	for x, slice := range (spec{"dwf4", "float32", site{32, 32, 32, 32}, 12}).sample() {
		require.Zero(t, (x[0]+x[1]+x[2]+x[3])%2)
		seen[[2]any{x, slice}] = true
		slices[slice] = true
	}
	assert.True(t, seen[[2]any{site{}, 0}])
	assert.True(t, seen[[2]any{site{31, 31, 31, 31}, 11}])
	assert.Len(t, slices, 12)
}

func TestALayoutGivesEachSiteAPlaceOfItsOwn(t *testing.T) {
	for _, extent := range []site{small, {6, 6, 10, 6}, {8, 12, 4, 16}, {12, 6, 6, 6}, {32, 4, 6, 6}} {
		for bits := range 6 {
			l := newLayout(extent, bits, site{4, 3, 2})
			places := map[[3]int]bool{}
			for _, x := range everySite(extent) {
				cell, lane := l.locate(x)
				parity := (x[0] + x[1] + x[2] + x[3]) % 2
				places[[3]int{parity, cell, lane}] = true
				if cell >= l.cells() || parity == 0 && l.evenSite(cell, lane) != x {
					t.Fatalf("in %+v, %v is in cell %d, lane %d", l, x, cell, lane)
				}
			}
			assert.Len(t, places, 2*l.cells()*l.lanes())
		}
	}
}

func TestSlabsKeepAnH100sInputsInItsCache(t *testing.T) {
	slab := func(op string, l int) int {
		return spec{op, "float32", site{l, l, l, l}, operators[op].slices}.slab(50 << 20)
	}
	assert.Equal(t, []int{32, 4, 12, 32}, []int{slab("wilson", 32), slab("dwf4", 32), slab("dwf4", 24), slab("staggered", 32)})
}
