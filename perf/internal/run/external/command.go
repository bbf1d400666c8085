package external

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/run/process"
	"github.com/kernelgate/kernelgate/perf/internal/text/envvar"
)

// mostOutput is the most that a command's results may take of its standard output.
const mostOutput = 64 << 20

// A command is any command line. One run of it gives a sample of all its cases. It implements Source.
type command struct {
	Options
	program process.Program

	first       *Outcome // of the run that showed which cases there are
	firstFailed string   // why that run failed, if it did
	firstIsUsed bool     // it has served as a sample, or is too old to
}

// List runs the command, unless it has done so before. That run also serves as the first round.
func (c *command) List(ctx context.Context, _ func(string) bool, expected []result.ID) ([]result.ID, error) {
	if c.first == nil {
		outcome, failure, err := c.runOnce(ctx, nil)
		if err != nil {
			return nil, err
		}
		c.first = &outcome
		c.firstFailed = failure
	}
	if c.firstFailed == "" {
		var ids []result.ID
		for _, found := range c.first.Cases {
			ids = append(ids, found.ID)
		}
		return ids, nil
	}
	if len(expected) > 0 {
		return expected, nil
	}
	return []result.ID{wholeCommand(c.program)}, nil
}

func (c *command) Failed() bool { return c.firstFailed != "" }

func (c *command) Batches(ids []result.ID) [][]result.ID { return [][]result.ID{ids} }

func (c *command) Sample(ctx context.Context, batch []result.ID, r Request) (Outcome, error) {
	outcome, failure := *c.first, c.firstFailed
	if failure == "" && (c.firstIsUsed || r.InTurns) {
		var err error
		var only []result.ID
		if r.InTurns && c.CanSelect() {
			only = batch
		}
		outcome, failure, err = c.runOnce(ctx, only)
		if ctx.Err() != nil {
			return outcome, ctx.Err()
		}
		if err != nil { // it worked before, so this is no mistake on the command line
			failure = err.Error()
		}
	}
	c.firstIsUsed = true

	if failure != "" {
		outcome.Set = &result.Set{}
		for _, id := range batch {
			outcome.Case(id).Failure = failure
		}
	}
	return outcome, nil
}

// runOnce runs the command, and reads its results. It returns a failure instead if the command
// did not exit with 0, whatever it has printed. only, if not nil, selects cases.
func (c *command) runOnce(ctx context.Context, only []result.ID) (outcome Outcome, failure string, err error) {
	p := c.program
	p.Env = slices.Concat(googleBenchmarkSettings(only), p.Env)
	resultsFile := p.Results
	if resultsFile != "" && !filepath.IsAbs(resultsFile) {
		resultsFile = filepath.Join(p.Dir, resultsFile)
	}
	putBack, err := setAside(resultsFile)
	if err != nil {
		return outcome, "", fmt.Errorf("--results: %w", err)
	}
	defer putBack()

	stdout := head{limit: mostOutput}
	var stderr tail
	end, err := c.run(ctx, p, &stdout, &stderr)
	if err != nil {
		return outcome, "", err
	}
	outcome.Telemetry = end.telemetry
	outcome.elapsed = end.elapsed
	if end.failure != "" {
		outcome.Messages = append(lastLines(stdout.text, 10), lastLines(stderr.text, 30)...)
		return outcome, withLastWords(end.failure, stderr.text, p.Args), nil
	}

	if resultsFile != "" {
		outcome.Set, err = resultsInFile(resultsFile)
	} else {
		outcome.Set, err = resultsInOutput(stdout)
	}
	switch {
	case err != nil:
		return outcome, "", err
	case outcome.Set == nil:
		outcome.Set, err = timedWhole(p, end.elapsed)
		return outcome, "", err
	case outcome.Aborted != "":
		return outcome, "its results did not finish: " + outcome.Aborted, nil
	}
	outcome.Set = oneSampleEach(outcome.Set, p.CaseName)
	return outcome, "", nil
}

// withLastWords adds the last line of a failed command's messages to the reason. That goes into
// reports, and may quote the command's arguments, of which any long one may be a secret.
func withLastWords(reason string, messages []byte, args []string) string {
	const longestShown = 12
	for _, line := range lastLines(messages, 1) {
		for _, arg := range args {
			if len(arg) > longestShown {
				line = strings.ReplaceAll(line, arg, "(hidden)")
			}
		}
		reason += fmt.Sprintf(": %.300s", envvar.HideCredentials(line))
	}
	return reason
}
