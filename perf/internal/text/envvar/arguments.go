package envvar

import (
	"regexp"
	"strings"
)

// credentialWord matches the names of flags and variables that take a secret.
const credentialWord = `[\w.-]*(?:token|secret|passw|auth|[-_]key\b|apikey)[\w.-]*`

var (
	namedCredential = regexp.MustCompile(`(?i)(` + credentialWord + `=|(?:^|\s)-` + credentialWord + ` +)(\S+)`)
	userInURL       = regexp.MustCompile(`://[^/\s]+@`)
)

// HideCredentials replaces what a command line, or a message about one, shows to be a secret: the
// value of a flag such as --token, and the user's part of a URL. A count, as in --max-tokens 128, stays.
func HideCredentials(text string) string {
	text = userInURL.ReplaceAllString(text, "://hidden@")
	return namedCredential.ReplaceAllStringFunc(text, func(match string) string {
		parts := namedCredential.FindStringSubmatch(match)
		name, value := parts[1], parts[2]
		isCount := strings.Contains(name, "tokens") && strings.Trim(value, "0123456789") == ""
		if isCount {
			return match
		}
		return name + "hidden"
	})
}
