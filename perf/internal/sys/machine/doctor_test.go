//go:build linux && cgo

package machine_test

import (
	"fmt"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/internal/backend/connect"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
	"github.com/kernelgate/kernelgate/perf/internal/sys/machine"
)

func TestDoctorNamesAQuotaOfCores(t *testing.T) {
	if runtime.NumCPU() < 2 {
		t.Skip("no quota is less than one core")
	}
	machine.Confine(t, map[string]string{"cpu.max": "150000 100000"})
	assert.Contains(t, connect.Examine(protocol.Target{}), protocol.Finding{
		Topic: "cores", Text: fmt.Sprintf("1 of %d, within the container's quota; --threads chooses another number", runtime.NumCPU()),
	})
}
