//go:build !linux

package process

import (
	"os"
	"syscall"
	"time"
)

// workerAttributes has nothing to set. Outside Linux a worker only lists cases, and ends when its input does.
func workerAttributes() *syscall.SysProcAttr { return nil }

func killGroup(p *os.Process) {
	_ = p.Kill() // it may have ended by itself
}

func scheduleAsBatch() (restore func()) { return func() {} }

func sessionAttributes() *syscall.SysProcAttr { return nil }

func endSession(leader *os.Process, _ time.Duration) { killGroup(leader) }
