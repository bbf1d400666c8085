// Package cudadevice is the backend for NVIDIA GPUs, behind cuda.Device. It needs Linux and cgo.
package cudadevice
