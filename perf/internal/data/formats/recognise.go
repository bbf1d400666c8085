package formats

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/ncclsweep"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/data/tables"
	"github.com/kernelgate/kernelgate/perf/internal/data/telemetry"
)

// A sign tells a table by its header or, failing that, by a part of one.
type sign struct {
	kind    Kind
	header  tables.Matcher
	partial *regexp.Regexp // of a line's key
}

var signs = []sign{
	{Telemetry, telemetry.SummaryFormat.Matcher(), regexp.MustCompile(`(utilpct|powerw|clockmhz)(mean|p95|max)`)},
	{Tuner, ncclsweep.Format.Matcher(), regexp.MustCompile(`pipeopsregbuff|collectivesizebytes|algorithmprotocol`)},
	{Grid, gridFormat.Matcher(), regexp.MustCompile(`[dhp]pdegree`)},
	{Adam, adamFormat.Matcher(), regexp.MustCompile(`allreduceadam|fusedadam`)},
	{USQCD, usqcdFormat.Matcher(), regexp.MustCompile(`gbspernode|gfsperrank`)},
	{SMI, telemetry.LogFormat.Matcher(), regexp.MustCompile(`utilizationgpu|powerdraw`)},
}

var (
	tunerRule = regexp.MustCompile(`^[a-z]+,\d+,\d+,[a-z_]+,(ll|ll128|simple),`)
	smiRow    = regexp.MustCompile(`, \d+ (%|MiB|MHz)(,|$)`)

	errUnknown = errors.New("no benchmark results, and no table or log that kernelgate knows; see kernelgate convert --help")
)

// Recognise also goes by a part of a header, so that the format's reader can say
// what is wrong with it. whole yields the file from its start.
func Recognise(r io.Reader, name string) (kind Kind, whole io.Reader, err error) {
	var head bytes.Buffer
	var guessed Kind
	var misplaced error
	kind, err = identify(io.TeeReader(r, &head), name, func(lines *result.Lines, key string) {
		guessed, misplaced = cmp.Or(guessed, guess(string(lines.Text), key)), cmp.Or(misplaced, otherUse(lines, key))
	})
	if kind == "" && err == nil {
		if kind, err = guessed, misplaced; kind == "" && err == nil {
			err = fmt.Errorf("%s: %w", name, errUnknown)
		}
	}
	return kind, io.MultiReader(&head, r), err
}

// Identify reads up to the first line that only one format has, within 256 MiB.
// Without one it returns "".
func Identify(r io.Reader, name string) (Kind, error) {
	return identify(r, name, func(*result.Lines, string) {})
}

// identify shows unsure the first lines that decide nothing, with their keys.
func identify(r io.Reader, name string, unsure func(lines *result.Lines, key string)) (Kind, error) {
	const most, longest = 256 << 20, 64 << 10
	lines := result.NewLines(r, name)
	for size := 0; size < most && lines.Next(); size += len(lines.Text) + 1 {
		text := lines.Text
		switch {
		case result.StartsResults(text):
			return Bench, nil
		case result.IsEvent(text):
			return Events, nil
		case len(text) > longest:
			continue
		case startsLog(text):
			return NCCLTests, nil
		}
		line := string(text)
		key := tables.Key(line)
		for _, s := range signs {
			if s.header.Match(line, key) {
				return s.kind, nil
			}
		}
		if lines.Number <= 1000 {
			unsure(lines, key)
		}
	}
	return "", lines.Err()
}

func guess(line, key string) Kind {
	for _, s := range signs {
		if s.partial.MatchString(key) {
			return s.kind
		}
	}
	switch {
	case strings.Contains(line, "ns/op") || strings.HasPrefix(line, "Benchmark") || strings.HasPrefix(line, `{"Time":`):
		return Bench
	case strings.Contains(line, " NCCL INFO ") || strings.Contains(line, " NCCL WARN "):
		return NCCLTests
	}
	return ""
}

// otherUse explains files that are near kin of the formats.
func otherUse(lines *result.Lines, key string) error {
	switch {
	case strings.Contains(key, "coreprobes") && strings.Contains(key, "recordings"):
		return lines.Errorf("this is a file of a baseline, which needs its environment.csv beside it; name it by its path in that folder")
	case tunerRule.Match(lines.Text):
		return lines.Errorf("this is a tuner's rule, not a measurement; judge it with kernelgate tune MEASUREMENTS --conf FILE")
	case lines.Number == 1 && smiRow.Match(lines.Text):
		return lines.Errorf("this seems to be nvidia-smi's CSV without its header; put the names given to --query-gpu on a line above it")
	}
	return nil
}
