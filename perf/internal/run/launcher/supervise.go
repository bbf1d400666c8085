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

// socketVariable has the descriptor of a rank's end of a socket to its supervisor. The rank
// writes to the socket when it means to end, and finds it closed if the supervisor is killed.
const socketVariable = "KERNELGATE_RANK_PIPE"

// announceExit tells the supervisor that this rank is about to end on purpose.
var announceExit = func() {}

// supervise makes sure that a rank which dies is named. Not every launcher says which rank
// died, and each kills the other ranks before they could say it.
//
// So the process that the launcher started becomes a supervisor, and starts this program again
// as the real rank. The launcher learns of a death only when the supervisor exits, and the
// supervisor names the rank first. Unless it fails, supervise returns only in the real rank.
func supervise(rank int) error {
	socket, err := strconv.Atoi(os.Getenv(socketVariable))
	if err != nil {
		return runSupervisor(rank)
	}
	return attachToSupervisor(rank, socket)
}

// attachToSupervisor is the real rank's part.
func attachToSupervisor(rank, socket int) error {
	unix.CloseOnExec(socket)
	announceExit = func() {
		_, _ = unix.Write(socket, []byte{1}) // it fails only without a supervisor, and then nobody needs it
	}
	go func() {
		// The supervisor never writes, so this returns only if the supervisor has gone.
		_, err := os.NewFile(uintptr(socket), "supervisor").Read(make([]byte, 1))
		if errors.Is(err, io.EOF) {
			reportDeathAndExit(rank, "killed")
		}
	}()
	return os.Unsetenv(socketVariable)
}

// runSupervisor starts the real rank, and exits when that does. It returns only if it cannot start it.
func runSupervisor(rank int) error {
	self, err := os.Executable()
	if err != nil {
		return fmt.Errorf("find this program's file: %w", err)
	}
	sockets, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM|unix.SOCK_NONBLOCK, 0)
	if err != nil {
		return fmt.Errorf("start rank %d: %w", rank, err)
	}
	ours, theirs := sockets[0], sockets[1]
	unix.CloseOnExec(ours)

	// The rank must inherit every descriptor under its present number, because the launcher's
	// are among them. So its socket is passed by number too, and not in cmd.ExtraFiles.
	cmd := exec.Command(self)
	cmd.Args = os.Args
	cmd.Env = append(os.Environ(), socketVariable+"="+strconv.Itoa(theirs))
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	if err := cmd.Start(); err != nil {
		return fmt.Errorf("start rank %d: %w", rank, err)
	}
	var forwardedSignal atomic.Bool
	go func() {
		for received := range signals {
			forwardedSignal.Store(true)
			_ = cmd.Process.Signal(received) // the rank may have ended
		}
	}()
	_ = cmd.Wait() // ProcessState says how the rank ended

	state := cmd.ProcessState
	n, _ := unix.Read(ours, make([]byte, 1))
	announced := n == 1
	if announced && state.Exited() {
		os.Exit(state.ExitCode())
	}
	status, _ := state.Sys().(syscall.WaitStatus)
	if status.Signaled() && (forwardedSignal.Load() || status.Signal() == syscall.SIGINT) {
		os.Exit(128 + int(status.Signal())) // the rank was told to end, so it is not to blame
	}
	reportDeathAndExit(rank, state.String())
	return nil
}

func reportDeathAndExit(rank int, how string) {
	fmt.Fprintf(os.Stderr, "kernelgate: rank %d on %s died (%s)\n", rank, process.Local{}.Name(), how)
	os.Exit(1)
}
