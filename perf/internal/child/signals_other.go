//go:build !unix

package child

import "os"

var passed = []os.Signal{os.Interrupt}

// fromTerminal is true: the console interrupts all of its processes.
func fromTerminal(os.Signal) bool { return true }
