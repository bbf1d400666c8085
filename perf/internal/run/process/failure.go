package process

import (
	"fmt"
	"strings"
	"time"
)

// HangError is the failure of a process that the watchdog has ended.
func HangError(who string, timeout time.Duration) error {
	return fmt.Errorf("%s hung, and was ended after %v; if it is only slow, raise --timeout", who, timeout)
}

// BeginsCrashReport recognises what Go's runtime prints first when a process dies.
func BeginsCrashReport(line string) bool {
	return strings.HasPrefix(line, "SIG") || strings.Contains(line, "panic: ") || strings.Contains(line, "fatal error: ")
}
