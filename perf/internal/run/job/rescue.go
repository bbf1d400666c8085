package job

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/baseline"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/sys/storage"
)

// checkRoom finds out before the measuring that the baseline can be replaced.
func (j *Job) checkRoom(rounds int) error {
	stored := 0
	for _, c := range j.baseline.Cases {
		stored += len(c.Samples)
	}
	return baseline.CheckFolder(j.Folder(), len(j.baseline.Cases)+len(j.Cases), stored+rounds*len(j.Cases))
}

// rescue keeps the samples of a recording that could not be stored, and adds to its
// error where they are.
func (j *Job) rescue(set *result.Set, cause error) error {
	if set == nil || !slices.ContainsFunc(set.Cases, (*result.Case).Measured) {
		return cause
	}
	var text bytes.Buffer
	result.NewWriter(&text).Set(set)
	return fmt.Errorf("%w\nthe samples are in %s; record --from takes them", cause, storage.Rescue(text.Bytes(), j.Log.Printf))
}
