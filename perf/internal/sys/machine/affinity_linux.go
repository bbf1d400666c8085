package machine

import (
	"errors"
	"fmt"
	"os"
	"strconv"

	"golang.org/x/sys/unix"
)

// AllowedCores returns those of the cores that the calling thread may run on.
func AllowedCores(cores []int) []int {
	var allowed unix.CPUSet
	_ = unix.SchedGetaffinity(0, &allowed) // after an error the set is empty
	var found []int
	for _, core := range cores {
		if allowed.IsSet(core) {
			found = append(found, core)
		}
	}
	return found
}

// Bind keeps this process to some cores. Linux binds only single threads, and a goroutine may
// run on any, so Bind goes through them all. Later threads inherit the binding.
func Bind(cores []int) error {
	var set unix.CPUSet
	for _, core := range cores {
		set.Set(core)
	}
	bound := map[string]bool{}
	for { // a thread that is not yet bound may start another meanwhile
		threads, err := os.ReadDir("/proc/self/task")
		if err != nil {
			return fmt.Errorf("list this process's threads: %w", err)
		}
		known := len(bound)
		for _, thread := range threads {
			if bound[thread.Name()] {
				continue
			}
			bound[thread.Name()] = true
			id, _ := strconv.Atoi(thread.Name()) // the folder holds only numbers
			err := unix.SchedSetaffinity(id, &set)
			if err != nil && !errors.Is(err, unix.ESRCH) { // the thread may have ended
				return fmt.Errorf("bind a thread to cores: %w", err)
			}
		}
		if len(bound) == known {
			return nil
		}
	}
}
