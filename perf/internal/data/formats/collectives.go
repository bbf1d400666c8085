package formats

import (
	"fmt"
	"math"
	"path"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
)

var (
	reducingCollectives = []string{"allreduce", "reduce", "reducescatter"}
	// To these, the type of the elements makes no difference.
	copyingCollectives = []string{"broadcast", "allgather", "alltoall", "sendrecv", "gather", "scatter", "hypercube", "alltoallv"}
	// collectives are those that nccl-tests has a program for.
	collectives = slices.Concat(reducingCollectives, copyingCollectives)
)

// canonicalName is our spelling of a known name. It makes any other name fit for a case's.
func canonicalName(name string, known []string) string {
	if canonical := ncclsweep.Canonical(name, known); canonical != "" {
		return canonical
	}
	return fieldValue(strings.ToLower(name))
}

// collectiveOf makes allreduce of ./build/all_reduce_perf.
func collectiveOf(program string) string {
	name, _, _ := strings.Cut(path.Base(program), "_perf")
	return canonicalName(name, collectives)
}

// ParseCollective takes a collective's name, or that of its program.
func ParseCollective(name string) (string, error) {
	collective := collectiveOf(name)
	if !slices.Contains(collectives, collective) {
		return "", fmt.Errorf("%q is not one of %s", name, strings.Join(collectives, ", "))
	}
	return collective, nil
}

// busFactor is busbw over algbw, as nccl-tests defines them. algbw is the size over the
// time. busbw scales that to what each rank's link has to carry.
func busFactor(collective string, ranks int) float64 {
	switch collective {
	case "allreduce":
		return allreduceFactor(ranks)
	case "reduce", "broadcast", "sendrecv", "hypercube":
		return 1
	}
	return allreduceFactor(ranks) / 2
}

func allreduceFactor(ranks int) float64 { return 2 * float64(ranks-1) / float64(ranks) }

// contradictsFactor reports whether two bandwidths, printed to 0.01, rule a bus factor out.
func contradictsFactor(algbw, busbw, factor float64) bool {
	return math.Abs(busbw-factor*algbw) > 0.03+0.02*busbw
}
