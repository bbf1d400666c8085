package formats

import (
	"io"
	"regexp"
	"slices"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

// A Kind is a format, by the name that convert --to and result.ImportedFrom have for it.
type Kind string

// The kinds.
const (
	Bench     Kind = "bench"
	Events    Kind = "go-test-json"
	USQCD     Kind = "usqcd"
	NCCLTests Kind = "nccl-tests"
	Tuner     Kind = "tuner"
	Adam      Kind = "adam"
	Grid      Kind = "grid"
	Telemetry Kind = "telemetry"
	SMI       Kind = "nvidia-smi"
)

// A format says how to recognise, read and write one kind of file. It needs kind, read, and
// either isOwnLine or isHeader. The other fields are optional.
type format struct {
	kind Kind

	// isOwnLine reports whether a line can only be from this format. It is for formats that
	// are not tables.
	isOwnLine func(line []byte) bool
	// isHeader reports whether a line, which has that tables.Key, is the table's header.
	isHeader func(line, key string) bool
	// resembles is asked only if no format recognises a file. It reports whether a line looks
	// like a damaged one of this format, whose reader can then say what is wrong.
	resembles func(line, key string) bool

	// read fills f in, usually by adding cases to f.set. For a table with one value for
	// each case, f.readTable does most of the work.
	read func(f *File, r io.Reader, o Options) error
	// write prints f in this format, whichever format f was read from.
	write func(f *File, w io.Writer) (warnings []string, err error)

	// caveat is a note for every comparison that has cases from this format.
	caveat string
}

// registry lists every format. Where a line fits several, the first one wins, and isOwnLine
// is asked of all before isHeader is asked of any.
var registry = []format{
	{
		kind:      Telemetry,
		isHeader:  telemetry.SummaryFormat.Matcher().Match,
		resembles: keyMatches(`(utilpct|powerw|clockmhz)(mean|p95|max)`),
		read:      readTelemetry,
		write:     writeTelemetry,
		caveat:    telemetryCaveat,
	},
	{
		kind:      Tuner,
		isHeader:  ncclsweep.Format.Matcher().Match,
		resembles: keyMatches(`pipeopsregbuff|collectivesizebytes|algorithmprotocol`),
		read:      readTuner,
		write:     writeTuner,
	},
	{
		kind:      Grid,
		isHeader:  gridFormat.Matcher().Match,
		resembles: keyMatches(`[dhp]pdegree`),
		read:      readGrid,
		write:     writeGrid,
		caveat:    "the grid search was taken to be of DistIR's published model, " + gridModel,
	},
	{
		kind:      Adam,
		isHeader:  adamFormat.Matcher().Match,
		resembles: keyMatches(`allreduceadam|fusedadam`),
		read:      readAdam,
		write:     writeAdam,
		caveat:    "the Adam table has bus bandwidth, of 64 ranks unless --world says otherwise; times are worked out from it",
	},
	{
		kind:      USQCD,
		isHeader:  usqcdFormat.Matcher().Match,
		resembles: keyMatches(`gbspernode|gfsperrank`),
		read:      readUSQCD,
		write:     writeUSQCD,
		caveat:    "Grid's rates are a node's, but for GEMM, which is one rank's and its BLAS library's; times are worked out from them",
	},
	{
		kind:      SMI,
		isHeader:  telemetry.LogFormat.Matcher().Match,
		resembles: keyMatches(`utilizationgpu|powerdraw`),
		read:      readSMI,
		caveat:    telemetryCaveat,
	},
	{
		kind:      Bench,
		isOwnLine: result.StartsResults,
		resembles: resemblesBench,
		read:      readBench,
		write:     writeBench,
	},
	{
		kind:      Events,
		isOwnLine: result.IsEvent,
		read:      readBench,
	},
	{
		kind:      NCCLTests,
		isOwnLine: startsNCCLLog,
		resembles: resemblesNCCLLog,
		read:      readNCCLLog,
	},
}

// formatOf returns the zero format for an unknown kind.
func formatOf(kind Kind) format {
	for _, f := range registry {
		if f.kind == kind {
			return f
		}
	}
	return format{}
}

func keyMatches(pattern string) func(line, key string) bool {
	re := regexp.MustCompile(pattern)
	return func(_, key string) bool { return re.MatchString(key) }
}

// Writable lists the kinds that Write takes, the default first.
var Writable = writableKinds()

func writableKinds() []string {
	// This is only the order in which users see them. Any further kind follows by itself.
	kinds := []string{string(Bench), string(USQCD), string(Tuner), string(Adam), string(Grid)}
	for _, f := range registry {
		if f.write != nil && !slices.Contains(kinds, string(f.kind)) {
			kinds = append(kinds, string(f.kind))
		}
	}
	return kinds
}
