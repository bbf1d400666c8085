// Package shm carries collectives among ranks that are threads of one process.
// It needs Linux and cgo.
package shm
