//go:build linux && cgo

package main

import (
	"errors"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"
	"time"
)

const smallSlowdown = 0.1

// abFigures count what the runs of ab found.
type abFigures struct {
	tried      int // unchanged runs, and as many slowed ones
	red        int
	caught     int
	unaffected int       // other cases that a slowed run called slower
	seconds    []float64 // of each run
	changes    []float64 // of each slowed case
	gib        float64
}

// ab runs unchanged and slowed code in turns. The cases take theirs in a random order.
func ab() error {
	names, err := quickCases()
	if err != nil {
		return err
	}
	rand.Shuffle(len(names), func(a, b int) { names[a], names[b] = names[b], names[a] })
	var f abFigures
	for f.tried < *runs && f.hasTime() {
		if err := f.try(names[f.tried%len(names)]); err != nil {
			return err
		}
	}
	if f.tried == 0 {
		return errors.New("there was no run")
	}
	fmt.Printf("| What | Measured |\n| --- | --- |\n| Unchanged runs that were red | %d of %d |\n", f.red, f.tried)
	fmt.Printf("| Runs that caught a case 10%% slower | %d of %d, seen as %+.1f%% to %+.1f%%; %d other cases were called slower |\n",
		f.caught, f.tried, 100*slices.Min(f.changes), 100*slices.Max(f.changes), f.unaffected)
	fmt.Printf("| A run of %d cases | median %.0f s, longest %.0f s, %.2f GiB |\n", len(names), median(f.seconds), slices.Max(f.seconds), f.gib)
	return nil
}

// hasTime reports whether two more runs fit into -within.
func (f *abFigures) hasTime() bool {
	return *within == 0 || f.tried == 0 || time.Since(began).Seconds()+2*median(f.seconds) < within.Seconds()
}

// try runs unchanged code, and then code in which the named case is slowed.
func (f *abFigures) try(name string) error {
	f.tried++
	slower, err := f.run("")
	if err != nil {
		return err
	}
	if len(slower) > 0 {
		f.red++
	}
	slower, err = f.run(name)
	for _, other := range slower {
		if other == name {
			f.caught++
		} else {
			f.unaffected++
		}
	}
	return err
}

// run returns the cases that one run of ab called slower or failed.
func (f *abFigures) run(name string) ([]string, error) {
	// The old side reads the clock as often as the new one does.
	o, cases, err := judge("", "ab", "--backend", "cpu",
		"--old-env", commandVariable+"="+slowed(name, 0), "--new-env", commandVariable+"="+slowed(name, smallSlowdown))
	for _, c := range cases {
		if c.Name == name {
			f.changes = append(f.changes, c.Change)
		}
	}
	f.seconds = append(f.seconds, o.seconds)
	f.gib = max(f.gib, o.gib)
	log.Printf("slowed %q: exit code %d after %.0f s, slower %q, noisy %q",
		name, o.code, o.seconds, named(cases, "slower"), named(cases, "noisy"))
	return append(named(cases, "slower"), named(cases, "failed")...), err
}
