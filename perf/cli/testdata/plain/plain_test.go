// Package plain imports the harness, and has no TestMain that calls it.
package plain

import (
	"testing"

	"github.com/kernelgate/kernelgate/perf"
	"github.com/kernelgate/kernelgate/perf/internal/testkit/fake"
)

func BenchmarkFake(b *testing.B) { perf.Bench(b, fake.Family()) }
