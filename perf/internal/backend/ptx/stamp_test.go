package ptx

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyThePTXOfItsSourcePasses(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile(path)
		require.NoError(t, err)
		return string(text)
	}
	source := read("../../../../ci/example/scale.cu")
	assembly := read("../../../../ci/example/scale.ptx")
	unstamped := stamp.ReplaceAllString(assembly, "")
	windows := strings.NewReplacer("\n", "\r\n")
	for name, c := range map[string]struct{ source, assembly, want string }{
		"as generated":        {source, assembly, ""},
		"checked out as CRLF": {windows.Replace(source), windows.Replace(assembly), ""},
		"written by hand":     {"", unstamped, ""},
		"an edited source":    {strings.Replace(source, "a * x", "a + x", 1), assembly, "is stale"},
		"an edited PTX":       {source, strings.Replace(assembly, "mul.f32", "add.f32", 1), "is stale"},
		"another kernel's":    {source, read("../builtin/builtin.ptx"), "is stale"},
		"code after a stamp":  {source, assembly + ".entry more() {}\n", "has no stamp"},
		"no stamp":            {source, unstamped, "has no stamp"},
		"a lost source":       {"", assembly, "read the source"},
	} {
		stem := filepath.Join(t.TempDir(), "scale")
		require.NoError(t, os.WriteFile(stem+".ptx", []byte(c.assembly), 0o600))
		if c.source != "" {
			require.NoError(t, os.WriteFile(stem+".cu", []byte(c.source), 0o600))
		}
		err := CheckStamp(stem + ".ptx")
		if c.want == "" {
			assert.NoError(t, err, name)
		} else {
			assert.ErrorContains(t, err, c.want, name)
		}
	}
}
