//go:build !unix

package watch

import "os"

var passed = []os.Signal{os.Interrupt}

// fromTerminal is true: the console interrupts all of its processes.
func fromTerminal(os.Signal) bool { return true }
