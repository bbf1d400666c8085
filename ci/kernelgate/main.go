// Kernelgate measures GPU and CPU kernels, compares them with a baseline, and
// fails on a regression. It holds the built-in suites.
package main

import (
	"github.com/kernelgate/kernelgate/kernels"
	"github.com/kernelgate/kernelgate/perf/cli"
)

func main() { cli.Main(kernels.All()...) }
