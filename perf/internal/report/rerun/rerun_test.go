//go:build unix

package rerun

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/kernelgate/kernelgate/perf/internal/data/pattern"
	"github.com/kernelgate/kernelgate/perf/internal/data/result"
	"github.com/kernelgate/kernelgate/perf/internal/judge/gate"
)

func TestAShellReadsTheWordsBack(t *testing.T) {
	words := []string{"", "a b", "it's", "$(false)", "`false`", "a;b", "*", "~", "#", "=x", "a\nb", `\`, "!", "{a,b}", "--flag", "n=1/m=2"}
	output, err := exec.Command("sh", "-c", `printf '%s\0' `+quote(words)).Output()
	require.NoError(t, err)
	assert.Equal(t, strings.Join(words, "\x00")+"\x00", string(output))
}

func TestAPatternSelectsOneCase(t *testing.T) {
	names := []string{"A/n=1", "A/n=10", "AB/n=1", "A/f(x)|[y]", "A/size-64", "A/a.b", "A/axb"}
	for _, name := range names {
		p, err := pattern.Parse(Pattern(name))
		require.NoError(t, err)
		for _, other := range names {
			assert.Equal(t, name == other, p.Match(other), "%s on %s", p, other)
		}
	}
}

func TestCommands(t *testing.T) {
	ordinary := &result.Case{Samples: []result.Sample{{Config: result.Config{}}}}
	assert.Equal(t, `go test -run '^$' -bench '^BenchmarkA$/^b(-4)?$' -count 10 ./...`,
		Measurement(gate.Case{ID: result.ID{Name: "A/b-4", Pkg: "-exec=rm"}, Earlier: ordinary}, false))
	assert.Equal(t, `kernelgate check --suite full --bench '^BenchmarkA$/^b,c$' p`,
		Command([]string{"kernelgate", "check"}, gate.Case{ID: result.ID{Name: "A/b,c", Pkg: "p"}}, false))
	assert.Equal(t, `mpirun -np 4 kernelgate run --case A/ranks=4/nodes=2`, Measurement(gate.Case{ID: result.ID{Name: "A/ranks=4/nodes=2"}}, true))
}
