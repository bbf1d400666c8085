package envvar

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHideCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"./tool --token=abc -n 3":             "./tool --token=hidden -n 3",
		"./tool --password 1234 file":         "./tool --password hidden file",
		"API_KEY=abc curl https://me:abc@x/y": "API_KEY=hidden curl https://hidden@x/y",
		"./tool --max-tokens 128 --keys=5":    "./tool --max-tokens 128 --keys=5",
		"the token was refused":               "the token was refused",
	} {
		assert.Equal(t, want, HideCredentials(text))
	}
}
