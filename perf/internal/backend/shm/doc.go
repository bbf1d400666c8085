// Package shm carries collectives among ranks that are threads of one process.
// It needs Linux and cgo.
//
// shm.c has the algorithms, ring and tree. move_isa.h has the loop that they all use to copy
// and add.
package shm
