//go:build linux && cgo

package main

import (
	_ "embed"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const twoRanks = "/ranks=2/nodes=1"

//go:embed testdata/allreduce.c
var plainAllreduce string

// allreduce runs ours and Open MPI's in turns, on two ranks of this machine.
func allreduce() error {
	return withPeer(plainAllreduce, []string{"mpicc.openmpi"}, func(program string) error {
		fmt.Println("| MiB | Ours, GB/s | Open MPI, GB/s | Ratio | Lowest round |\n| --- | --- | --- | --- | --- |")
		for _, bytes := range []int{1 << 20, 4 << 20, 16 << 20, 128 << 20, 1 << 30} {
			name := "Collective/op=allreduce/bytes=" + strconv.Itoa(bytes) + twoRanks
			ours, theirs, err := inTurns(min(9, 3<<30/bytes), name, "busbw-GB/s", func() (float64, error) {
				nanoseconds, err := number("mpirun.openmpi", "--allow-run-as-root", "--mca", "oob_tcp_if_include", "lo",
					"--mca", "pml", "ob1", "--mca", "btl", "self,vader", "-np", "2", program, strconv.Itoa(bytes))
				return float64(bytes) / nanoseconds, err
			})
			if err != nil {
				return err
			}
			fmt.Printf("| %d | %.1f | %.1f | %.1f | %.1f |\n", bytes>>20, median(ours), median(theirs), ratio(ours, theirs), slices.Min(ratios(ours, theirs)))
		}
		return nil
	})
}

// adam measures the kernels past any cache.
func adam() error {
	t := table{}
	if err := t.measure("--suite", "full", "--bench", "Optimizer//local//n=67108864", "--rounds", strconv.Itoa(min(*runs, 15))); err != nil {
		return err
	}
	fmt.Println("| Optimizer | dtype | GB/s | Share of measured bandwidth | Lowest and highest round |\n| --- | --- | --- | --- | --- |")
	for _, op := range []string{"adam", "lamb"} {
		for _, dtype := range []string{"float32", "mixed"} {
			values := t[fmt.Sprintf("Optimizer/op=%s/schedule=local/dtype=%s/n=67108864/ranks=1/nodes=1", op, dtype)]
			fmt.Printf("| %s | %s | %.0f | %s |\n", op, dtype, median(values["GB/s"]), rooflineCells(values["%roofline"]))
		}
	}
	return nil
}

// schedules sets Adam's beside the first of them, on two CPU ranks.
func schedules() error {
	all := []string{"baseline", "allreduce", "sharded", "fused"}
	var names []string
	for _, schedule := range all {
		names = append(names, "Optimizer/op=adam/schedule="+schedule+"/dtype=float32/n=16777216"+twoRanks)
	}
	t := table{}
	if err := t.measure("--backend", "cpu", "--case", strings.Join(names, ","), "--rounds", "15"); err != nil {
		return err
	}
	fmt.Println("| Schedule | ms a step | Bus GB/s | Times as fast as baseline | Lowest round |\n| --- | --- | --- | --- | --- |")
	for i, name := range names {
		rates := t[name]["busbw-GB/s"]
		first := t[names[0]]["busbw-GB/s"]
		fmt.Printf("| %s | %.1f | %.2f | %.2f | %.2f |\n", all[i], 1e3*median(t[name]["sec/op"]), median(rates), ratio(rates, first), slices.Min(ratios(rates, first)))
	}
	return nil
}
