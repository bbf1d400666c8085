package standin

import (
	_ "embed"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

//go:embed mpi/yield.c
var yieldSource string

// MPIs are the implementations that Mpirun knows.
var MPIs = []string{"openmpi", "mpich"}

// Mpirun returns the start of a command line for a real launcher, as Debian
// names it, and variables that keep it on loopback. The number of ranks comes
// next. Without that launcher the test is skipped.
func Mpirun(t *testing.T, implementation string) (command, env []string) {
	t.Helper()
	path, err := exec.LookPath("mpirun." + implementation)
	if err != nil {
		t.Skipf("this needs Debian's %s: %v", implementation, err)
	}
	if sanitizer == nil { // which has to be the first library
		folder, err := tree{"yield.c": yieldSource}.make(strings.Fields("gcc -O2 -shared -fPIC yield.c -o libyield.so -ldl"))
		if err != nil {
			t.Fatal(err)
		}
		env = append(env, "LD_PRELOAD="+filepath.Join(folder, "libyield.so"))
	}

	if implementation == "mpich" {
		command = []string{path, "-launcher", "fork", "-iface", "lo", "-np"}
		env = append(env, "UCX_TLS=self,sm")
		return command, env
	}
	command = []string{path, "--oversubscribe", "-np"}
	env = append(env,
		"OMPI_ALLOW_RUN_AS_ROOT=1",
		"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		"OMPI_MCA_plm=isolated",
		"OMPI_MCA_oob_tcp_if_include=lo",
		"OMPI_MCA_pml=ob1",
		"OMPI_MCA_btl=self,vader",
		"OMPI_MCA_mpi_yield_when_idle=1",
	)
	return command, env
}
