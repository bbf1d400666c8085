package process

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

// workerAttributes gives a worker its own process group, so that Ctrl-C reaches only
// the run, and has the kernel kill it if the run dies.
func workerAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}

func killGroup(p *os.Process) {
	_ = syscall.Kill(-p.Pid, syscall.SIGKILL) // it may have ended by itself
}

// scheduleAsBatch gives the calling thread the policy SCHED_BATCH, which its children inherit.
// It leaves alone a policy that the user has chosen. It ignores errors, since a worker also
// runs without the policy.
func scheduleAsBatch() (restore func()) {
	original, err := unix.SchedGetAttr(0, 0)
	if err != nil || original.Policy != unix.SCHED_NORMAL {
		return func() {}
	}
	setPolicy := func(policy uint32) {
		_ = unix.SchedSetAttr(0, &unix.SchedAttr{Policy: policy, Nice: original.Nice}, 0)
	}
	setPolicy(unix.SCHED_BATCH)
	return func() { setPolicy(unix.SCHED_NORMAL) }
}
