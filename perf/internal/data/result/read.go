package result

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/perf/benchfmt"

	"github.com/kernelgate/kernelgate/perf/internal/text/envvar"
)

// Read parses Go benchmark text, or the output of go test -json. Names keep their
// -N suffix; see Align. Where benchstat would drop a damaged line, Read returns
// an error that names it.
func Read(r io.Reader, name string) (*Set, error) { return parse(NewLines(r, name)) }

func parse(lines *Lines) (*Set, error) {
	s := &sieve{lines: lines}
	set := &Set{Better: map[string]string{}}
	if err := cmp.Or(set.fill(s), s.err, lines.Err()); err != nil {
		return nil, err
	}
	set.Aborted = cmp.Or(s.aborted, s.events.unfinished())
	set.note(s.outcomes)
	if len(set.Cases) == 0 {
		return nil, fmt.Errorf("%s: %w; expected the output of go test -bench or kernelgate run", lines.name, ErrNoResults)
	}
	return set, nil
}

func (s *Set) fill(from *sieve) error {
	r := benchfmt.NewReader(from, "")
	known := configs{byText: map[string]Config{}}
	var config Config
	for seen := -1; r.Scan(); {
		switch record := r.Result().(type) {
		case *benchfmt.SyntaxError:
			broken := from.lines.Errorf("broken line: %s", record.Msg)
			_, _ = io.Copy(io.Discard, from) // for the rest of a split line, which says more
			return cmp.Or(from.err, broken)
		case *benchfmt.UnitMetadata:
			if record.Key == "better" {
				s.Better[record.OrigUnit] = record.Value
			}
		case *benchfmt.Result:
			// An event may hold several lines, and so be ahead of benchfmt.
			if seen != from.changes || from.events.pending != nil {
				config, seen = known.of(record), from.changes
			}
			c := s.byID[ID{config["pkg"], string(record.Name)}] // which copies no name
			if c == nil {
				c = s.Case(ID{config["pkg"], string(record.Name)})
			}
			sample, err := sampleOf(record, config)
			if err == nil && !from.lines.Ended && from.events.pending == nil && s.cutOff(c, sample) {
				err = errors.New("the file is cut off in a result line")
			}
			if err != nil {
				return from.lines.Errorf("%w", err)
			}
			c.Samples = append(c.Samples, sample)
		}
	}
	return r.Err()
}

// configs holds each configuration once: a shuffled run returns to one at every
// other line.
type configs struct {
	byText map[string]Config
	text   bytes.Buffer
}

func (k *configs) of(r *benchfmt.Result) Config {
	k.text.Reset()
	for _, c := range r.Config {
		k.text.WriteString(c.Key)
		k.text.WriteByte(':')
		k.text.Write(c.Value)
		k.text.WriteByte('\n')
	}
	config := k.byText[string(k.text.Bytes())]
	if config == nil {
		config = Config{}
		for _, c := range r.Config {
			config[c.Key] = envvar.Redact(c.Key, OneLine(string(c.Value)))
		}
		k.byText[k.text.String()] = config
	}
	return config
}

func sampleOf(r *benchfmt.Result, config Config) (Sample, error) {
	sample := Sample{Iterations: r.Iters, Config: config, Values: make([]Value, 0, len(r.Values))}
	if r.Iters < 1 {
		return sample, fmt.Errorf("%d iterations measure nothing", r.Iters)
	}
	for _, v := range r.Values {
		value := Value{v.Value, v.Unit}
		if v.OrigUnit != "" {
			value = Value{v.OrigValue, v.OrigUnit}
		}
		if scale := timeScale(value.Unit); scale > 0 {
			value = Value{value.Value * scale, Time}
			if err := CheckValue(value.Value, Time); err != nil {
				return sample, err
			}
		}
		if value.Unit == attempt && value.Value >= 1 && value.Value < 1000 {
			sample.Attempt = int(value.Value)
		} else {
			sample.Values = append(sample.Values, value)
		}
	}
	return sample, nil
}

// cutOff judges a last line that has no newline. It is whole if it has every
// unit that all of the case's earlier lines have, or a unit to gate on.
func (s *Set) cutOff(c *Case, last Sample) bool {
	if len(c.Samples) == 0 {
		_, err := s.Metric(&Case{Samples: []Sample{last}})
		return err != nil
	}
	return slices.ContainsFunc(c.Samples[0].Values, func(v Value) bool {
		_, ok := last.Get(v.Unit)
		return !ok && len(c.Values(v.Unit)) == len(c.Samples)
	})
}
