// Package builtin holds the CUDA backend's own kernels. The backend loads the
// PTX, and the stand-in driver compiles the source.
package builtin

import _ "embed"

var (
	//go:embed builtin.ptx
	PTX string
	//go:embed builtin.cu
	Source string
)
