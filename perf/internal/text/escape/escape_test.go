package escape

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestALogHasNoCommands(t *testing.T) {
	for text, want := range map[string]string{
		"a\n::error::b":    "a\n\\::error::b",
		"a\n \t::error::b": "a\n \t\\::error::b",
		"a\r::error::b":    "a\\\ufffd::error::b",
		"a ##[error]b":     `a ##\[error]b`,
		"a\x1b[2Jb":        "a\\\ufffd[2Jb",
		"a::b\tc é\n":      "a::b\tc é\n",
	} {
		assert.Equal(t, want, Log(text))
	}
}
