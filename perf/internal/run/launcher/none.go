//go:build !(linux && cgo)

package launcher

import (
	"errors"
	"os"
	"time"

	"github.com/kernelgate/kernelgate/perf/internal/run/process"
)

// Join fails: this build cannot load MPI.
func Join() error {
	return errors.New("this build cannot run under a launcher; build on Linux with gcc and CGO_ENABLED=1")
}

// Hosts returns nil.
func Hosts() []process.Host { return nil }

// SetTimeout does nothing.
func SetTimeout(time.Duration) {}

// Abandon does nothing.
func Abandon() {}

// Exit ends the process.
func Exit(code int) { os.Exit(code) }
