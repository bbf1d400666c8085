package cudadevice

import (
	"fmt"

	"github.com/kernelgate/kernelgate/perf/device"
)

// ErrNeedsGPU is wrapped when a case is given a device that cannot take a GPU's place.
var ErrNeedsGPU = fmt.Errorf("%w: the case needs an NVIDIA GPU", device.ErrUnsupported)
