package machine

import (
	"fmt"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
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

// Cache is the size in bytes of all last-level caches together.
func Cache() int64 {
	folders, _ := filepath.Glob("/sys/devices/system/cpu/cpu[0-9]*/cache/index[0-9]*")
	// Every core lists the caches that it shares, so a cache is identified by the list of its cores.
	levels := map[string]map[string]int64{} // sizes by level, then by that list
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

// Cores is the number of threads that can be busy all the time: one for each
// allowed core, or fewer within a container's quota. It is at least 1.
func Cores() int {
	allowed := float64(runtime.GOMAXPROCS(0))
	cores := int(min(allowed, ownGroups.cores()))
	return max(cores, 1)
}
