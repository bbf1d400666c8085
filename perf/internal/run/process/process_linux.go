package process

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// isolated gives a worker its own process group, so that Ctrl-C reaches only
// the run, and has the kernel kill it if the run dies.
func isolated() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func killGroup(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // it may have ended by itself
}

// scheduleAsBatch changes the calling thread's policy, which its children inherit,
// unless the user has chosen one. A worker can do without it.
func scheduleAsBatch() (restore func()) {
	was, err := unix.SchedGetAttr(0, 0)
	if err != nil || was.Policy != unix.SCHED_NORMAL {
		return func() {}
	}
	set := func(policy uint32) { _ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: policy, Nice: was.Nice}, 0) }
	set(unix.SCHED_BATCH)
	return func() { set(unix.SCHED_NORMAL) }
}
