package machine

import (
	"fmt"
	"math"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Available is the memory that this process can still take, in bytes: what the
// host has free, or what is left of a container's limit if that is less.
func Available() (int64, error) {
	free, err := kibField("/proc/meminfo", "MemAvailable")
	if err != nil {
		return 0, fmt.Errorf("read free memory: %w", err)
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit < math.MaxInt64 {
		used, _ := kibField("/proc/self/status", "VmRSS")
		const parent = 128 << 20 // the process that started this one shares the limit
		free = min(free, max(int64(limit)-used-parent, 0))
	}
	const spare = 64 << 20 // for the worker's own heap, stacks and page tables
	inGroups := max(ownGroups.room(), spare) - spare
	return min(free, inGroups), nil
}
