//go:build linux && cgo

package driver

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"time"
)

// A fresh process is this program, started again under the name freshName with an op and a GPU's
// UUID. It takes that op's step, prints a report, and exits before main begins. So it works in
// any program that has the family.
const (
	freshName    = "kernelgate-driver-step"
	reportPrefix = "\n" + freshName + ":" // a library may print too
)

func init() {
	if len(os.Args) != 3 || os.Args[0] != freshName {
		return
	}
	// During init the goroutine is locked to its thread, as a caller needs.
	c := newCaller()
	result := steps[os.Args[1]](c, os.Args[2])
	if err := c.unwind(0); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Println(reportPrefix, c.elapsed.Nanoseconds(), result)
	os.Exit(0)
}

// takeStep has a fresh process take the step of the session's op, with further environment
// variables. It adds the time that the process reports, and returns its result.
//
// The process sees only the session's GPU, since the driver takes longer to start with each GPU.
// It stays in the worker's process group, so the watchdog ends it too.
func (s *session) takeStep(variables ...string) (result uint64) {
	if s.failed() {
		return 0
	}
	self, err := os.Executable()
	if err != nil {
		s.fail(fmt.Errorf("find this program's file: %w", err))
		return 0
	}
	id := s.device.Info().ID
	cmd := exec.Command(self, s.op, id)
	cmd.Args[0] = freshName
	cmd.Env = append(os.Environ(), "CUDA_VISIBLE_DEVICES="+id)
	cmd.Env = append(cmd.Env, variables...)
	output, err := cmd.CombinedOutput()

	var elapsed time.Duration
	if err == nil {
		_, report, _ := strings.Cut(string(output), reportPrefix)
		_, err = fmt.Sscan(report, &elapsed, &result)
	}
	if err != nil {
		s.fail(fmt.Errorf("in a fresh process: %s (%w)", strings.TrimSpace(string(output)), err))
	}
	s.elapsed += elapsed
	return result
}
