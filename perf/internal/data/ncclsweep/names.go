package ncclsweep

import (
	"slices"
	"strings"
)

// The names that the plugin knows. It reads any other as a default.
var (
	Collectives = []string{"broadcast", "reduce", "allgather", "reducescatter", "allreduce"}
	Algorithms  = []string{"tree", "ring", "collnet_direct", "collnet_chain", "nvls", "nvls_tree", "pat"}
	Protocols   = []string{"ll", "ll128", "simple"}
)

var unpunctuated = strings.NewReplacer("_", "", "-", "", " ", "")

// Canonical returns the plugin's spelling of a name such as NVLSTree or
// all_reduce, or "" if it is none of the known ones.
func Canonical(name string, known []string) string {
	if slices.Contains(known, name) {
		return name
	}
	name = unpunctuated.Replace(name)
	for _, k := range known {
		if strings.EqualFold(name, unpunctuated.Replace(k)) {
			return k
		}
	}
	return ""
}

// Runnable is false for a pair that NCCL never runs for the collective, and for
// unknown names. A pair for which it is true may still need certain hardware.
func Runnable(collective, algorithm, protocol string) bool {
	collective, protocol = Canonical(collective, Collectives), Canonical(protocol, Protocols)
	if collective == "" || protocol == "" {
		return false
	}
	allreduce, simple := collective == "allreduce", protocol == "simple"
	sharded := collective == "allgather" || collective == "reducescatter"
	switch Canonical(algorithm, Algorithms) {
	case "ring":
		return true
	case "tree":
		return allreduce
	case "nvls", "collnet_direct":
		return simple && (allreduce || sharded)
	case "nvls_tree", "collnet_chain":
		return simple && allreduce
	case "pat":
		return simple && sharded
	}
	return false
}
