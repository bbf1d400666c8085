package ci

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const module = "github.com/kernelgate/kernelgate/"

// imports lists, for each of our packages, those of ours that a field of go list has.
func imports(t *testing.T, fields ...string) map[string][]string {
	format := "{{.ImportPath}}"
	for _, field := range fields {
		format += ` {{join .` + field + ` " "}}`
	}
	output, err := exec.Command("go", "list", "-f", format, module+"...").Output()
	require.NoError(t, err)
	graph := map[string][]string{}
	for line := range strings.Lines(string(output)) {
		var ours []string
		for _, path := range strings.Fields(line) {
			if below, ok := strings.CutPrefix(path, module); ok {
				ours = append(ours, below)
			}
		}
		graph[ours[0]] = ours[1:]
	}
	require.NotEmpty(t, graph["perf"])
	return graph
}

// groups are those of docs/architecture.md. Each imports only those after it.
var groups = []string{
	"ci",
	"kernels",
	"perf/cli",
	"perf/internal/tools",
	"perf/perftest",
	"perf/internal/testkit",
	"perf",
	"perf/internal/report",
	"perf/internal/run",
	"perf/internal/judge",
	"perf/internal/backend",
	"perf/internal/measure",
	"perf/internal/data",
	"perf/internal/sys",
	"perf/internal/text",
	"perf/cpu", "perf/cuda", "perf/comm", "perf/mlp", "perf/dl", "perf/device",
}

// groupOf returns a package's place in groups, or -1.
func groupOf(path string) int {
	return slices.IndexFunc(groups, func(group string) bool {
		return path == group || group != "perf" && strings.HasPrefix(path, group+"/")
	})
}

func TestImportsRunOneWay(t *testing.T) {
	for path, imported := range imports(t, "Imports") {
		require.NotEqual(t, -1, groupOf(path), "%s is in no group", path)
		for _, other := range imported {
			assert.GreaterOrEqual(t, groupOf(other), groupOf(path), "%s imports %s", path, other)
		}
	}
}

func TestABenchmarkCompilesNoTool(t *testing.T) {
	graph := imports(t, "Deps")
	for _, path := range slices.Concat(graph["perf"], graph["perf/perftest"], graph["kernels"]) {
		assert.NotContains(t, path, "/tools/")
	}
	for _, path := range graph["ci/kernelgate"] {
		assert.NotContains(t, path, "/testkit/", "the command has no use for it")
	}
}

func TestTheHarnessKnowsNoFamilyAndNoFamilyAnother(t *testing.T) {
	for path, imported := range imports(t, "Imports", "TestImports", "XTestImports") {
		isHarness := strings.HasPrefix(path, "perf")
		isFamily := strings.HasPrefix(path, "kernels/") && path != "kernels/training" // whose step is made of GEMMs
		for _, other := range imported {
			if (isHarness || isFamily) && other != path && !strings.HasPrefix(other, "kernels/internal/") {
				assert.True(t, strings.HasPrefix(other, "perf"), "%s imports %s", path, other)
			}
		}
	}
}

// Otherwise Go's build cache would miss an edit to them.
func TestWhatIncludesTheCPUsHeadersImportsTheirPackage(t *testing.T) {
	output, err := exec.Command("go", "list", "-f", `{{if .CgoCFLAGS}}{{.ImportPath}} {{.CgoCFLAGS}} {{join .Imports " "}} {{end}}`, module+"...").Output()
	require.NoError(t, err)
	includers := regexp.MustCompile(`.*\.\./(perf/)?cpu\b.*`).FindAllString(string(output), -1)
	require.NotEmpty(t, includers)
	for _, line := range includers {
		assert.Contains(t, line, " "+module+"perf/cpu ")
	}
}
