//go:build linux && cgo

package sensors

import (
	"slices"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
)

// processes counts those that use the GPU. NVML has one list for CUDA programs, one for graphics
// programs, and one for the clients of MPS, NVIDIA's service for sharing a GPU. A process may be
// on several.
func (s sensor) processes() (float64, error) {
	compute, err := s.processIDs("nvmlDeviceGetComputeRunningProcesses", s.instance.GetComputeRunningProcesses)
	if err != nil {
		return 0, err
	}
	// Not every GPU has these two lists, and the first is still worth having without them.
	graphics, _ := s.processIDs("nvmlDeviceGetGraphicsRunningProcesses", s.instance.GetGraphicsRunningProcesses)
	clients, _ := s.processIDs("nvmlDeviceGetMPSComputeRunningProcesses", s.instance.GetMPSComputeRunningProcesses)

	all := slices.Concat(compute, graphics, clients)
	slices.Sort(all)
	count := len(slices.Compact(all))
	isNoClient := func(id uint32) bool { return !slices.Contains(clients, id) }
	if len(clients) > 0 && slices.ContainsFunc(compute, isNoClient) {
		count-- // the server of MPS is on the first list, and does only its clients' work
	}
	// No process is on one list twice, even where a container hides the ids that tell them apart.
	return float64(max(count, len(compute), len(graphics), len(clients))), nil
}

// processIDs reads one list, with whichever version of its function the driver has.
func (s sensor) processIDs(symbol string, read func() ([]nvml.ProcessInfo, nvml.Return)) ([]uint32, error) {
	list, err := call(s.library, symbol+"_v3 "+symbol+"_v2 "+symbol, read)
	var ids []uint32
	for _, process := range list {
		ids = append(ids, process.Pid)
	}
	return ids, err
}
