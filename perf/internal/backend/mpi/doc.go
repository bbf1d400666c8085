// Package mpi binds Open MPI or MPICH at run time. It carries the CPU's
// collectives under a launcher, and messages between the ranks. It needs Linux
// and cgo.
package mpi
