// Package cpu is the backend that runs C kernels on a persistent pool of
// threads. It needs Linux and cgo.
//
// A kernel is written once against simd.h, and each_isa.h compiles it for every
// instruction set. Device.ISA says which of the results to run.
package cpu

import "embed"

// Go's build cache does not see a header outside the package that includes it.
// Embedding these makes an edit rebuild every package that imports this one.
//
//go:embed simd.h each_isa.h each_precision.h pool.h
var headers embed.FS //nolint:unused // only its content matters
