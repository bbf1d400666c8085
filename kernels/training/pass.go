//go:build linux && cgo

package training

import "github.com/kernelgate/kernelgate/perf/device"

// An op is what a pass does. training.h lists the ops in the same order, and
// training.cu has a kernel for each.
type op int

// x and y are column-major matrices of rows by columns. So is out, except that mask and
// residual have it transposed, and loss has one number for each column.
const (
	cut      op = iota // out = scale x, where the columns of x lie stride elements apart
	relu               // out = max(out, 0)
	add                // out += x
	mask               // out(j, i) = 0 where x(i, j) is not positive
	residual           // out(j, i) = scale (x(i, j) - y(i, j))
	loss               // out[j] = scale times the sum of the squares in column j of x - y
)

// A pass is one sweep over a matrix. Passes do all of a step's arithmetic but its products.
type pass struct {
	op            op
	out, x, y     device.Buffer
	rows, columns int64
	stride        int64
	scale         float32
}

// An engine returns the function that launches a pass on one backend.
type engine func(pass) (func() error, error)
