package formats

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// Bench is Go benchmark text.
const Bench Kind = "bench"

var benchEntry = format{
	kind:      Bench,
	title:     "Go benchmark text",
	isOwnLine: result.StartsResults,
	resembles: resemblesBench,
	read:      readBench,
	write:     writeBench,
}

// Events is the output of go test -json.
const Events Kind = "go-test-json"

var eventsEntry = format{
	kind:      Events,
	title:     "go test -json",
	isOwnLine: result.IsEvent,
	read:      readBench,
}

func resemblesBench(line, _ string) bool {
	return strings.Contains(line, "ns/op") || strings.HasPrefix(line, "Benchmark") || strings.HasPrefix(line, `{"Time":`)
}

// readBench takes Go benchmark text, and the events of go test -json.
func readBench(f *File, r io.Reader, _ Options) (err error) {
	f.set, err = result.Read(r, f.Name)
	return err
}

func writeBench(f *File, w io.Writer) (warnings []string, err error) {
	set, err := f.Set()
	if err != nil {
		return nil, err
	}
	buffered := bufio.NewWriter(w)
	result.NewWriter(buffered).Set(set)
	if set.Aborted != "" { // result.Read takes such a line for the reason why a run did not finish
		_, _ = fmt.Fprintln(buffered, "fatal error:", result.OneLine(set.Aborted)) // Flush reports an error
	}
	return nil, buffered.Flush()
}
