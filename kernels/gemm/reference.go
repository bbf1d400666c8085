//go:build linux && cgo

package gemm

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/kernelgate/kernelgate/perf/device"
)

const seedA, seedB, seedC = 1, 2, 3

// element is number i of an operand as it was filled.
func (t dtype) element(seed uint32, i int64) complex128 {
	if t.isComplex() {
		return complex(device.Value(t.real, seed, 2*i), device.Value(t.real, seed, 2*i+1))
	}
	return complex(device.Value(t.real, seed, i), 0)
}

// reference computes entry number at of C after one launch, and how far rounding
// may take a correct kernel from it.
func (s spec) reference(at int64) (want complex128, tolerance float64) {
	t := dtypes[s.dtype]
	i, j, matrix := at%s.m, at/s.m%s.n, at/s.m/s.n
	if t.isComplex() {
		want = t.element(seedC, at)
	}
	magnitude, squares := math.Abs(real(want))+math.Abs(imag(want)), 0.0
	for l := range s.k {
		term := t.element(seedA, (matrix*s.k+l)*s.m+i) * t.element(seedB, (matrix*s.n+j)*s.k+l)
		want += term
		magnitude += math.Abs(real(term)) + math.Abs(imag(term))
		squares += real(term) * real(term)
	}
	// The terms have random signs, so errors add up as a random walk does: those
	// of the sums, and those of rounding inputs and result to a narrow type.
	sums := min(t.real.Epsilon(), device.Float32.Epsilon())
	return want, 16*sums*magnitude + 4*t.epsilon*(math.Sqrt(squares)+cmplx.Abs(want))
}

// verify compares C with the reference: all of it where that is quick, else a
// sample with the first and last matrices and an entry of every other.
func (s spec) verify(d device.Device, c device.Buffer) error {
	t := dtypes[s.dtype]
	check := func(first, count int64) error {
		got := make([]float64, count*t.parts)
		if err := device.Floats(d, got, c, t.real, first*t.parts); err != nil {
			return err
		}
		for at := first; at < first+count; at, got = at+1, got[t.parts:] {
			v := complex(got[0], 0)
			if t.isComplex() {
				v = complex(got[0], got[1])
			}
			if want, tolerance := s.reference(at); !(cmplx.Abs(v-want) <= tolerance) {
				return fmt.Errorf("row %d, column %d of matrix %d is %.8g, not %.8g", at%s.m, at/s.m%s.n, at/s.m/s.n, v, want)
			}
		}
		return nil
	}
	for _, run := range s.sample() {
		if err := check(run.first, run.count); err != nil {
			return err
		}
	}
	return nil
}

// A run is consecutive entries of C.
type run struct{ first, count int64 }

func (s spec) sample() []run {
	const budget = 1 << 22 // multiplications
	entries := s.m * s.n
	if entries*s.k*s.batch <= budget {
		return []run{{0, entries * s.batch}}
	}
	random := rand.New(rand.NewPCG(uint64(entries), uint64(s.k)))
	var runs []run
	for matrix := int64(0); matrix < s.batch; matrix += s.batch/(1<<16) + 1 {
		runs = append(runs, run{matrix*entries + random.Int64N(entries), 1})
	}
	for _, first := range []int64{0, (s.batch - 1) * entries}[:min(s.batch, 2)] {
		if entries*s.k <= budget/4 {
			runs = append(runs, run{first, entries})
			continue
		}
		rows := min(s.m, 16)
		for _, corner := range []int64{0, s.m - rows, entries - s.m, entries - rows} {
			runs = append(runs, run{first + corner, rows})
		}
		for range min(budget/s.k/3+1, 1024) { // anywhere, in the last row, and in the last column
			at := random.Int64N(entries)
			runs = append(runs, run{first + at, 1}, run{first + at - at%s.m + s.m - 1, 1}, run{first + entries - 1 - at%s.m, 1})
		}
	}
	return runs
}
