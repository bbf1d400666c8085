//go:build linux && cgo

package main

import (
	_ "embed"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
)

const largestRow = "/bytes=491520000"

//go:embed testdata/axpy.c
var plainAxpy string

// axpy runs ours and a plain C program in turns.
func axpy() error {
	return withPeer(plainAxpy, []string{"gcc", "-fopenmp"}, func(program string) error {
		const name = "Bandwidth/op=axpy" + largestRow
		t := table{}
		var plain []float64
		for range 21 {
			if err := t.measure("--backend", "cpu", "--case", name, "--rounds", "1"); err != nil {
				return err
			}
			rate, err := number(program)
			if err != nil {
				return err
			}
			plain = append(plain, rate)
		}
		ours := t[name]["GB/s"]
		fmt.Printf("Ours %.1f GB/s, the plain loop %.1f GB/s: %.0f%%\n", median(ours), median(plain), 100*ratio(ours, plain))
		return nil
	})
}

// deviceCopy sets axpy on a GPU beside the driver's copy.
func deviceCopy() error {
	const kernel, driver = "Bandwidth/op=axpy" + largestRow, "Bandwidth/op=d2d" + largestRow
	t := table{}
	if err := t.measure("--backend", "cuda", "--case", kernel+","+driver, "--rounds", "5"); err != nil {
		return err
	}
	ours, theirs := t[kernel]["GB/s"], t[driver]["GB/s"]
	fmt.Printf("axpy %.0f GB/s, the copy %.0f GB/s: %.0f%%\n", median(ours), median(theirs), 100*ratio(ours, theirs))
	return nil
}

// gemm sets ours beside the backend's library, in the same rounds.
func gemm() error {
	t := table{}
	if err := t.measure("--suite", "full", "--bench", "GEMM/(native|openblas|cublas)/dtype=(complex|float32|float64)", "--rounds", "5"); err != nil {
		return err
	}
	fmt.Println("| dtype | Shapes | Ours, GFLOP/s | Library, GFLOP/s | Ratio | Ours, share of roofline |\n| --- | --- | --- | --- | --- | --- |")
	for _, dtype := range []string{"complex64", "complex128", "float32", "float64"} {
		var ours, theirs, leads, roofline []float64
		for _, name := range slices.Sorted(maps.Keys(t)) {
			if !strings.Contains(name, "impl=native/dtype="+dtype+"/") {
				continue
			}
			library := t[strings.Replace(name, "native", "openblas", 1)]
			if library == nil {
				library = t[strings.Replace(name, "native", "cublas", 1)]
			}
			a, b := t[name]["GFLOP/s"], library["GFLOP/s"]
			ours, theirs, leads = append(ours, median(a)), append(theirs, median(b)), append(leads, ratio(a, b))
			roofline = append(roofline, median(t[name]["%roofline"]))
		}
		fmt.Printf("| %s | %d | %.0f to %.0f | %.0f to %.0f | %.2f | %.0f%% |\n", dtype, len(ours),
			slices.Min(ours), slices.Max(ours), slices.Min(theirs), slices.Max(theirs), geometricMean(leads), geometricMean(roofline))
	}
	return nil
}

// dslash measures each operator at L=32. One whole run of it bounds its set-up.
func dslash() error {
	const largest = "Dslash///L=32"
	t := table{}
	if err := t.measure("--suite", "full", "--bench", largest, "--rounds", strconv.Itoa(min(*runs, 15))); err != nil {
		return err
	}
	fmt.Println("| Operator | dtype | GFLOP/s | Share of roofline | Lowest and highest | Start, set-up, check and one sample |\n| --- | --- | --- | --- | --- | --- |")
	for _, dtype := range []string{"float32", "float64"} {
		for _, op := range []string{"wilson", "dwf4", "staggered", "naive"} {
			name := fmt.Sprintf("Dslash/op=%s/dtype=%s/L=32", op, dtype)
			once, err := command("", 0, "run", "--case", name, "--rounds", "1")
			if err != nil {
				return err
			}
			shares := t[name]["%roofline"]
			fmt.Printf("| %s | %s | %.0f | %.0f%% | %.0f%% to %.0f%% | %.1f s |\n", op, dtype,
				median(t[name]["GFLOP/s"]), median(shares), slices.Min(shares), slices.Max(shares), once.seconds)
		}
	}
	return nil
}

func geometricMean(values []float64) float64 {
	var sum float64
	for _, v := range values {
		sum += math.Log(v)
	}
	return math.Exp(sum / float64(len(values)))
}
