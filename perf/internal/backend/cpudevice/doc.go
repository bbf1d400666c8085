// Package cpudevice is the backend for the host's processor, behind cpu.Device. It
// needs Linux and cgo.
package cpudevice
