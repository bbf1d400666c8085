// Package cuda is the backend for NVIDIA GPUs. It loads the driver, and cuBLAS
// where present, at run time, so building needs no toolkit. It needs Linux and
// cgo.
//
// Kernels are header-free .cu files whose PTX is embedded in the program. All
// work goes to one stream, in order, unless PrepareBeside forks it.
package cuda
