package doctor

import "github.com/kernelgate/kernelgate/perf/internal/data/result"

// warnings lists what in a device's configuration would mislead a measurement, each with its remedy.
func warnings(config result.Config) []string {
	var found []string
	if config.HasForeignLibcuda() {
		found = append(found, config[result.LibcudaPath]+" is not the libcuda of driver "+config[result.Driver]+
			", so an upgrade cannot get a go; take its folder out of the loader's path")
	}
	if config[result.Persistence] == "off" {
		found = append(found, "persistence mode is off, so the GPU may start anew for each worker, "+
			"and lose its power limit and clocks; start nvidia-persistenced, or run nvidia-smi -pm 1")
	}
	if config[result.CPUAffinity] == result.FarFromGPU {
		found = append(found, "this process may use no core of the GPU's NUMA node, which slows copies to and from the host; "+
			"give it the cores that nvidia-smi topo -m lists")
	}
	return found
}
