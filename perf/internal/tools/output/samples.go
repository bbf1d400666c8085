package output

import (
	"bytes"
	"fmt"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/progress"
	"github.com/kernelgate/kernelgate/perf/internal/sys/storage"
)

// Rescue is for samples that could not be written where they belong. If there is an error,
// it writes their text to some other place, and adds to the error where that is.
func Rescue(text []byte, err error, log *progress.Log) error {
	if err == nil || len(text) == 0 {
		return err
	}
	path := storage.Rescue(text, log.Printf)
	return fmt.Errorf("%w\nthe samples are in %s", err, path)
}

// SaveSamples writes a set as benchmark text, or else rescues it. It does nothing without a
// path, or without samples.
func SaveSamples(path string, set *result.Set, log *progress.Log) error {
	if path == "" || set == nil {
		return nil
	}
	var text bytes.Buffer
	result.NewWriter(&text).Set(set)
	if text.Len() == 0 {
		return nil
	}
	err := Write(path, text.Bytes())
	return Rescue(text.Bytes(), err, log)
}
