//go:build !unix

package watch

import "os"

var forwardedSignals = []os.Signal{os.Interrupt}

// fromTerminal is true: the console interrupts all of its processes.
func fromTerminal(os.Signal) bool { return true }
