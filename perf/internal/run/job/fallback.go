package job

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/measure/protocol"
)

// FallbackRefusal returns a report without a verdict if a change under review needs a GPU,
// and the backend auto has fallen back to the CPU. Without it, a CI machine that has lost
// its driver would pass any change to a GPU's kernel. In all other cases it returns nil.
func (j *Job) FallbackRefusal(ctx context.Context) *gate.Report {
	if j.base == nil || j.Target.Backend != protocol.Auto || !j.runner.Traits().OnHost {
		return nil
	}
	need := j.needForGPU(ctx)
	if need == "" {
		return nil
	}
	r := j.newRefusal()
	r.MarkIncomplete("no GPU was found, and " + need + "; kernelgate doctor says why there is none, and --backend cpu asks for the CPU's verdict")
	return r
}

// needForGPU says why the CPU cannot judge a change, or is empty.
func (j *Job) needForGPU(ctx context.Context) string {
	for _, class := range baseline.Classes(j.Baselines) {
		set, err := baseline.Load(filepath.Join(j.Baselines, class))
		if err != nil {
			return "the baseline of " + class + ", which may be a GPU's, cannot be read"
		}
		if slices.ContainsFunc(set.Cases, isFromUsableGPU) {
			return "the baseline of " + class + " is a GPU's"
		}
	}
	changed, err := j.base.revision.Changed(ctx)
	if err != nil {
		return "the change cannot be searched for a GPU's kernels (" + result.OneLine(err.Error()) + ")"
	}
	for _, path := range changed {
		if isForGPU(filepath.Join(j.base.revision.Root, path)) {
			return "the change to " + path + " is to a GPU's kernel"
		}
	}
	return ""
}

// isFromUsableGPU reports whether a case was measured on a kind of GPU that a check could use.
func isFromUsableGPU(c *result.Case) bool {
	traits := backend.OfCase(c)
	return traits.OnGPU && traits.Measures
}

// isForGPU reports whether a file has a GPU's kernel, or may take part in launching one.
func isForGPU(path string) bool {
	switch filepath.Ext(path) {
	case ".cu", ".cuh", ".ptx":
		return true
	case ".go", ".h", ".hpp":
		text, _ := os.ReadFile(path) // it may have been deleted
		siblings, _ := os.ReadDir(filepath.Dir(path))
		isKernel := func(entry os.DirEntry) bool {
			return slices.Contains([]string{".cu", ".ptx"}, filepath.Ext(entry.Name()))
		}
		importsCUDA := strings.Contains(string(text), `/kernelgate/perf/cuda"`)
		return importsCUDA || slices.ContainsFunc(siblings, isKernel)
	}
	return false
}
