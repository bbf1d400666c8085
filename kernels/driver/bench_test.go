package driver

import (
	"testing"

	"github.com/kernelgate/kernelgate/perf"
)

func TestMain(m *testing.M) { perf.Main(m, Family()) }

func BenchmarkDriver(b *testing.B) { perf.Bench(b, Family()) }
