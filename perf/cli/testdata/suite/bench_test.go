package suite

import (
	"testing"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/internal/fake"
)

func TestMain(m *testing.M) { perf.Main(m, fake.Family()) }

func BenchmarkFake(b *testing.B) { perf.Bench(b, fake.Family()) }

func BenchmarkOrdinary(b *testing.B) {
	for b.Loop() {
	}
}
