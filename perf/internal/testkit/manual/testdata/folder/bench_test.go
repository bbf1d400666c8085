package user

import (
	"testing"

	"github.com/kernelgate/kernelgate/kernels/bandwidth"
	"github.com/kernelgate/kernelgate/perf"
)

func TestMain(m *testing.M) { perf.Main(m, bandwidth.Family()) }

func BenchmarkBandwidth(b *testing.B) { perf.Bench(b, bandwidth.Family()) }
