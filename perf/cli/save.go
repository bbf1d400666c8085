package cli

import (
	"bytes"
	"fmt"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/sys/storage"
	"github.com/kernelgate/kernelgate/perf/internal/tools/output"
)

// rescue keeps samples elsewhere if there is an error, and adds to it where.
func (a *app) rescue(text []byte, err error) error {
	if err == nil || len(text) == 0 {
		return err
	}
	return fmt.Errorf("%w\nthe samples are in %s", err, storage.Rescue(text, a.log.Printf))
}

// saveSamples writes what has been measured, or else rescues it.
func (a *app) saveSamples(path string, text []byte) error {
	return a.rescue(text, output.Write(path, text))
}

func (a *app) saveSet(path string, set *result.Set) error {
	if path == "" {
		return nil
	}
	var text bytes.Buffer
	if result.NewWriter(&text).Set(set); text.Len() == 0 {
		return nil
	}
	return a.saveSamples(path, text.Bytes())
}
