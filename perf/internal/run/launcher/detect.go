// Package launcher runs under mpirun or srun. Rank 0 does what the user asked,
// and reaches the other ranks' machines as hosts, by messages that MPI carries.
package launcher

import (
	"fmt"
	"os"
	"strconv"
)

// variable chooses the library: auto, openmpi or mpich. none ignores the launcher.
const variable = "KERNELGATE_MPI"

// A launch is what a launcher's environment says.
type launch struct {
	rank, size int
	abis       []string // to try, in order
}

// launchers are in order of precedence: mpirun may itself start its ranks with srun.
var launchers = []struct {
	rank, size string
	abis       []string
}{
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", []string{"openmpi"}},
	{"PMI_RANK", "PMI_SIZE", []string{"mpich", "openmpi"}},
	{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", []string{"openmpi", "mpich"}},
}

// detect returns the zero launch without a launcher, or for a single rank: that
// is how a whole suite is run on one node of a cluster.
func detect() (l launch, err error) {
	chosen := os.Getenv(variable)
	if chosen == "none" {
		return l, nil
	}
	for _, known := range launchers {
		size, sizeErr := strconv.Atoi(os.Getenv(known.size))
		rank, rankErr := strconv.Atoi(os.Getenv(known.rank))
		if sizeErr != nil || rankErr != nil {
			continue
		}
		if size < 2 {
			break
		}
		l = launch{rank, size, known.abis}
		if chosen == "openmpi" || chosen == "mpich" {
			l.abis = []string{chosen}
		} else if chosen != "" && chosen != "auto" {
			err = fmt.Errorf("%s is %q: expected one of auto, openmpi, mpich, none", variable, chosen)
		}
		break
	}
	return l, err
}

// Present reports whether a launcher started this process as one of several ranks.
func Present() bool {
	l, _ := detect() // Join reports it
	return l.size > 0
}

// First reports whether this process is rank 0, or was not launched.
func First() bool {
	l, _ := detect() // Join reports it
	return l.rank == 0
}
