package upgrade

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/gate"
	"github.com/kernelgate/kernelgate/perf/internal/result"
)

// Repeat is a shell command that measures a case again, on its host.
func Repeat(c gate.Case) string {
	var config result.Config
	if c.Latest != nil && len(c.Latest.Samples) > 0 {
		config = c.Latest.Samples[0].Config
	}
	if config != nil && config[result.Backend] == "" { // an ordinary Go benchmark
		parts := strings.Split("Benchmark"+c.Name, "/")
		for i, part := range parts {
			parts[i] = "^" + regexp.QuoteMeta(part) + "$"
		}
		return shell("go", "test", "-run", "^$", "-bench", strings.Join(parts, "/"), "-count", "10", c.Pkg)
	}
	words := []string{"kernelgate", "run"}
	switch world := comm.WorldOf(c.Name); {
	case world.Launched:
		words = append([]string{"mpirun", "-np", fmt.Sprint(world.Ranks)}, words...)
	case c.Place.DeviceID == device.CPU:
		words = append(words, "--backend", device.CPU)
	case c.Place.DeviceID != "" && world.Ranks > 0:
		words = append(words, "--device", c.Place.DeviceID, "--ranks", fmt.Sprint(world.Ranks))
	case c.Place.DeviceID != "":
		words = append(words, "--device", c.Place.DeviceID)
	}
	if words = append(words, "--case", c.Name); config[Packages] != "" {
		words = append(words, c.Pkg)
	}
	return shell(words...)
}

var plainWord = regexp.MustCompile(`^[\w./=:,+-]*$`)

// shell quotes words, which come from users' files, and drops empty ones.
func shell(words ...string) string {
	var line []string
	for _, word := range words {
		if !plainWord.MatchString(word) {
			word = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		if word != "" {
			line = append(line, word)
		}
	}
	return strings.Join(line, " ")
}
