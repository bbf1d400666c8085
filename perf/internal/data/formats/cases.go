package formats

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode"

	"github.com/kernelgate/kernelgate/perf/comm"
	"github.com/kernelgate/kernelgate/perf/device"
	"github.com/kernelgate/kernelgate/perf/internal/data/casename"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
)

// This file has what every format needs to name its cases as the built-in families do.

// idOf formats a case's name, and gives it the pkg line of the built-in family of that name.
func idOf(format string, args ...any) result.ID {
	id := result.ID{Name: fmt.Sprintf(format, args...)}
	id.Pkg = "github.com/kernelgate/kernelgate/kernels/" + strings.ToLower(id.Family())
	return id
}

// fieldValue makes a file's text fit to be a value in a case's name. It also replaces
// hyphens, so that no name ends like go test's -N suffix.
func fieldValue(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || !unicode.IsGraphic(r) || r == '/' || r == '-' {
			return '_'
		}
		return r
	}, text)
}

const (
	unknownNodes = "nodes=" + result.Unknown
	unknownWorld = "ranks=" + result.Unknown + "/" + unknownNodes
)

// worldName is w's part of a name, or otherwise if w is the zero World.
func worldName(w comm.World, otherwise string) string {
	if w.Ranks == 0 {
		return otherwise
	}
	return w.String()
}

// launcherField follows the ranks and nodes in the name of a case that mpirun or srun started.
var launcherField = casename.Field{Key: "launcher", Accepts: casename.OneOf("mpi"), Optional: true}

// valuesOf lists the values of some of a name's fields.
func valuesOf(name casename.Name, keys ...string) []string {
	values := make([]string, len(keys))
	for i, key := range keys {
		values[i] = name.Value(key)
	}
	return values
}

// fromDigits reads text that is known to be digits. Too many give the largest int64.
func fromDigits(digits string) int64 {
	n, _ := strconv.ParseInt(digits, 10, 64)
	return n
}

// configOf is the configuration of an imported sample. Its hardware is unknown, and so
// matches that of no run of ours.
func configOf(kind Kind) result.Config {
	return result.Config{result.ImportedFrom: string(kind), result.Device: result.Unknown}
}

var amdDevice = regexp.MustCompile(`AMD|Instinct|Radeon|Vega|gfx\d`)

// backendOfGPU tells a GPU's backend from its name.
func backendOfGPU(name string) string {
	if amdDevice.MatchString(name) {
		return result.ROCm
	}
	return device.CUDA
}

func value(v float64, unit string) result.Value { return result.Value{Value: v, Unit: unit} }

// nanosecondsOf converts microseconds. It avoids the rounding error that would give a
// whole number of nanoseconds a fraction.
func nanosecondsOf(us float64) float64 {
	if whole := math.Round(us * 1e3); whole/1e3 == us {
		return whole
	}
	return us * 1e3
}

// microsecondsOf converts nanoseconds, and rounds the error of that away.
func microsecondsOf(ns float64) float64 { return result.Round(ns*1e-3, 15) }

// digitsUpTo accepts a field's value if it is at most that many digits.
func digitsUpTo(length int) func(string) bool {
	return func(text string) bool { return len(text) <= length && casename.Digits(text) }
}
