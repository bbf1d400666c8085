package machine

import (
	"math"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// cgroups reads a process's control groups, of version 1 or 2, from their usual place.
// Go's runtime and memlimit give one limit each, but neither a quota of cores that
// is set further up, nor what other processes take of the memory.
type cgroups struct {
	membership string // the file that lists the process's groups
	root       string // where the groups are mounted
}

var ownGroups = cgroups{membership: "/proc/self/cgroup", root: "/sys/fs/cgroup"}

// folders lists a controller's group and those above it. Some are absent in a
// container, which has its own group mounted as the root.
func (c cgroups) folders(controller string) (folders []string) {
	text, _ := os.ReadFile(c.membership) // without it there are no limits
	for line := range strings.Lines(string(text)) {
		// A line is "id:controllers:group". In version 2 the list of controllers is empty.
		fields := strings.SplitN(strings.TrimSuffix(line, "\n"), ":", 3)
		if len(fields) < 3 {
			continue
		}
		controllers := fields[1]
		var mount string
		switch {
		case controllers == "":
			mount = c.root
		case slices.Contains(strings.Split(controllers, ","), controller):
			mount = filepath.Join(c.root, controller)
		default:
			continue
		}
		for group := path.Clean("/" + fields[2]); group != "/"; group = path.Dir(group) {
			folders = append(folders, filepath.Join(mount, group))
		}
		folders = append(folders, mount)
	}
	return folders
}

// cores is the tightest quota of processor time, or +Inf.
func (c cgroups) cores() float64 {
	least := math.Inf(1)
	for _, folder := range c.folders("cpu") {
		quota, period, ok := strings.Cut(content(folder, "cpu.max"), " ")
		if !ok { // version 1
			quota = content(folder, "cpu.cfs_quota_us")
			period = content(folder, "cpu.cfs_period_us")
		}
		if number(quota) > 0 && number(period) > 0 {
			least = min(least, float64(number(quota))/float64(number(period)))
		}
	}
	return least
}

// memoryLimits names the files of each kind of limit on memory.
var memoryLimits = []struct{ limit, usage, statPrefix string }{
	{"memory.max", "memory.current", ""},
	{"memory.high", "memory.current", ""},                        // above it a process crawls
	{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}, // version 1
}

// room is the least memory that any group has left, counting cached files as free.
func (c cgroups) room() int64 {
	const unlimited = 1 << 62 // version 1 spells it as a number
	least := int64(math.MaxInt64)
	for _, folder := range c.folders("memory") {
		for _, files := range memoryLimits {
			limit := number(content(folder, files.limit))
			if limit <= 0 || limit >= unlimited {
				continue
			}
			used := number(content(folder, files.usage)) - reclaimable(folder, files.statPrefix)
			least = min(least, limit-max(used, 0))
		}
	}
	return least
}

// reclaimable is the part of a group's memory that Linux frees when it needs to.
func reclaimable(folder, statPrefix string) int64 {
	var bytes int64
	for line := range strings.Lines(content(folder, "memory.stat")) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch key {
		case statPrefix + "active_file", statPrefix + "inactive_file", "slab_reclaimable":
			bytes += number(value)
		}
	}
	return bytes
}

// number is 0 for "max", and for what could not be read.
func number(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 64)
	return n
}
