package standin

import (
	"os/exec"
	"testing"
)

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
	if implementation == "mpich" {
		command = []string{path, "-launcher", "fork", "-iface", "lo", "-np"}
		env = []string{"UCX_TLS=self,sm"}
		return command, env
	}
	command = []string{path, "--oversubscribe", "-np"}
	env = []string{
		"OMPI_ALLOW_RUN_AS_ROOT=1",
		"OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1",
		"OMPI_MCA_plm=isolated",
		"OMPI_MCA_oob_tcp_if_include=lo",
		"OMPI_MCA_pml=ob1",
		"OMPI_MCA_btl=self,vader",
	}
	return command, env
}
