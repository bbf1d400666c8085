// Package cpudevice is the backend for the host's processor, behind cpu.Device. It
// needs Linux and cgo.
//
// A launch runs one C function on every thread of a persistent pool (pool.c). While a batch
// of launches is timed, the pool also measures how long other processes kept its threads
// off their cores (thread_clock.c).
package cpudevice
