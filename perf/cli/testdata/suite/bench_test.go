package suite

import (
	"os"
	"testing"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/internal/testkit/fake"
)

func TestMain(m *testing.M) { perf.Main(m, fake.Family()) }

func BenchmarkFake(b *testing.B) { perf.Bench(b, fake.Family()) }

func BenchmarkOrdinary(b *testing.B) {
	for b.Loop() {
	}
}

// BenchmarkUnplug takes the stand-in's GPU from the workers that follow.
func BenchmarkUnplug(b *testing.B) {
	if os.Getenv("UNPLUG") != "" {
		_ = os.Setenv("KERNELGATE_STANDIN", "devices=0") // b.Setenv would put it back
	}
	b.SkipNow()
}
