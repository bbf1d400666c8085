package machine

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// KeepsAThreadBusy reports whether this process, which should be idle, goes on running
// a thread besides the caller's. It returns false once so many polls in a row have found none.
// It takes several polls to find a thread that sleeps now and then. Thread pools spin for up to
// 200 ms after their last task, so it waits well beyond that before it returns true.
func KeepsAThreadBusy(polls int) bool {
	const (
		timeout = 600 * time.Millisecond
		pause   = 2 * time.Millisecond
		// On a busy machine idle threads queue for a core too, but they use next to no time.
		leastUsed = 100 * time.Millisecond
	)
	began := time.Now()
	usedBefore := processTime()
	idlePolls := 0
	backOff := pause // so that the polling itself uses little time
	for {
		if anotherThreadWorks(backOff) {
			idlePolls = 0
			backOff = min(2*backOff, 20*pause)
		} else {
			idlePolls++
		}
		if idlePolls >= polls {
			return false
		}
		if time.Since(began) > timeout {
			return processTime()-usedBefore >= leastUsed
		}
		time.Sleep(pause)
	}
}

// anotherThreadWorks watches for the given time, if any other thread is ready to run.
// Go's own threads often are, on a busy machine, but they sleep again as soon as they get a core.
func anotherThreadWorks(watch time.Duration) bool {
	before := runnableThreads()
	if len(before) <= 1 {
		return false
	}
	usedBefore := processTime()
	time.Sleep(watch)
	if processTime()-usedBefore > watch/4 {
		return true
	}
	for thread, sleeps := range runnableThreads() {
		if before[thread] == sleeps { // it has wanted a core all along
			return true
		}
	}
	return false
}

// runnableThreads has this process's threads that are running or ready to, each with
// the number of times that it has slept, as Linux prints it.
func runnableThreads() map[string]string {
	threads := map[string]string{}
	paths, _ := filepath.Glob("/proc/self/task/*/status")
	for _, path := range paths {
		content, _ := os.ReadFile(path) // the thread may have ended
		status := string(content)
		if strings.Contains(status, "\nState:\tR") {
			_, rest, _ := strings.Cut(status, "\nvoluntary_ctxt_switches:")
			threads[path], _, _ = strings.Cut(rest, "\n")
		}
	}
	return threads
}

// processTime is the time for which this process's threads have run.
func processTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
