// Package rerun writes the shell commands that measure a case again.
package rerun

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/internal/backend"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

// Config is that of a case's first sample, on the new side if it has one. It may be nil.
func Config(c gate.Case) result.Config {
	for _, side := range []*result.Case{c.Latest, c.Earlier} {
		if side != nil && len(side.Samples) > 0 {
			return side.Samples[0].Config
		}
	}
	return nil
}

// Measurement repeats a case that came from a file, on its host.
func Measurement(c gate.Case, builtIn bool) string {
	if config := Config(c); config != nil && config[result.Backend] == "" { // an ordinary Go benchmark
		return shell(append([]string{"go", "test", "-run", "^$", "-bench", Pattern(c.Name), "-count", "10"}, packageOf(c)...))
	}
	words := []string{"kernelgate", "run"}
	switch world := comm.WorldOf(c.Name); {
	case world.Launched:
	case backend.Named(c.Place.DeviceID).OnHost: // such a device is known by its backend's name
		words = append(words, "--backend", c.Place.DeviceID)
	case c.Place.DeviceID != "" && world.Ranks > 0:
		words = append(words, "--device", c.Place.DeviceID, "--ranks", fmt.Sprint(world.Ranks))
	case c.Place.DeviceID != "":
		words = append(words, "--device", c.Place.DeviceID)
	}
	return Command(words, c, builtIn)
}

// Command narrows a command line, which selects nothing yet, to one case.
func Command(words []string, c gate.Case, builtIn bool) string {
	if world := comm.WorldOf(c.Name); world.Launched {
		words = append([]string{"mpirun", "-np", fmt.Sprint(world.Ranks)}, words...)
	}
	selection := []string{"--case", c.Name}
	if strings.ContainsAny(c.Name, `,"`) { // which --case reads as a list
		selection = []string{"--suite", "full", "--bench", Pattern(c.Name)}
	}
	if !builtIn {
		selection = append(selection, packageOf(c)...)
	}
	return shell(slices.Concat(words, selection))
}

// packageOf never lets a file's pkg line pass for a flag.
func packageOf(c gate.Case) []string {
	if c.Pkg == "" || strings.HasPrefix(c.Pkg, "-") {
		return []string{"./..."}
	}
	return []string{c.Pkg}
}

var procsSuffix = regexp.MustCompile(`-\d+$`)

// Pattern selects one benchmark. Its ending may be go test's -N, which no pattern sees.
func Pattern(name string) string {
	quoted := procsSuffix.ReplaceAllString(regexp.QuoteMeta(name), "($0)?")
	return "^Benchmark" + strings.ReplaceAll(quoted, "/", "$/^") + "$"
}

var plainWord = regexp.MustCompile(`^[\w./][\w./=:,+%-]*$|^--?[\w-]+$`)

var (
	notInVariable = regexp.MustCompile(`\W`)
	fromShell     = regexp.MustCompile(`^\w+="\$\{\w+:\?\}"$`)
)

// FromShell is a word NAME=value whose value the reader has to put into a variable of
// the shell. Without it the shell refuses the command.
func FromShell(name, variable string) string {
	return fmt.Sprintf(`%s="${%s:?}"`, notInVariable.ReplaceAllString(name, "_"), strings.ToUpper(notInVariable.ReplaceAllString(variable, "_")))
}

// shell quotes words, which come from users' files.
func shell(words []string) string {
	line := slices.Clone(words)
	for i, word := range words {
		isSecret := i > 0 && strings.HasSuffix(words[i-1], "-env") && fromShell.MatchString(word)
		if !plainWord.MatchString(word) && !isSecret {
			line[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(line, " ")
}
