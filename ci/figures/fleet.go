//go:build linux && cgo

package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// fleet times the view of 4,096 made-up GPUs, whose lines are as long as real
// ones. Cards differ by 1% and samples by 1%, and one card is 10% slower.
func fleet() error {
	folder, err := os.MkdirTemp("", "figures")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	random := rand.New(rand.NewPCG(1, 2))
	for node := range 512 {
		if err := writeNode(folder, node, random); err != nil {
			return err
		}
	}
	syscall.Sync() // or writing them would still take a core
	o, err := command("", 1, "fleet", folder)
	if err != nil {
		return err
	}
	headline, _, _ := strings.Cut(string(o.stdout), "\n")
	fmt.Printf("%s\n%.0f s, %.2f GiB, %d lines of report\n", headline, o.seconds, o.gib, strings.Count(string(o.stdout), "\n"))
	return nil
}

func writeNode(folder string, node int, random *rand.Rand) error {
	file, err := os.Create(filepath.Join(folder, fmt.Sprintf("node%d.txt", node)))
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for gpu := range 8 {
		text := fmt.Appendf(nil, "backend: cuda\nclass: made-up\ndevice-id: GPU-%d-%d\nhost: node%[1]d\n", node, gpu)
		card := 1 + 0.01*random.NormFloat64()
		if node == 77 && gpu == 3 {
			card = 1.1
		}
		for i := range 10 * 200 {
			ns := 1e4 * float64(1+i%200) * card * (1 + 0.01*random.NormFloat64())
			text = fmt.Appendf(text, "BenchmarkGEMM/impl=native/dtype=float32/m=%d/n=256/k=64/batch=4096\t    1000\t%.6g ns/op\t%.5g GFLOP/s\t%.5g GB/s\t"+
				"71.5 %%roofline\t100000000 flops/op\t20000000 bytes/op\t0 in-cache\t0 launch-bound\t1980 sm-MHz\t2619 memory-MHz\t51 celsius\t"+
				"0 clock-events\t16 pcie-lanes\t0 other-processes\t0 new-ecc-errors\t96 gemm-registers\n", i%200, ns, 1e8/ns, 2e7/ns)
		}
		_, _ = out.Write(text) // Flush reports it
	}
	return errors.Join(out.Flush(), file.Close())
}

// telemetry measures a GPU's cases with and without it, in turns. The one that is
// bound by its launches would feel a busy driver most.
func telemetry() error {
	const names = "Bandwidth/op=launch/bytes=0,Bandwidth/op=axpy" + largestRow
	with, without := table{}, table{}
	for range 7 {
		args := []string{"--backend", "cuda", "--case", names, "--rounds", "1"}
		if err := errors.Join(with.measure(args...), without.measure(append(args, "--no-telemetry")...)); err != nil {
			return err
		}
	}
	for name := range strings.SplitSeq(names, ",") {
		if len(with[name]["sm-MHz"]) == 0 {
			return errors.New("there is no telemetry to measure")
		}
		fmt.Printf("%s: %+.2f%% with telemetry\n", name, 100*(ratio(with[name]["sec/op"], without[name]["sec/op"])-1))
	}
	return nil
}
