package rerun

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
	"github.com/kernelgate/kernelgate/perf/internal/text/envvar"
)

var (
	// plainArgument is a flag, a short word or number, or a flag with such a value.
	plainArgument = regexp.MustCompile(`^--[\w.-]{1,40}$|^-\w$|^(--?[\w.-]+=)?[\w.]{0,12}$`)
	flagWithValue = regexp.MustCompile(`^--?[\w.-]+=`)
)

// OfCommand is Command for a case of the user's own command, which goes last.
//
// Reports are posted, and an argument may be a secret. So any that is neither plain nor an
// existing file becomes a variable, which the reader has to set.
func OfCommand(words []string, c gate.Case, command []string) string {
	if c.Earlier != nil { // any other case may only stand for a command that failed
		words = slices.Concat(words, selectionOf(c))
	}
	line := quote(words) + " -- " + quote(command[:1])
	for i := 1; i < len(command); i++ {
		if mayBeSecret(command[i], command[i-1]) {
			line += " " + Variable(fmt.Sprint("ARGUMENT_", i))
		} else {
			line += " " + quote(command[i:i+1])
		}
	}
	return line
}

func mayBeSecret(argument, previous string) bool {
	if !strings.HasSuffix(envvar.HideCredentials(previous+" "+argument), " "+argument) {
		return true
	}
	_, err := os.Stat(flagWithValue.ReplaceAllString(argument, ""))
	return err != nil && !plainArgument.MatchString(argument)
}
