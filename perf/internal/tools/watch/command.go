package watch

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// runCommand runs a command as if this process were not in between. It passes on the standard
// streams and signals, and returns the exit code that a shell would. An error means that the
// command could not be started.
func runCommand(command []string) (code int, err error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin = os.Stdin
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	// The signals stay caught afterwards, so that a second one cannot cut the summary short.
	signals := make(chan os.Signal, 16)
	for _, s := range forwardedSignals {
		if !signal.Ignored(s) { // one that nohup ignores stays ignored, for the command too
			signal.Notify(signals, s)
		}
	}
	err = cmd.Start()
	if errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127, err
	}
	if err != nil {
		return 126, err
	}
	go forward(signals, cmd.Process)
	_ = cmd.Wait() // ProcessState says how it ended

	// A write to a closed pipe must not end this process with another code.
	signal.Ignore(syscall.SIGPIPE)
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}

func forward(signals <-chan os.Signal, to *os.Process) {
	for s := range signals {
		if !fromTerminal(s) {
			_ = to.Signal(s) // it may have ended
		}
	}
}
