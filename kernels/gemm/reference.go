//go:build linux && cgo

package gemm

import (
	"fmt"
	"math"
	"math/cmplx"
	"math/rand/v2"

	"github.com/kernelgate/kernelgate/perf/device"
)

// The seeds of the operands.
const (
	seedA = 1
	seedB = 2
	seedC = 3
)

// element is number i of an operand, as that seed filled it.
func (t dtype) element(seed uint32, i int64) complex128 {
	if t.isComplex() {
		return complex(device.Value(t.real, seed, 2*i), device.Value(t.real, seed, 2*i+1))
	}
	return complex(device.Value(t.real, seed, i), 0)
}

// position says where entry number at of C lies. Entries are numbered through the whole batch.
func (s shape) position(at int64) (row, column, matrix int64) {
	return at % s.m, at / s.m % s.n, at / s.m / s.n
}

// reference computes entry number at of C after one launch, and how far rounding
// may take a correct kernel from it.
func (s spec) reference(at int64) (want complex128, tolerance float64) {
	t := dtypes[s.dtype]
	i, j, matrix := s.position(at)
	if t.isComplex() {
		want = t.element(seedC, at)
	}
	magnitude := math.Abs(real(want)) + math.Abs(imag(want))
	squares := 0.0
	for l := range s.k {
		a := t.element(seedA, (matrix*s.k+l)*s.m+i)
		b := t.element(seedB, (matrix*s.n+j)*s.k+l)
		term := a * b
		want += term
		magnitude += math.Abs(real(term)) + math.Abs(imag(term))
		squares += real(term) * real(term)
	}
	// The terms have random signs, so their errors add up as a random walk does. One kind
	// comes from the additions, which are in float32 at the least. The other comes from
	// rounding the inputs and the result to a narrow type.
	sumEpsilon := min(t.real.Epsilon(), device.Float32.Epsilon())
	fromSums := 16 * sumEpsilon * magnitude
	fromNarrowing := 4 * t.epsilon * (math.Sqrt(squares) + cmplx.Abs(want))
	return want, fromSums + fromNarrowing
}

// verify compares C with the reference, at the entries that sample chooses.
func (s spec) verify(d device.Device, c device.Buffer) error {
	for _, r := range s.sample() {
		if err := s.verifyRun(d, c, r); err != nil {
			return err
		}
	}
	return nil
}

// A run is consecutive entries of C.
type run struct{ first, count int64 }

func (s spec) verifyRun(d device.Device, c device.Buffer, r run) error {
	t := dtypes[s.dtype]
	reals := make([]float64, r.count*t.parts)
	if err := device.Floats(d, reals, c, t.real, r.first*t.parts); err != nil {
		return err
	}
	for i := range r.count {
		got := complex(reals[i], 0)
		if t.isComplex() {
			got = complex(reals[2*i], reals[2*i+1])
		}
		want, tolerance := s.reference(r.first + i)
		if !(cmplx.Abs(got-want) <= tolerance) { // so that NaN fails too
			row, column, matrix := s.position(r.first + i)
			return fmt.Errorf("row %d, column %d of matrix %d is %.8g, not %.8g", row, column, matrix, got, want)
		}
	}
	return nil
}

// sampleBudget is about the most multiplications that the reference spends on a check.
const sampleBudget = 1 << 22

// sample chooses the entries of C to verify. Where the budget allows, that is all of them.
// Otherwise it is one entry of each matrix, and many of the first matrix and of the last.
func (s spec) sample() []run {
	entries := s.m * s.n
	if entries*s.k*s.batch <= sampleBudget {
		return []run{{0, entries * s.batch}}
	}
	random := rand.New(rand.NewPCG(uint64(entries), uint64(s.k)))
	var runs []run
	const mostMatrices = 1 << 16 // a larger batch has some left out
	stride := s.batch/mostMatrices + 1
	for matrix := int64(0); matrix < s.batch; matrix += stride {
		runs = append(runs, run{matrix*entries + random.Int64N(entries), 1})
	}
	runs = append(runs, s.sampleMatrix(0, random)...)
	if s.batch > 1 {
		runs = append(runs, s.sampleMatrix(s.batch-1, random)...)
	}
	return runs
}

// sampleMatrix chooses all of a small matrix. Of a large one it chooses the corners, and
// random entries: anywhere, in the last row, and in the last column.
func (s spec) sampleMatrix(matrix int64, random *rand.Rand) []run {
	entries := s.m * s.n
	first := matrix * entries
	if entries*s.k <= sampleBudget/4 {
		return []run{{first, entries}}
	}
	var runs []run
	rows := min(s.m, 16)
	for _, corner := range []int64{0, s.m - rows, entries - s.m, entries - rows} {
		runs = append(runs, run{first + corner, rows})
	}
	for range min(sampleBudget/s.k/3+1, 1024) {
		anywhere := random.Int64N(entries)
		row := anywhere % s.m
		inLastRow := anywhere - row + s.m - 1
		inLastColumn := entries - 1 - row
		runs = append(runs, run{first + anywhere, 1}, run{first + inLastRow, 1}, run{first + inLastColumn, 1})
	}
	return runs
}
