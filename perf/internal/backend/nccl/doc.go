// Package nccl binds NCCL at run time, for one rank in each process. It needs
// Linux and cgo.
package nccl
