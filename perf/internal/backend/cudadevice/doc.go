// Package cudadevice is the backend for NVIDIA GPUs, behind cuda.Device. It needs Linux and cgo.
//
// The driver and cuBLAS are loaded at run time. api.h lists their functions and constants, and
// calls.h wraps each function as kg_NAME, which first makes the device's context current.
package cudadevice
