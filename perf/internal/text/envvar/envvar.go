// Package envvar decides which environment variables may be shown. Reports are posted
// and baselines are committed, so any value that is not known to be a setting is taken
// for a secret.
package envvar

import (
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// settings are the variables whose values are known to be no secret.
var settings = strings.Fields(`
	KERNELGATE_ISA KERNELGATE_THREADS KERNELGATE_LIBRARY_PATH LD_LIBRARY_PATH LD_PRELOAD
	GODEBUG GOGC GOMAXPROCS GOMEMLIMIT GLIBC_TUNABLES OMP_PLACES OMP_PROC_BIND OMP_WAIT_POLICY OPENBLAS_CORETYPE
	CUDA_VISIBLE_DEVICES CUDA_DEVICE_ORDER CUDA_MODULE_LOADING CUDA_MODULE_DATA_LOADING CUDA_SCALE_LAUNCH_QUEUES CUBLAS_WORKSPACE_CONFIG
	NCCL_ALGO NCCL_PROTO NCCL_DEBUG NCCL_DEBUG_SUBSYS NCCL_LAUNCH_MODE NCCL_CTA_POLICY NCCL_THREAD_THRESHOLDS
	NCCL_NET NCCL_NET_PLUGIN NCCL_NET_GDR_LEVEL NCCL_NET_MERGE_LEVEL NCCL_P2P_LEVEL NCCL_IB_HCA NCCL_IB_ADDR_FAMILY
	NCCL_SOCKET_IFNAME NCCL_SOCKET_FAMILY NCCL_TOPO_FILE NCCL_GRAPH_FILE NCCL_TUNER_PLUGIN NCCL_TUNER_CONFIG_FILE NCCL_VERSION`)

var (
	// numericSetting matches the hundreds of further settings of these libraries, which are numbers.
	numericSetting = regexp.MustCompile(`^(NCCL|CUDA|CUBLAS|NVIDIA|OMP|OPENBLAS)_\w+=-?\d{0,10}$`)
	// credential matches the names under which even a number may be a secret.
	credential = regexp.MustCompile(`KEY|TOKEN|SECRET|PASS|AUTH|MAGIC|_PIN=`)
)

// IsSetting reports whether a NAME=value may be shown whole.
func IsSetting(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	if slices.Contains(settings, name) {
		return true
	}
	return numericSetting.MatchString(variable) && !credential.MatchString(variable)
}

// Show returns a NAME=value for a report, without the value unless it is a setting.
func Show(variable string) string {
	if IsSetting(variable) {
		return variable
	}
	name, _, _ := strings.Cut(variable, "=")
	return name + "=(hidden)"
}

// alreadyHidden matches what Record returns for a hidden value.
var alreadyHidden = regexp.MustCompile(`^[^=]*=\(hidden:[0-9a-f]{4}\)$`)

// Record returns a NAME=value for a baseline. In place of a value that is no setting it
// has 16 bits of a digest: enough to notice a change, and too few to confirm a guess.
func Record(variable string) string {
	if IsSetting(variable) || alreadyHidden.MatchString(variable) {
		return variable
	}
	name, value, _ := strings.Cut(variable, "=")
	return fmt.Sprintf("%s=(hidden:%.2x)", name, sha256.Sum256([]byte(value)))
}

// NCCLKey is the configuration line that lists NCCL's variables.
const NCCLKey = "nccl-settings"

// Redact returns a stored configuration line as it may be shown. A stored list of NCCL's variables
// may hold every value in clear, so each variable goes through Record. Other lines do not change.
func Redact(key, line string) string {
	const prefix = "NCCL_"
	rest, isList := strings.CutPrefix(line, prefix)
	if key != NCCLKey || !isList {
		return line
	}
	var recorded []string
	for variable := range strings.SplitSeq(rest, " "+prefix) {
		recorded = append(recorded, Record(prefix+variable))
	}
	return strings.Join(recorded, " ")
}
