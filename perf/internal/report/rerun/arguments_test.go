package rerun

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

func TestArgumentsThatMayBeSecretsBecomeVariables(t *testing.T) {
	command := []string{
		"./my bench", "-b", "8", "--format=json", "rerun.go", "--password", "abc", "API_KEY=abc",
		"https://user:abc@example.com", "0123456789abcdef", "$(reboot)", "db://u:abc@x?ca=rerun.go", "-pabc",
	}
	line := OfCommand([]string{"kernelgate", "check"}, gate.Case{ID: result.ID{Name: "Sort"}, Earlier: &result.Case{}}, command)
	assert.Equal(t, `kernelgate check --case Sort -- './my bench' -b 8 '--format=json' rerun.go --password `+
		`"${ARGUMENT_6:?}" "${ARGUMENT_7:?}" "${ARGUMENT_8:?}" "${ARGUMENT_9:?}" "${ARGUMENT_10:?}" "${ARGUMENT_11:?}" "${ARGUMENT_12:?}"`, line)
}
