// Package machine reads facts about a Linux host.
package machine

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// CPUName is the processor's model as go test prints it, or empty if unknown.
func CPUName() string {
	name, _ := field("/proc/cpuinfo", "model name")
	return name
}

// CPUModel is CPUName, or on Arm the maker's and the core's numbers.
func CPUModel() string {
	if name := CPUName(); name != "" {
		return name
	}
	maker, _ := field("/proc/cpuinfo", "CPU implementer")
	part, _ := field("/proc/cpuinfo", "CPU part")
	return strings.Join(strings.Fields(runtime.GOARCH+" "+maker+" "+part), " ")
}

// CPUFamilyAndModel identifies an x86 processor's design, as in "AuthenticAMD family 25
// model 17". Elsewhere it is empty, and CPUModel has the numbers.
func CPUFamilyAndModel() string { return familyAndModel("/proc/cpuinfo") }

func familyAndModel(cpuinfo string) string {
	vendor, _ := field(cpuinfo, "vendor_id")
	family, _ := field(cpuinfo, "cpu family")
	model, _ := field(cpuinfo, "model")
	if family == "" || model == "" {
		return ""
	}
	return fmt.Sprintf("%s family %s model %s", vendor, family, model)
}

// Name is the host's, unless KERNELGATE_HOST gives another. In a container only
// that can name the node.
func Name() string {
	name, _ := os.Hostname()
	return cmp.Or(strings.TrimSpace(os.Getenv("KERNELGATE_HOST")), name, "unknown")
}

// Kernel is Linux's release, or empty if unknown.
func Kernel() string { return content("/proc/sys/kernel", "osrelease") }

// Cache is the size in bytes of all last-level caches together.
func Cache() int64 {
	folders, _ := filepath.Glob("/sys/devices/system/cpu/cpu[0-9]*/cache/index[0-9]*")
	levels := map[string]map[string]int64{} // level, then the cores that share it
	top := ""
	for _, folder := range folders {
		level := content(folder, "level")
		kib, err := strconv.ParseInt(strings.TrimSuffix(content(folder, "size"), "K"), 10, 64)
		if err != nil || content(folder, "type") == "Instruction" {
			continue
		}
		if levels[level] == nil {
			levels[level] = map[string]int64{}
		}
		levels[level][content(folder, "shared_cpu_list")] = kib << 10
		top = max(top, level)
	}
	var total int64
	for _, size := range levels[top] {
		total += size
	}
	if total == 0 {
		return 32 << 20 // some sandboxes hide the caches; this is a common size
	}
	return total
}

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
	return min(free, max(ownGroups.room(), spare)-spare), nil
}

// Cores is the number of threads that can be busy all the time: one for each
// allowed core, or fewer within a container's quota. It is at least 1.
func Cores() int { return max(int(min(float64(runtime.GOMAXPROCS(0)), ownGroups.cores())), 1) }

func content(folder, name string) string {
	data, _ := os.ReadFile(filepath.Join(folder, name))
	return strings.TrimSpace(string(data))
}

func field(path, key string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	for line := range strings.Lines(string(data)) {
		if k, v, ok := strings.Cut(line, ":"); ok && strings.TrimSpace(k) == key {
			return strings.TrimSpace(v), nil
		}
	}
	return "", errors.New(path + " has no " + key)
}

func kibField(path, key string) (int64, error) {
	text, err := field(path, key)
	if err != nil {
		return 0, err
	}
	kib, err := strconv.ParseInt(strings.TrimSuffix(text, " kB"), 10, 64)
	return kib << 10, err
}
