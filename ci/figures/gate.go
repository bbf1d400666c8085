//go:build linux && cgo

package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"
)

// gate checks unchanged and slowed code in turns. It records a new baseline for
// every five pairs, so that no one recording's luck decides the figures.
func gate() error {
	folder, err := os.MkdirTemp("", "figures")
	if err != nil {
		return err
	}
	defer os.RemoveAll(folder)
	quick, err := command("", 0, "run", "--rounds", "1")
	if err != nil {
		return err
	}
	var names []string // without those that this machine skips
	for _, match := range regexp.MustCompile(`(?m)^Benchmark(\S+)`).FindAllSubmatch(quick.stdout, -1) {
		names = append(names, string(match[1]))
	}
	var records, greens []float64
	var pairs, red, caught int
	var gib float64
	var longest time.Duration // of a pair, with its recording
	for ; pairs < *runs && (*within == 0 || time.Since(began)+longest*5/4 < *within); pairs++ {
		start := time.Now()
		if pairs%5 == 0 {
			o, err := command("", 0, "record", "--baselines", folder)
			if err != nil {
				return err
			}
			records = append(records, o.seconds)
		}
		for _, slowed := range []string{"", names[pairs%len(names)]} {
			o, slower, err := check(folder, slowed)
			if err != nil {
				return err
			}
			log.Printf("slowed %q: exit code %d after %.0f s, slower %q", slowed, o.code, o.seconds, slower)
			switch gib = max(gib, o.gib); {
			case slices.Contains(slower, slowed):
				caught++
			case slowed == "" && o.code != 0:
				red++
			case slowed == "":
				greens = append(greens, o.seconds)
			}
		}
		longest = max(longest, time.Since(start))
	}
	if pairs == 0 {
		return errors.New("there was no time for a check")
	}
	fmt.Printf("| What | Measured |\n| --- | --- |\n| Unchanged runs that were red | %d of %d |\n", red, pairs)
	fmt.Printf("| Runs that caught a case 1.5 times slower | %d of %d |\n", caught, pairs)
	if len(greens) > 0 {
		fmt.Printf("| A green `check` of %d cases | median %.0f s, longest %.0f s, %.2f GiB |\n", len(names), median(greens), slices.Max(greens), gib)
	}
	if len(records) > 0 {
		fmt.Printf("| `record` | longest %.0f s |\n", slices.Max(records))
	}
	return nil
}

func check(folder, slowed string) (o outcome, slower []string, err error) {
	if o, err = command(slowed, 1, "check", "--baselines", folder, "--format", "json"); err != nil {
		return o, nil, err
	}
	var report struct {
		Cases []struct{ Name, Verdict string }
	}
	err = json.Unmarshal(o.stdout, &report)
	for _, c := range report.Cases {
		if c.Verdict == "slower" {
			slower = append(slower, c.Name)
		}
	}
	return o, slower, err
}

func full() error {
	o, err := command("", 0, "run", "--suite", "full", "--rounds", "1")
	if err == nil {
		fmt.Printf("One round of %d cases, all verified, and %d skipped: %.0f s, %.2f GiB\n",
			strings.Count(string(o.stdout), " ns/op\t"), strings.Count(string(o.stdout), "--- SKIP"), o.seconds, o.gib)
	}
	return err
}
