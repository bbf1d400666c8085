// Package launcher lets a run work under mpirun or srun, which start this program once for each rank.
//
// Rank 0 is the coordinator: it does what the user asked. Every other rank is an agent, which
// starts workers and takes locks on its own machine when rank 0 asks. To the rest of the program
// each rank is just a process.Host. The requests and their answers travel as MPI messages.
package launcher

import (
	"fmt"
	"os"
	"strconv"
)

// mpiVariable chooses the MPI library: auto, openmpi or mpich. The value none ignores the launcher.
const mpiVariable = "KERNELGATE_MPI"

// A launch is what a launcher's environment says of this process.
type launch struct {
	rank, size int
	abis       []string // the MPI libraries to try, in order
}

// launchers are in order of precedence, because mpirun may itself start its ranks with srun.
var launchers = []struct {
	rankVariable, sizeVariable string
	abis                       []string
}{
	{"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", []string{"openmpi"}},
	{"PMI_RANK", "PMI_SIZE", []string{"mpich", "openmpi"}},
	{"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", []string{"openmpi", "mpich"}},
}

// detect returns the zero launch if there is no launcher. It does so for a launch of a single
// rank too, since that is how a whole suite is run on one node of a cluster. Its rank and size
// are valid even with an error.
func detect() (launch, error) {
	chosen := os.Getenv(mpiVariable)
	l := readEnvironment()
	if chosen == "none" || l.size < 2 {
		return launch{}, nil
	}
	switch chosen {
	case "", "auto":
	case "openmpi", "mpich":
		l.abis = []string{chosen}
	default:
		return l, fmt.Errorf("%s is %q: expected one of auto, openmpi, mpich, none", mpiVariable, chosen)
	}
	return l, nil
}

// readEnvironment reads the variables of the first launcher that has set them.
func readEnvironment() launch {
	for _, known := range launchers {
		size, sizeErr := strconv.Atoi(os.Getenv(known.sizeVariable))
		rank, rankErr := strconv.Atoi(os.Getenv(known.rankVariable))
		if sizeErr == nil && rankErr == nil {
			return launch{rank: rank, size: size, abis: known.abis}
		}
	}
	return launch{}
}

// Present reports whether a launcher started this process as one of several ranks.
func Present() bool {
	l, _ := detect() // Join reports the error
	return l.size > 0
}

// First reports whether this process is rank 0, or was not launched.
func First() bool {
	l, _ := detect() // Join reports the error
	return l.rank == 0
}
