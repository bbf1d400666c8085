package result

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const twoNodes = `pkg: p
Unit ops/s better=higher
device-id: 0
host: a
BenchmarkX 1 5 ops/s
BenchmarkX 1 6 ops/s
device-id: 1
--- FAIL: BenchmarkX
    lost
device-id: 0
host: b
BenchmarkX 1 7 ops/s
`

func TestSplitGivesEachPlaceItsOwnResultsAndFailures(t *testing.T) {
	for _, text := range []string{twoNodes, "\ufeff" + strings.ReplaceAll(twoNodes, "\n", "\r\n")} {
		var parts []string
		require.NoError(t, Split(strings.NewReader(text), "file", func(p Part) error {
			set, err := p.Read()
			require.NoError(t, err)
			c := set.Cases[0]
			parts = append(parts, fmt.Sprintf("%v %s %v %s %s", p.Place, c.Pkg, c.Values("ops/s"), set.Better["ops/s"], c.Failure))
			return nil
		}))
		assert.Equal(t, []string{"a 0 p [5 6] higher ", "a 1 p [] higher lost", "b 0 p [7] higher "}, parts)
	}
}

func TestSplitNamesTheLineOfTheWholeFile(t *testing.T) {
	for ending, want := range map[string]string{
		"BenchmarkX 1 many ops/s\n": "file:13: broken line",
		"BenchmarkX":                "file:13: the file is cut off",
		"host: c\n":                 "file:13: the file is cut off before the results of c 0",
		"<<<<<<< HEAD\n":            "file:13: merge-conflict",
	} {
		err := Split(strings.NewReader(twoNodes+ending), "file", func(p Part) error {
			_, err := p.Read()
			return err
		})
		assert.ErrorContains(t, err, want)
	}
	assert.ErrorIs(t, Split(strings.NewReader("hello\n"), "file", nil), ErrNoResults)
}

func TestBriefKeepsWhatJudgesAndExplains(t *testing.T) {
	const rateOnly, crlf = "BenchmarkY\t1\t2 GB/s\n", "BenchmarkZ\t1\t5 ns/op\t7 bytes/op\r\n"
	p := Part{text: []byte("BenchmarkX\t1\t5 ns/op\t2 GB/s\t10 bytes/op\t1980 sm-MHz\t0 other-processes\t3 new-ecc-errors\t96 k-registers\n" + rateOnly + crlf)}
	assert.Equal(t, "BenchmarkX\t1\t5 ns/op\t10 bytes/op\t1980 sm-MHz\t3 new-ecc-errors\n"+rateOnly+crlf, string(p.Brief().text))
}
