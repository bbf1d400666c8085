package envvar

import (
	"os"
	"strings"
)

// cudaSettings are the variables that change how the driver or cuBLAS does its work, in
// alphabetical order. Those that only choose a GPU or a folder are not among them.
var cudaSettings = strings.Fields(`
	CUBLAS_WORKSPACE_CONFIG CUDA_AUTO_BOOST CUDA_BINARY_LOADER_THREAD_COUNT CUDA_CACHE_DISABLE CUDA_CACHE_MAXSIZE
	CUDA_DEVICE_MAX_CONNECTIONS CUDA_DEVICE_MAX_COPY_CONNECTIONS CUDA_DISABLE_JIT CUDA_DISABLE_PERF_BOOST CUDA_DISABLE_PTX_JIT
	CUDA_FORCE_JIT CUDA_FORCE_PRELOAD_LIBRARIES CUDA_FORCE_PTX_JIT CUDA_GRAPHS_USE_NODE_PRIORITY CUDA_LAUNCH_BLOCKING
	CUDA_MANAGED_FORCE_DEVICE_ALLOC CUDA_MODULE_DATA_LOADING CUDA_MODULE_LOADING CUDA_MPS_ACTIVE_THREAD_PERCENTAGE
	CUDA_SCALE_LAUNCH_QUEUES NVIDIA_TF32_OVERRIDE`)

// CUDASettings lists the variables of this process that can change a GPU's times, each as
// Record returns it.
func CUDASettings() []string {
	var recorded []string
	for _, name := range cudaSettings {
		if value, isSet := os.LookupEnv(name); isSet {
			recorded = append(recorded, Record(name+"="+value))
		}
	}
	return recorded
}
