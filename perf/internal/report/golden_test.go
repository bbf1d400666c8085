package report_test

import (
	"flag"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/report"
	"github.com/kernelgate/kernelgate/perf/internal/tools/fleet"
	"github.com/kernelgate/kernelgate/perf/internal/tools/upgrade"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func TestGolden(t *testing.T) {
	unclear := &upgrade.Report{
		Report: *gate.Judge(measured(t, 1980, nil), measured(t, 1980, nil), gate.Policy{}), From: "550.54", To: "580.65", GPUs: 1, Hosts: 1,
		Confounders: []upgrade.Confounder{{Key: "power-limit-w", Old: "700", New: "500", Blocks: true}},
	}
	unclear.Cases = unclear.Cases[4:]
	unclear.Confounders[0].Places = someFleet(4, 2).Classes[0].Devices[:1]
	unclear.MarkIncomplete("there are confounders (power-limit-w)")
	for name, v := range map[string]*report.View{"check": report.Of(pullRequest(t)), "upgrade": upgrade.View(unclear), "fleet": fleet.View(someFleet(4, 2))} {
		var got string
		for _, format := range []string{"text", "markdown", "junit", "github"} {
			got += "-- " + format + " --\n" + write(t, v, format)
		}
		path := filepath.Join("testdata", name+".golden")
		if *update {
			require.NoError(t, os.WriteFile(path, []byte(got), 0o644))
		}
		want, err := os.ReadFile(path)
		require.NoError(t, err)
		assert.Equal(t, string(want), got, "if that is as meant, run the test with -update")
	}
}
