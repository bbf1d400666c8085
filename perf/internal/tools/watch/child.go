// Package watch runs a command as if this process were not in between.
package watch

import (
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
)

// Run passes on the standard streams and signals, and returns the exit code that a
// shell would. An error means that the command could not be started.
func Run(command []string) (code int, err error) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = os.Stdin, os.Stdout, os.Stderr
	// They stay caught, so that a second one does not cut short what the caller does next.
	signals := make(chan os.Signal, 16)
	for _, s := range passed {
		if !signal.Ignored(s) { // as under nohup, which the command inherits
			signal.Notify(signals, s)
		}
	}
	if err := cmd.Start(); errors.Is(err, exec.ErrNotFound) || errors.Is(err, fs.ErrNotExist) {
		return 127, err
	} else if err != nil {
		return 126, err
	}
	go func() {
		for s := range signals {
			if !fromTerminal(s) {
				_ = cmd.Process.Signal(s) // it may have ended
			}
		}
	}()
	_ = cmd.Wait()                 // the state says how
	signal.Ignore(syscall.SIGPIPE) // or a closed output would end the caller with another code
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		return 128 + int(status.Signal()), nil
	}
	return cmd.ProcessState.ExitCode(), nil
}
