package host

import (
	"os"
	"syscall"
)

// isolated gives a worker its own process group, so that Ctrl-C reaches only
// the run, and has the kernel kill it if the run dies.
func isolated() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func killGroup(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // it may have ended by itself
}
