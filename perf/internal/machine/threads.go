package machine

import (
	"bytes"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// KeepsAThreadBusy reports whether this process, which should be idle, goes on running
// a thread besides the caller's. It returns once so many looks in a row have found none;
// several find a thread that naps. Thread pools spin for up to 200 ms after their last
// task, so it waits well beyond that.
func KeepsAThreadBusy(looks int) bool {
	const (
		wait  = 600 * time.Millisecond
		pause = 2 * time.Millisecond
		// On a busy machine idle threads queue for a core too, but they use next to none.
		leastTicks = 10
	)
	began := time.Now()
	_, ticksBefore := threads()
	idle := 0
	backOff := pause / 4 // so that the looking itself takes few ticks
	for {
		running, ticks := threads()
		idle++
		if running > 1 {
			idle = 0
			time.Sleep(backOff)
			backOff = min(2*backOff, 20*pause)
		}
		if idle >= looks {
			return false
		}
		if time.Since(began) > wait {
			return ticks-ticksBefore >= leastTicks
		}
		time.Sleep(pause)
	}
}

// threads returns how many of this process's threads are running or ready to, and the
// hundredths of a second that all have run for.
func threads() (running, ticks int) {
	paths, _ := filepath.Glob("/proc/self/task/*/stat")
	for _, path := range paths {
		stat, _ := os.ReadFile(path) // the thread may have ended
		// The fields follow the thread's name, which is in brackets and may have spaces.
		fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
		const state, userTicks, systemTicks = 0, 11, 12
		if len(fields) <= systemTicks {
			continue
		}
		if string(fields[state]) == "R" {
			running++
		}
		for _, field := range fields[userTicks : systemTicks+1] {
			n, _ := strconv.Atoi(string(field))
			ticks += n
		}
	}
	return running, ticks
}
