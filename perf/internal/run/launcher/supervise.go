//go:build linux && cgo

package launcher

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"sync/atomic"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// pipeVariable has a rank's end of a socket to its supervisor. The rank writes to
// it when it means to end, and finds it closed if the supervisor is killed.
const pipeVariable = "KERNELGATE_RANK_PIPE"

var farewell = func() {}

// supervise starts this program again as the rank, and returns only there. Not
// every launcher says which rank died, and each kills the others before they
// could. But it hears of a death only from the supervisor, which names it first.
func supervise(rank int) error {
	if fd, err := strconv.Atoi(os.Getenv(pipeVariable)); err == nil {
		unix.CloseOnExec(fd)
		farewell = func() { _, _ = unix.Write(fd, []byte{1}) } // without a supervisor nobody needs it
		go func() {
			if _, err := os.NewFile(uintptr(fd), "supervisor").Read(make([]byte, 1)); errors.Is(err, io.EOF) {
				mourn(rank, "killed")
			}
		}()
		return os.Unsetenv(pipeVariable)
	}
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program's file: %w", err)
	}
	// The rank inherits every descriptor as it is, because the launcher's are among them.
	pipe, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return fmt.Errorf("start rank %d: %w", rank, err)
	}
	unix.CloseOnExec(pipe[0])
	cmd := exec.Command(self)
	cmd.Args, cmd.Env = os.Args, append(os.Environ(), pipeVariable+"="+strconv.Itoa(pipe[1]))
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start rank %d: %w", rank, err)
	}
	var ordered atomic.Bool
	go func() {
		for received := range signals {
			ordered.Store(true)
			_ = cmd.Process.Signal(received) // it may have ended
		}
	}()
	_ = cmd.Wait() // the state says how
	state := cmd.ProcessState
	if n, _ := unix.Read(pipe[0], make([]byte, 1)); n == 1 && state.Exited() {
		os.Exit(state.ExitCode())
	}
	status, _ := state.Sys().(syscall.WaitStatus)
	if status.Signaled() && (ordered.Load() || status.Signal() == syscall.SIGINT) {
		os.Exit(128 + int(status.Signal()))
	}
	mourn(rank, state.String())
	return nil
}

func mourn(rank int, how string) {
	fmt.Fprintf(os.Stderr, "kernelgate: rank %d on %s died (%s)\n", rank, process.Local{}.Name(), how)
	os.Exit(1)
}
