//go:build linux && cgo

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// The model of the Training cases on a CPU.
const smallModel = "layers=8/width=256/batch=256"

// predict returns the seconds of each layout's step, by some results or else by DistIR's costs.
func predict(results []byte, args ...string) (_ map[string]float64, o outcome, err error) {
	folder, err := os.MkdirTemp("", "figures")
	if err != nil {
		return nil, o, err
	}
	defer os.RemoveAll(folder)
	profile := "distir"
	if results != nil {
		profile = filepath.Join(folder, "profile.txt")
		err = os.WriteFile(profile, results, 0o600)
	}
	if err == nil {
		o, err = command("", 0, append([]string{"plan", "--format", "json", "--profile", profile}, args...)...)
	}
	if err != nil {
		return nil, o, err
	}
	var answer struct {
		Layouts []struct {
			DP, HP, PP, Microbatches int
			Seconds                  float64
		}
	}
	err = json.Unmarshal(o.stdout, &answer)
	seconds := map[string]float64{}
	for _, l := range answer.Layouts {
		seconds[fmt.Sprintf("dp=%d/hp=%d/pp=%d/microbatches=%d", l.DP, l.HP, l.PP, l.Microbatches)] = l.Seconds
	}
	return seconds, o, err
}

// names runs a command that prints some.
func names(args ...string) ([]string, error) {
	o, err := command("", 0, args...)
	return strings.Fields(string(o.stdout)), err
}

// training predicts each step on two CPU ranks from microbenchmarks alone. The
// machine's speed drifts, so each round's steps are predicted from that round's samples.
func training() error {
	steps, err := names("list", "--backend", "cpu", "--suite", "full", "--bench", "Training////////ranks=2", "--model", smallModel)
	if err != nil {
		return err
	}
	exact, err := exactSizes(steps)
	if err != nil {
		return err
	}
	suite, err := suiteSizes()
	if err != nil {
		return err
	}
	all := slices.Concat(steps, exact, suite)
	slices.Sort(all)
	selection := strings.Join(slices.Compact(all), ",")
	t := table{}
	rounds := 0
	for start := time.Now(); rounds < *runs && time.Since(start) < 2*time.Minute; {
		more := min(*runs-rounds, 5)
		if err := t.measure("--backend", "cpu", "--threads", "1", "--rounds", fmt.Sprint(more), "--case", selection); err != nil {
			return err
		}
		rounds = len(t[steps[0]]["sec/op"])
	}
	var predicted [2]map[string][]float64
	for i, cases := range [][]string{exact, suite} {
		predicted[i], err = predictRounds(t, cases, rounds)
		if err != nil {
			return err
		}
	}
	fmt.Println("| Layout | Measured, ms | Error from its own shapes | Error from the suite's sizes |\n| --- | --- | --- | --- |")
	disturbed := 0
	for _, name := range steps {
		layout := layoutOf(name)
		measured := t[name]["sec/op"]
		disturbed += len(t[name]["%preempted"])
		fmt.Printf("| %s | %.2f | %+.1f%% | %+.1f%% |\n", layout, 1e3*median(measured),
			100*ratio(predicted[0][layout], measured)-100, 100*ratio(predicted[1][layout], measured)-100)
	}
	fmt.Printf("\n%s; medians of %d rounds; a rank lost its core in %d of the steps' %d samples\n", smallModel, rounds, disturbed, rounds*len(steps))
	return nil
}

func layoutOf(step string) string {
	layout, _, _ := strings.Cut(strings.TrimPrefix(step, "Training/"), "/layers=")
	return layout
}

// exactSizes are the cases of the steps' own shapes.
func exactSizes(steps []string) (all []string, err error) {
	for _, name := range steps {
		cases, err := names("plan", "--cases", "--model", smallModel, "--layout", layoutOf(name))
		if err != nil {
			return nil, err
		}
		all = append(all, cases...)
	}
	return all, nil
}

// suiteSizes are the full suite's cases that a profile takes, up to 16 MiB. A small
// model's costs do not rest on larger ones.
func suiteSizes() ([]string, error) {
	all, err := names("list", "--backend", "cpu", "--suite", "full", "--bench", "GEMM/native/float32|Bandwidth/axpy|Bandwidth/copy|Collective/allreduce|Collective/sendrecv")
	return slices.DeleteFunc(all, func(name string) bool {
		var size int
		_, rest, sized := strings.Cut(name, "bytes=")
		_, err := fmt.Sscanf(rest, "%d", &size)
		return sized && (err != nil || size > 16<<20)
	}), err
}

// predictRounds returns each layout's seconds, from each round of the cases.
func predictRounds(t table, cases []string, rounds int) (map[string][]float64, error) {
	predicted := map[string][]float64{}
	for round := range rounds {
		var profile []byte
		for _, name := range cases {
			profile = fmt.Appendf(profile, "Benchmark%s 1 %g ns/op\n", name, 1e9*t[name]["sec/op"][round])
		}
		layouts, _, err := predict(profile, "--devices", "2", "--model", smallModel)
		if err != nil {
			return nil, err
		}
		for layout, seconds := range layouts {
			predicted[layout] = append(predicted[layout], seconds)
		}
	}
	return predicted, nil
}

// planning times the search of 4,096 devices, with DistIR's costs and with made-up
// results from nodes of 8, for the published model and for one with many divisors.
func planning() error {
	var text bytes.Buffer
	for n := 256; n <= 8192; n *= 2 {
		fmt.Fprintf(&text, "BenchmarkGEMM/impl=cublas/dtype=float32/m=%d/n=%[1]d/k=%[1]d/batch=1 1 %d ns/op\n", n, 5000+n*n*n/25000)
	}
	for size := 1 << 10; size <= 1<<30; size *= 2 {
		fmt.Fprintf(&text, "BenchmarkBandwidth/op=axpy/bytes=%d 1 %d ns/op\n", 3*size, 2000+size/1000)
		for _, nodes := range []int{1, 2, 16} {
			for _, op := range []string{"allreduce", "sendrecv"} {
				fmt.Fprintf(&text, "BenchmarkCollective/op=%s/bytes=%d/ranks=%d/nodes=%d 1 %d ns/op\n", op, size, 8*nodes, nodes, 20000+size*min(nodes, 2)/250)
			}
		}
	}
	profiles := map[string][]byte{"distir": nil, "made-up results": text.Bytes()}
	fmt.Println("| Profile | Model | Layouts | Seconds |\n| --- | --- | --- | --- |")
	for _, name := range slices.Sorted(maps.Keys(profiles)) {
		for _, model := range []string{"layers=64/width=8192/batch=8192", "layers=120/width=15360/batch=30720"} {
			layouts, o, err := predict(profiles[name], "--devices", "4096", "--model", model)
			if err != nil {
				return err
			}
			fmt.Printf("| %s | %s | %d | %.2f |\n", name, model, len(layouts), o.seconds)
		}
	}
	return nil
}
