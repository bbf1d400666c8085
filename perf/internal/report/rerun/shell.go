package rerun

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	needsNoQuotes   = regexp.MustCompile(`^[\w./][\w./=:,+%-]*$|^--?[\w-]+$`)
	notInVariable   = regexp.MustCompile(`\W`)
	madeByFromShell = regexp.MustCompile(`^\w+="\$\{\w+:\?\}"$`)
)

// FromShell keeps a secret out of a command. It returns the word name="${VARIABLE:?}", which
// takes its value from a variable of the shell. Until the reader sets that variable, the
// shell refuses the command.
func FromShell(name, variable string) string {
	name = notInVariable.ReplaceAllString(name, "_")
	variable = notInVariable.ReplaceAllString(variable, "_")
	return fmt.Sprintf(`%s="${%s:?}"`, name, strings.ToUpper(variable))
}

// Variable is a word that takes its whole value from a variable of the shell, as in FromShell.
func Variable(name string) string { return `"${` + name + `:?}"` }

// quote joins words into a command that a shell splits into the same words, whatever users'
// files put into them. The shell expands only a word of FromShell after a flag such as --new-env,
// and the variable after --build.
func quote(words []string) string {
	quoted := slices.Clone(words)
	for i, word := range words {
		followsEnvFlag := i > 0 && strings.HasSuffix(words[i-1], "-env")
		followsBuildFlag := i > 0 && words[i-1] == "--build"
		isForTheShell := (followsEnvFlag && madeByFromShell.MatchString(word)) || (followsBuildFlag && word == Variable("BUILD"))
		if !isForTheShell && !needsNoQuotes.MatchString(word) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}
