package formats

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
	"github.com/kernelgate/kernelgate/perf/internal/text/plural"
)

// Writable lists the kinds that Write takes, the default first.
var Writable = []string{string(Bench), string(USQCD), string(Tuner), string(Adam), string(Grid), string(Telemetry)}

// Write prints a file in another format, or nothing if it has no row for that.
// The warnings say what the format has no place for.
func (f *File) Write(w io.Writer, to Kind) (warnings []string, err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("convert %s to %s: %w", f.Name, to, err)
		}
	}()
	switch {
	case to == Telemetry && f.Summaries == nil:
		return nil, errors.New("it is neither a telemetry summary nor a log of nvidia-smi")
	case to == Telemetry:
		if slices.ContainsFunc(f.Summaries, func(s telemetry.Summary) bool { return s.Node == result.Unknown }) {
			warnings = []string{"the node is unknown; name it with --node"}
		}
		return warnings, telemetry.Write(w, f.Summaries)
	case to == Tuner:
		rows, warnings, err := f.Sweep()
		if err != nil {
			return nil, err
		}
		return warnings, ncclsweep.Write(w, rows)
	}
	set, err := f.Set()
	if err != nil {
		return nil, err
	}
	if to == Bench {
		return nil, writeBench(w, set)
	}
	s, err := map[Kind]func(io.Writer, *result.Set) (*sheet, error){USQCD: writeUSQCD, Adam: writeAdam, Grid: writeGrid}[to](w, set.Unsuffixed())
	if err != nil {
		return nil, err
	}
	if warnings = leftOut(len(set.Cases) - s.written); s.caveat != "" {
		warnings = append(warnings, s.caveat)
	}
	return warnings, nil
}

func leftOut(cases int) []string {
	if cases == 0 {
		return nil
	}
	return []string{fmt.Sprintf("left out %s that the table has no place for, or that were not measured", plural.Count(cases, "case"))}
}

func writeBench(w io.Writer, set *result.Set) error {
	buffered := bufio.NewWriter(w)
	result.NewWriter(buffered).Set(set)
	if set.Aborted != "" { // the one line that keeps a reason
		_, _ = fmt.Fprintln(buffered, "fatal error:", result.OneLine(set.Aborted)) // Flush reports it
	}
	return buffered.Flush()
}
